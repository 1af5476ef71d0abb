// The box that sends a session its next prompt.

/** @import { Row, Session } from "../net/records.js" */

import { form, h, redraw, say } from "../ui/dom.js";
import { icon, iconButton } from "../ui/icons.js";
import { askFirst, toast } from "../ui/notices.js";
import { oneLine } from "../ui/text.js";
import { fit, textbox } from "../ui/textbox.js";
import { outboxOf } from "./outbox.js";

/** @type {Record<string, string>} */
const COMMANDS = { "!": "Sent as a shell command", "/": "Sent as the agent's own command" };
const UNSTORED = "This device has no room to keep the draft through a reload";

export class Composer {
  box = textbox("Send a prompt");
  #send = h("button", { class: "round primary", "aria-label": "Send" }, icon("up"));
  #unsent = h("ul", { class: "unsent", "aria-label": "Not sent yet" });
  #mode = h("p", { class: "mode", role: "status" });
  #error = h("p", { class: "error", role: "alert" });
  element = form(
    { class: "composer" },
    () => this.#submit(),
    this.#unsent,
    this.#error,
    this.#mode,
    h("div", "", this.box, this.#send),
  );
  #outbox;
  #row;
  #name;

  /** @param {Row} row @param {Session} session @param {() => void} changed */
  constructor(row, session, changed) {
    this.#row = row;
    this.#name = session.name;
    this.#outbox = outboxOf(session.id);
    this.#outbox.failed = () => {};
    this.#outbox.changed = () => {
      this.#draw();
      changed();
    };
    this.box.addEventListener("input", () => this.#outbox.type(this.box.value));
    requestAnimationFrame(() => fit(this.box));
    this.#draw();
  }

  /** @param {Row} row */
  update(row) {
    this.#row = row;
    this.#name = row.name;
    this.#draw();
  }

  close() {
    this.#outbox.changed = () => {};
    this.#outbox.failed = (error) => toast(`${this.#name}: ${error}`);
  }

  /** Nothing is typed, and nothing is on its way. */
  get isEmpty() {
    const { text, unsent } = this.#outbox.draft;
    return !text && !unsent.length;
  }

  get #command() {
    return this.#row.actions.includes("command") ? COMMANDS[this.box.value.charAt(0)] : undefined;
  }

  #draw() {
    const { draft, sending, problem, isStored } = this.#outbox;
    if (this.box.value !== draft.text) {
      this.box.value = draft.text;
      fit(this.box);
    }
    redraw(this.#unsent, [draft.unsent, sending], () =>
      draft.unsent.map(({ id, text }) => {
        const discard = iconButton("failed", "Discard", () => this.#outbox.discard(id));
        return h("li", "", h("span", "", oneLine(text)), !sending && discard);
      }),
    );
    say(this.#error, problem);
    say(this.#mode, this.#command ?? (sending ? "Sending…" : isStored ? "" : UNSTORED));
    this.#send.disabled = !draft.text.trim() && (sending || !draft.unsent.length);
  }

  #submit() {
    if (this.#send.disabled) return;
    const raw = Boolean(this.#command);
    const { actions } = this.#row;
    // One that is sending may be resuming it already.
    if (actions.includes("prompt") || this.#outbox.sending) return this.#outbox.send(raw, false);
    const consequence =
      this.#row.opens_on === "conversation"
        ? "This session has ended. It can start again on its conversation, and take your prompt."
        : "This session has ended. Its command can run again, and take your text as input.";
    askFirst(`Resume ${oneLine(this.#name)}?`, [consequence], "Resume and send", "primary", () =>
      this.#outbox.send(raw, true),
    );
  }
}
