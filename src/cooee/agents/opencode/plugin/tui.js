// The part that runs in OpenCode's terminal UI: it tells what happens, and carries messages out.
import { constants } from "node:os";
import { createEffect, createRoot, untrack } from "solid-js";
import { Dialogs } from "./dialogs.js";
import { claim, config, post, tell } from "./mailbox.js";
import { Prompts } from "./prompts.js";
import { Turns } from "./turns.js";

const RETRY_MS = 1000;
// OpenCode may set a plugin up again, and only one request may wait for messages.
const shared = (globalThis[Symbol.for("cooee")] ??= {});

async function listen() {
  const messages = await post("/next", {});
  for (const message of messages ?? []) {
    try {
      await shared.handlers[message.type]?.(message);
    } catch (error) {
      const text = String(error?.message ?? error);
      tell("refused", { kind: message.type, id: message.id, text });
    }
  }
  setTimeout(listen, messages ? 0 : RETRY_MS).unref();
}

/** OpenCode exits with 130 on any signal, so a shutdown would pass for the person's Ctrl-C. */
function exitAsSignalled() {
  for (const name of ["SIGTERM", "SIGHUP"]) {
    process.prependListener(name, () =>
      process.once("exit", () => (process.exitCode = 128 + constants.signals[name])),
    );
  }
}

/** Tell the daemon whenever another conversation comes on screen, or a model goes or comes. */
function watchScreen({ data, ui }, turns, dialogs) {
  createEffect(() => {
    const model = ui.model.current();
    if (model) tell("model", { text: `${model.providerID}/${model.modelID}` });
    else if (data.location.model.list()) tell("model");
  });
  createEffect(() => {
    const route = ui.router.current();
    if (route.type === "plugin") return;
    const shown = route.type === "session" ? data.session.root(route.sessionID) : "";
    if (!shared.ready && !(data.location.model.list() && data.location.agent.list())) return;
    // A resume begins on the home screen, where a prompt would start another conversation.
    if (!shared.ready && config.resumes && !data.session.get(shown)) return;
    if (shared.ready && shown === turns.conversation) return;
    shared.ready = true;
    untrack(() => {
      turns.follow(shown);
      dialogs.catchUp(shown);
    });
  });
}

export default {
  id: "cooee",
  async setup(context) {
    if (!claim("tui")) return;
    const turns = new Turns(context);
    const dialogs = new Dialogs(context, turns);
    const prompts = new Prompts(context, turns);
    const { client } = context;
    const isFirst = !shared.handlers;
    if (isFirst && config.move_to)
      await client.session.move({ sessionID: config.resumes, directory: config.move_to });
    shared.handlers = {
      prompt: (message) => prompts.submit(message),
      check_draft: () => prompts.prepareToSleep(),
      answer: (message) => dialogs.answer(message),
      background: () => client.session.background({ sessionID: turns.conversation }),
      stop_job: ({ id }) => turns.stopShell(id),
      interrupt: async () => {
        await dialogs.dismiss(turns.conversation); // an interrupt would leave them on screen
        await client.session.interrupt({ sessionID: turns.conversation });
      },
    };
    const stopEvents = context.data.listen(({ details }) => {
      dialogs.onEvent(details);
      turns.onEvent(details);
    });
    const stopWatching = createRoot((dispose) => {
      watchScreen(context, turns, dialogs);
      return dispose;
    });
    if (isFirst) {
      exitAsSignalled();
      listen();
    }
    return () => {
      stopEvents();
      stopWatching();
    };
  },
};
