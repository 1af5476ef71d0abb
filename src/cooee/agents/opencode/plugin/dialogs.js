// Permissions and forms, of every conversation in this process. OpenCode's own dialog stays usable.
import { tell } from "./mailbox.js";

// With --auto the terminal UI allows a request at once, and nobody should be called for that.
const AUTO_MS = 250;

export class Dialogs {
  #open = new Map();

  constructor({ client, data }, turns) {
    Object.assign(this, { client, data, turns });
  }

  /** Those that opened before this plugin had loaded. */
  catchUp(conversation) {
    const { session } = this.data;
    for (const id of conversation ? session.family(conversation) : []) {
      for (const request of session.permission.list(id) ?? []) this.#onPermission(request);
      for (const form of session.form.list(id) ?? []) this.#onForm(form);
    }
  }

  onEvent({ type, data }) {
    switch (type) {
      case "permission.asked":
        return this.#onPermission(data);
      case "form.created":
        return this.#onForm(data.form);
      case "permission.replied":
        return this.#onClosed(data.requestID, { decision: data.reply });
      case "form.replied":
        return this.#onClosed(data.id, { answer: data.answer });
      case "form.cancelled":
        return this.#onClosed(data.id);
      case "session.execution.interrupted":
      case "session.execution.failed":
        return this.#dismissWhere((sessionID) => sessionID === data.sessionID);
    }
  }

  #onPermission(request) {
    const { id, sessionID, action, resources, save, metadata, message, source } = request;
    if (this.#open.has(id)) return;
    const folder = this.data.session.get(sessionID)?.location.directory;
    const { tool, input } = this.turns.calls.get(source?.id) ?? {};
    const files = action === "edit" ? metadata?.files : undefined;
    const permission = { action, resources, save, message, files, tool, input: files ? {} : input };
    const timer = setTimeout(() => tell("permission", { id, folder, permission }), AUTO_MS);
    this.#open.set(id, { sessionID, timer });
  }

  #onForm({ id, sessionID, title, fields }) {
    if (this.#open.has(id)) return;
    this.#open.set(id, { sessionID, isForm: true });
    tell("form", { id, text: title, fields });
  }

  #onClosed(id, how = {}) {
    const dialog = this.#open.get(id);
    if (!dialog) return;
    this.#open.delete(id);
    clearTimeout(dialog.timer);
    // Whether ours came first is known only once its request has returned.
    if (dialog.ours) dialog.ours.then((ours) => tell("closed", { id, ours, ...how }));
    else tell("closed", { id, ...how });
  }

  async answer({ id, decision, message, answer }) {
    const dialog = this.#open.get(id);
    if (!dialog) return;
    const { sessionID } = dialog;
    const request = dialog.isForm
      ? this.client.session.form.reply({ sessionID, formID: id, answer })
      : this.client.permission.reply({ sessionID, requestID: id, decision, message });
    dialog.ours = request.then(
      () => true,
      () => false,
    );
    await request;
  }

  dismiss(conversation) {
    return this.#dismissWhere((sessionID) => this.data.session.root(sessionID) === conversation);
  }

  #dismissWhere(fits) {
    const dialogs = [...this.#open].filter(([, { sessionID }]) => fits(sessionID));
    const requests = dialogs.map(([id, { sessionID, isForm }]) => {
      this.#onClosed(id);
      return isForm
        ? this.client.session.form.cancel({ sessionID, formID: id })
        : this.client.permission.reply({ sessionID, requestID: id, decision: "reject" });
    });
    return Promise.allSettled(requests);
  }
}
