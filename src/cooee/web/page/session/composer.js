// The box that sends a session its next prompt.

/** @import { Row, Session } from "../net/records.js" */

import { form, h, redraw, say } from "../ui/dom.js";
import { icon, iconButton } from "../ui/icons.js";
import { askFirst, toast } from "../ui/notices.js";
import { count, dotted, oneLine } from "../ui/text.js";
import { fit, textbox } from "../ui/textbox.js";
import { Images } from "./images.js";
import { outboxOf } from "./outbox.js";

/** @type {Record<string, string>} */
const COMMANDS = { "!": "Sent as a shell command", "/": "Sent as the agent's own command" };
const UNSTORED = "This device has no room to keep the draft through a reload";

export class Composer {
  box = textbox("Send a prompt", () => this.#outbox.draft.images.length > 0);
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
  );
  #images;
  #outbox;
  #row;
  #name;

  /** @param {Row} row @param {Session} session @param {() => void} changed */
  constructor(row, session, changed) {
    this.#row = row;
    this.#name = session.name;
    this.#outbox = outboxOf(session.id);
    this.#images = new Images(session.id, this.#outbox);
    this.#images.listenOn(this.element);
    this.element.append(
      this.#images.strip,
      h("div", "", this.#images.picker, this.box, this.#send),
    );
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
    const { text, images, unsent } = this.#outbox.draft;
    return !text && !images.length && !unsent.length;
  }

  get #command() {
    const mayBe = this.#row.actions.includes("command") && !this.#outbox.draft.images.length;
    return mayBe ? COMMANDS[this.box.value.charAt(0)] : undefined;
  }

  #draw() {
    const { draft, sending, problem, isStored } = this.#outbox;
    if (this.box.value !== draft.text) {
      this.box.value = draft.text;
      fit(this.box);
    }
    redraw(this.#unsent, [draft.unsent, sending], () =>
      draft.unsent.map(({ id, text, images }) => {
        const discard = iconButton("failed", "Discard", () => this.#outbox.discard(id));
        const words = dotted(images?.length && count(images.length, "image"), oneLine(text));
        return h("li", "", h("span", "", words), !sending && discard);
      }),
    );
    say(this.#error, problem);
    this.#images.draw(this.#row.actions.includes("images"));
    const { obstacle } = this.#images;
    const progress = sending ? "Sending…" : isStored ? "" : UNSTORED;
    say(this.#mode, obstacle || this.#command || progress);
    const isBlank = !draft.text.trim() && !draft.images.length;
    this.#send.disabled = Boolean(obstacle) || (isBlank && (sending || !draft.unsent.length));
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
