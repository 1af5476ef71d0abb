// Prompts from cooee. They go through OpenCode's API, so the person's draft stays as it is.
import { pathToFileURL } from "node:url";
import { config, tell } from "./mailbox.js";
import { modelInfo } from "./turns.js";

// A draft that has left the home screen may be on its way as a prompt, which ours must not pass.
const DRAFT_MS = 10_000;

export class Prompts {
  #draftAt = 0;
  #newId = config.new_id ?? undefined;

  constructor(context, turns) {
    const { client, data, ui, renderer } = context;
    Object.assign(this, { client, data, ui, renderer, turns });
  }

  async submit({ id, text, images, command }) {
    const { session } = this.client;
    // Leaving the home screen would hide its draft.
    const { conversation } = this.turns;
    if (!conversation && this.renderer.currentFocusedEditor?.plainText) this.#draftAt = Date.now();
    const hasBegun = conversation && this.data.session.message.list(conversation).length;
    if (Date.now() - this.#draftAt < DRAFT_MS && !hasBegun) return tell("draft", { id });
    const inputs = modelInfo(this.data, this.#model)?.capabilities?.input;
    if (images.length && inputs && !inputs.includes("image"))
      throw new Error(`${this.#model.id} takes no images; choose another model`);
    const [, name, rest] = (command && /^\/(\S*)\s*(.*)$/s.exec(text)) || [];
    if (name !== undefined && !this.data.location.command.list()?.some((it) => it.name === name))
      throw new Error(`/${name} is no command of OpenCode's server; attach to use it`);

    const sessionID = this.turns.conversation || (await this.#begin());
    await this.#keepModel(sessionID);
    const files = images.map((path) => ({ uri: pathToFileURL(path).href }));
    if (!command) {
      // As the terminal UI does: a prompt after /undo makes that final.
      if (this.data.session.get(sessionID)?.revert) await session.revert.commit({ sessionID });
      return session.prompt({ sessionID, text, files, delivery: "queue", metadata: { cooee: id } });
    }
    if (name) await session.command({ sessionID, name, text: rest, files });
    else session.shell({ sessionID, command: text.slice(1) }).catch(() => {}); // it may run for long
    tell("ran", { id });
  }

  async #begin() {
    const location = this.data.location.default();
    const agents = this.data.location.agent.list(); // its default comes first
    const agent = agents.find(({ mode, hidden }) => mode !== "subagent" && !hidden)?.id;
    const settings = { location, agent, model: this.#model };
    const made = await this.client.session.create({ id: this.#newId, ...settings });
    this.#newId = undefined;
    await this.data.session.sync(made.id);
    this.ui.router.navigate({ type: "session", sessionID: made.id });
    return made.id;
  }

  get #model() {
    const chosen = this.ui.model.current();
    return chosen && { id: chosen.modelID, providerID: chosen.providerID, variant: chosen.variant };
  }

  /** A model that the person picks is saved in the conversation only with their next prompt. */
  async #keepModel(sessionID) {
    const model = this.#model;
    const name = (it) => `${it?.providerID}/${it?.id}/${it?.variant ?? "default"}`;
    if (model && name(model) !== name(this.data.session.get(sessionID)?.model))
      await this.client.session.switchModel({ sessionID, model });
  }

  /** The screen cannot tell a draft's empty last line from no draft, nor show another tab's turn. */
  async prepareToSleep() {
    const { session, shell } = this.data;
    if (this.renderer.currentFocusedEditor?.plainText !== "") return;
    if (session.list().some(({ id }) => session.status(id) === "running")) return;
    if (shell.list().some(({ status }) => status === "running")) return;
    if (this.turns.conversation) await this.#keepModel(this.turns.conversation);
    tell("no_draft");
  }
}
