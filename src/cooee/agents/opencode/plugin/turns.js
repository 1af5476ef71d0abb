// OpenCode's events, as the turns, steps, shell commands and usage of the conversation on screen.
import { tell } from "./mailbox.js";

const RESULT_ENDS = 2000; // characters from each end of a tool's result
const STOP_GRACE_MS = 5000;
const SUBJECTS = ["command", "path", "pattern", "url", "query", "description"];

const ends = (text) =>
  text.length > 2 * RESULT_ENDS
    ? `${text.slice(0, RESULT_ENDS)}\n${text.slice(-RESULT_ENDS)}`
    : text;

export class Turns {
  conversation = "";
  /** The tool calls that have not ended, of any conversation, by id. */
  calls = new Map();
  #inbox = new Map();
  #texts = []; // of the model's current reply
  #shells = new Map();

  constructor({ client, data }) {
    Object.assign(this, { client, data });
  }

  /** It may be in the middle of a turn: in another tab, or before this plugin had loaded. */
  follow(conversation) {
    const { session } = this.data;
    this.conversation = conversation;
    this.#texts = [];
    tell("ready", { id: conversation });
    if (!conversation || session.status(conversation) !== "running") return;
    tell("working");
    const pending = new Set(session.pending.list(conversation).map(({ id }) => id));
    const prompt = session.message
      .list(conversation)
      .findLast(({ id, type }) => type === "user" && !pending.has(id));
    if (prompt) tell("prompt", { text: prompt.text });
  }

  /** OpenCode's own way deletes the output, and tells the model of an internal error. */
  async stopShell(id) {
    const { location } = this.data.shell.get(id) ?? {};
    const { pid } = (await this.client.shell.get({ id, location })).data;
    const signal = (name) => {
      try {
        if (this.#shells.has(id)) process.kill(-pid, name);
      } catch {} // it has ended
    };
    signal("SIGTERM");
    setTimeout(signal, STOP_GRACE_MS, "SIGKILL").unref();
  }

  onEvent({ type, data }) {
    this.#onAny(type, data);
    if (data?.sessionID === this.conversation) this.#onOwn(type, data);
    if (/^session\.tool\.(success|failed)$/.test(type)) this.calls.delete(data.id);
    if (/^session\.inbox\.(delivered|cancelled)$/.test(type)) this.#inbox.delete(data.inboxID);
  }

  #onAny(type, data) {
    switch (type) {
      case "session.execution.started":
        return tell("heard");
      case "session.inbox.enqueued":
        return this.#inbox.set(data.inboxID, data.item);
      case "session.tool.input.started":
        return this.calls.set(data.id, { tool: data.name });
      case "session.tool.called":
        return this.calls.set(data.id, { ...this.calls.get(data.id), input: data.input });
      case "session.step.ended":
      case "session.step.failed":
        return data.tokens && this.#onTokens(type, data);
      case "shell.created":
        return this.#shells.set(data.info.id, data.info);
      case "shell.exited":
      case "shell.deleted":
        if (this.#shells.delete(data.id))
          tell("shell_ended", { id: data.id, kind: data.status, status: data.exit });
    }
  }

  #onTokens(type, { sessionID, tokens, cost }) {
    const input = tokens.input + tokens.cache.read + tokens.cache.write;
    const usage = { input, output: tokens.output + tokens.reasoning, cost };
    if (type === "session.step.ended" && sessionID === this.conversation) {
      const { model, location } = this.data.session.get(sessionID) ?? {};
      usage.window = modelInfo(this.data, model, location)?.limit?.context;
    }
    tell("usage", { usage });
  }

  #onOwn(type, data) {
    switch (type) {
      case "session.execution.started":
        return tell("working");
      case "session.inbox.delivered":
        return this.#onDelivered(data);
      case "session.step.started":
        this.#texts = [];
        return tell("thinking");
      case "session.text.delta":
        return (this.#texts[data.ordinal] = (this.#texts[data.ordinal] ?? "") + data.delta);
      case "session.text.ended":
        return (this.#texts[data.ordinal] = data.text);
      case "session.tool.input.started":
        return this.#text && tell("said", { id: data.assistantMessageID, text: this.#text });
      case "session.step.ended":
        return data.finish !== "tool-calls" && tell("answer", { text: this.#text });
      case "session.tool.called": {
        const tool = this.calls.get(data.id).tool;
        const text = SUBJECTS.map((key) => data.input[key]).find((it) => typeof it === "string");
        return tell("call", { id: data.id, tool, text: text && ends(text) });
      }
      case "session.tool.progress":
        return this.#onProgress(data);
      case "session.tool.success":
      case "session.tool.failed":
        return this.#onResult(data);
      case "session.compaction.started":
        return tell("doing", { text: "Compacting" });
      case "session.retry.scheduled":
        return tell("doing", { text: `Retrying: ${data.error.message}` });
      case "session.execution.succeeded":
        return tell("settled", { outcome: "completed" });
      case "session.execution.interrupted":
        // At a shutdown the turn is cut off, which the daemon learns from the exit.
        return data.reason !== "shutdown" && tell("settled", { outcome: "interrupted" });
      case "session.execution.failed": {
        const { type: kind, message: text, status } = data.error;
        return tell("settled", { outcome: "failed", kind, text, status });
      }
    }
  }

  get #text() {
    return this.#texts.filter(Boolean).join("\n\n");
  }

  #onDelivered({ sessionID, inboxID }) {
    const item = this.#inbox.get(inboxID) ?? this.data.session.message.get(sessionID, inboxID);
    const { text, metadata } = item?.payload ?? item ?? {};
    if (item?.type === "user") tell("prompt", { id: metadata?.cooee, text });
    if (item?.type === "synthetic" && metadata?.source)
      tell("notice", { id: metadata.shellID, text: ends(text) });
  }

  #onProgress({ id, metadata }) {
    const shell = this.#shells.get(metadata.shellID);
    if (!shell) return;
    const { command, cwd, file } = shell;
    const kind = this.calls.get(id)?.input?.background ? "background" : "";
    tell("shell", { id: shell.id, kind, text: command, folder: cwd, file });
  }

  #onResult({ id, content, error, metadata }) {
    if (metadata?.status === "running") tell("shell_moved", { id: metadata.shellID });
    const text = error?.message ?? content.map((part) => part.text ?? "").join("\n");
    const outcome = error || metadata?.exit ? "failed" : "completed";
    tell("result", { id, outcome, text: ends(text) });
  }
}

export function modelInfo(data, model, location) {
  return data.location.model
    .list(location)
    ?.find(({ id, providerID }) => id === model?.id && providerID === model?.providerID);
}
