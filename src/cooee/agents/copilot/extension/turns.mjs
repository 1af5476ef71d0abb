// Prompts, answers, steps and usage.
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";

const NO_LOGIN = /No GitHub OAuth token/;
const LOGIN_MS = 1000;
const KEPT = 2000; // characters, at each end of a tool's result
const SUBJECTS = ["command", "pattern", "path", "url", "query", "message", "description"];

const ends = (text = "") =>
  text.length > 2 * KEPT ? `${text.slice(0, KEPT)}\n…\n${text.slice(-KEPT)}` : text;

function line({ toolName, arguments: given }) {
  const subject = SUBJECTS.map((name) => given?.[name]).find((it) => typeof it === "string");
  return `${toolName} ${subject ?? ""}`.trim().slice(0, KEPT);
}

export function turns(session, mailbox) {
  const sent = new Map(); // the id of cooee's prompt, by that of Copilot's message
  let sending = Promise.resolve();
  let running = false;

  /** A message can be told before the call that sent it has returned its id. */
  async function promptOf(messageId) {
    await sending;
    const id = sent.get(messageId);
    sent.delete(messageId);
    return id;
  }

  function tellPrompt({ messageId, content, source, isAutopilotContinuation }) {
    const fields = { text: content, kind: isAutopilotContinuation ? "autopilot" : source };
    mailbox.tell(
      "prompt",
      promptOf(messageId).then((id) => ({ id, ...fields })),
    );
  }

  const isLoggedOut = () =>
    session.rpc.gitHubAuth.getStatus().then(
      (status) => !status.isAuthenticated,
      () => false,
    );

  /** No event tells of a login. */
  async function awaitLogin() {
    do await pause(LOGIN_MS);
    while (await isLoggedOut());
    mailbox.tell("logged_in");
  }

  const own = (handler) => (data, nested) => nested || handler(data);

  const events = {
    // A prompt on the command line may have begun its turn already.
    joined({ processing, early }) {
      running = processing;
      if (!processing || early.some((it) => it.type === "user.message")) return;
      const isPrompt = (it) => it.type === "user.message" && !it.agentId;
      const found = session.getEvents().then((all) => all.findLast(isPrompt));
      mailbox.tell(
        "under_way",
        found.then((it) => it && { text: it.data.content }),
      );
    },
    "user.message": own(tellPrompt),
    "system.notification": own(({ content }) => mailbox.tell("notice", { text: content })),
    "assistant.turn_start": own(() => {
      running = true;
      mailbox.tell("working");
    }),
    "assistant.message": own(({ messageId, content, toolRequests }) =>
      mailbox.tell(toolRequests?.length ? "said" : "answer", { id: messageId, text: content }),
    ),
    "session.task_complete": own(
      ({ summary }) => summary && mailbox.tell("summary", { text: summary }),
    ),
    "assistant.turn_retry": own(() => mailbox.tell("retrying")),
    "session.error": own(({ message, errorType, statusCode }) => {
      const lacks = !running && NO_LOGIN.test(message) ? isLoggedOut() : Promise.resolve(false);
      const fields = { text: message, kind: errorType, status: statusCode };
      mailbox.tell(
        "error",
        lacks.then((is) => (is ? { event: "logged_out" } : fields)),
      );
      lacks.then((is) => is && awaitLogin());
    }),
    abort: own(() => mailbox.tell("aborted")),
    "assistant.idle": own(({ aborted }) => {
      running = false;
      if (aborted) mailbox.tell("aborted");
      mailbox.tell("idle");
    }),
    "tool.execution_start": (call, nested) =>
      mailbox.tell("tool", { id: call.toolCallId, kind: call.toolName, text: line(call), nested }),
    "tool.execution_complete": ({ toolCallId, success, shellExecution, result, error }) =>
      mailbox.tell("result", {
        id: toolCallId,
        ok: success && !shellExecution?.exitCode,
        text: ends(error?.message ?? result?.content),
      }),
    "assistant.usage": ({ model, inputTokens, outputTokens, quotaSnapshots, initiator }, nested) =>
      mailbox.tell("usage", {
        nested: nested || !["user", "agent"].includes(initiator),
        usage: { model, inputTokens, outputTokens, quotaSnapshots },
      }),
    "model.call_failure": ({ quotaSnapshots }) =>
      quotaSnapshots && mailbox.tell("usage", { usage: { quotaSnapshots } }),
    "session.usage_info": own(({ currentTokens, tokenLimit }) =>
      mailbox.tell("usage", { usage: { currentTokens, tokenLimit } }),
    ),
  };

  const orders = {
    prompt({ id, text, images }) {
      if (running) return mailbox.tell("busy", { id }); // Esc would discard it from Copilot's queue
      const attachments = images.map((file) => ({
        type: "file",
        path: file,
        displayName: path.basename(file),
      }));
      sending = session.send({ prompt: text, attachments }).then(
        (messageId) => sent.set(messageId, id),
        (error) => mailbox.tell("error", { text: error.message }),
      );
    },
    // `session.abort` would end the background shells too.
    abort: () => session.rpc.interruptMainTurn({}),
  };

  return { events, orders };
}
