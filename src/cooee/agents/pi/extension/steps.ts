// What pi says and does within a turn. Quick calls are told of together, so that they cost nothing.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Mailbox } from "./mailbox.ts";

const GATHER_MS = 250;
const KEPT = 2000; // characters, at each end of a text

type Content = string | { type: string; text?: string }[];
type Step = { key: string; kind?: string; text?: string; state?: string; seconds?: number };

export function textOf(content: Content): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

function ends(text: string): string {
  return text.length > 2 * KEPT ? `${text.slice(0, KEPT)}…${text.slice(-KEPT)}` : text;
}

/** Call what this gives before telling of a turn's start or end, which steps must not overtake. */
export function tellSteps(pi: ExtensionAPI, mailbox: Mailbox): () => void {
  let waiting: object[] = [];
  let timer: NodeJS.Timeout | undefined;
  let compaction = "";
  const flush = () => {
    clearTimeout(timer);
    timer = undefined;
    if (waiting.length) mailbox.tell("steps", { steps: waiting });
    waiting = [];
  };
  const tell = (step: Step) => {
    waiting.push({ ...step, text: ends(step.text ?? ""), at: Date.now() / 1000 });
    timer ??= setTimeout(flush, GATHER_MS).unref();
  };

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant" || message.stopReason !== "toolUse") return;
    const text = textOf(message.content);
    if (text) tell({ key: `said ${crypto.randomUUID()}`, kind: "text", text });
  });
  // Some providers number the calls of each reply from the start, so an id is no key.
  const keys = new Map<string, string>();
  pi.on("tool_execution_start", ({ toolCallId, toolName, args }) => {
    const key = crypto.randomUUID();
    const subject = args?.command ?? args?.pattern ?? args?.path ?? "";
    keys.set(toolCallId, key);
    tell({ key, kind: "tool", text: `${toolName} ${subject}` });
  });
  pi.on("tool_execution_end", ({ toolCallId, toolName, result, isError, durationMs }) => {
    const key = keys.get(toolCallId);
    keys.delete(toolCallId);
    if (!key) return;
    const isNews = (isError || toolName !== "read") && Array.isArray(result?.content);
    tell({
      key,
      state: isError ? "failed" : "done",
      text: isNews ? textOf(result.content) : "",
      seconds: durationMs === undefined ? undefined : durationMs / 1000,
    });
  });
  pi.on("session_before_compact", () => {
    compaction = crypto.randomUUID();
    tell({ key: compaction, kind: "notice", text: "Compacting the conversation" });
  });
  pi.on("session_compact", () => tell({ key: compaction, state: "done" }));
  pi.on("session_compact_failed", () => tell({ key: compaction, state: "failed" }));
  pi.on("session_shutdown", flush);
  return flush;
}
