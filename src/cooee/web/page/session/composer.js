// The box that sends a session its next prompt.

/** @import { Row, Session } from "../net/records.js" */

import { Writer } from "../net/api.js";
import { form, h, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/notices.js";
import { reason } from "../ui/text.js";
import { fit, setText, textbox } from "../ui/textbox.js";

/** @type {Record<string, string>} */
const COMMANDS = { "!": "Sent as a shell command", "/": "Sent as the agent's own command" };

/** Each session's, for when the person comes back to it. @type {Map<string, string>} */
const drafts = new Map();

export class Composer {
  box = textbox("Send a prompt");
  #send = h("button", { class: "round primary", "aria-label": "Send" }, icon("up"));
  #mode = h("p", { class: "mode", role: "status" });
  #error = h("p", { class: "error", role: "alert" });
  element = form(
    { class: "composer" },
    () => this.#submit(),
    this.#error,
    this.#mode,
    h("div", "", this.box, this.#send),
  );
  hasCommands;
  #writer = new Writer();
  #session;

  /** @param {Row} row @param {Session} session @param {() => void} changed */
  constructor(row, session, changed) {
    this.#session = session;
    this.hasCommands = row.actions.includes("command");
    this.box.value = drafts.get(session.id) ?? "";
    this.box.addEventListener("input", () => {
      drafts.set(session.id, this.box.value);
      this.#writer = new Writer(); // the same words typed anew are another prompt
      say(this.#error, "");
      this.#draw();
      changed();
    });
    requestAnimationFrame(() => fit(this.box));
    this.#draw();
  }

  get #command() {
    return this.hasCommands ? COMMANDS[this.box.value.charAt(0)] : undefined;
  }

  #draw() {
    say(this.#mode, this.box.readOnly ? "Sending…" : (this.#command ?? ""));
    this.#send.disabled = this.box.readOnly || !this.box.value.trim();
  }

  /** The text stays in the box until the daemon has it. */
  async #submit() {
    const { box } = this;
    if (box.readOnly || !box.value.trim()) return;
    box.readOnly = true;
    drafts.delete(this.#session.id); // or leaving and coming back would offer it a second time
    say(this.#error, "");
    this.#draw();
    const params = { session: this.#session.id, text: box.value, raw: Boolean(this.#command) };
    try {
      const { status, note } = await this.#writer.write("session/send", params);
      if (note) toast(`${status === "queued" ? "Queued" : "Sent"}: ${note}`);
      setText(box, "");
    } catch (error) {
      drafts.set(this.#session.id, box.value);
      if (box.isConnected) say(this.#error, reason(error));
      else toast(`${this.#session.name}: ${reason(error)}`);
    }
    box.readOnly = false;
    this.#draw();
  }
}
