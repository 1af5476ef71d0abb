// The part of a card that takes an answer: options, a form's steps, and the person's own words.

/** @import { Ask, Question } from "../net/records.js" */

import { button, form, h, redraw } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { hold } from "../ui/steady.js";
import { SEND_KEY, setText, textbox } from "../ui/textbox.js";

const SIDE_BY_SIDE = 26; // characters in all, on the narrowest phone

/**
 * @typedef {object} Owner
 * @property {boolean} hasComposer whether a reply to a next step can be typed below the card
 * @property {(given: {answers: string[][]} | {reason: string}) => void} send
 * @property {() => void} dismiss
 * @property {() => void} draw
 */

export class Answering {
  /** The answers to a form's earlier questions. @type {string[][]} */
  done = [];
  /** @type {Set<number>} */
  #ticked = new Set();
  #writing = false;
  #options = h("div", "options");
  #extras = h("div", "extras");
  #buttons = h("div", { role: "group", "aria-label": "Options" }, this.#options, this.#extras);
  #box = textbox("Your answer");
  #submit = h("button", "primary");
  #words = form({ class: "words" }, () => this.#finish(), this.#box, this.#submit);
  element = h("fieldset", "answering", this.#buttons, this.#words);
  #ask;
  #owner;

  /** @param {Ask} ask @param {Owner} owner */
  constructor(ask, owner) {
    this.#ask = ask;
    this.#owner = owner;
  }

  get question() {
    return /** @type {Question} */ (this.#ask.questions[this.done.length]);
  }

  get #denies() {
    return this.#ask.kind === "permission" && this.question.options.at(-1);
  }

  /** @param {Ask} ask @param {boolean} keycap */
  draw(ask, keycap) {
    if (JSON.stringify(ask.questions) !== JSON.stringify(this.#ask.questions)) this.#goTo([]);
    this.#ask = ask;
    const { options, hints, multiple } = this.question;
    const step = this.done.length;
    const last = step + 1 === ask.questions.length;
    const short = options.length < 4 && options.join("").length <= SIDE_BY_SIDE;
    this.#options.classList.toggle("short", short && !multiple && !hints.some(Boolean));
    redraw(this.#options, [step, this.question], () => options.map((_, at) => this.#option(at)));
    this.#options.classList.toggle("keyed", keycap);
    [...this.#options.children].forEach((option, at) => {
      if (multiple) option.setAttribute("aria-checked", String(this.#ticked.has(at)));
    });

    const writing = this.#writing || !options.length;
    const label = this.#denies ? "Your reason" : "Your answer";
    this.#box.setAttribute("aria-label", label);
    this.#box.placeholder = `${label}…`;
    this.#box.hidden = !writing;
    this.#words.hidden = !writing && !multiple;
    const verb = this.#denies || (last ? "Send" : "Next");
    redraw(this.#submit, verb, () => [verb]);
    redraw(this.#extras, [step, writing, this.#denies], () => this.#drawExtras(writing));
  }

  /** @param {number} at */
  #option(at) {
    const { options, hints, multiple } = this.question;
    const leads = at === 0 && this.#ask.kind !== "question";
    const option = button(
      leads ? "option primary" : "option",
      () => this.#pick(at),
      multiple && h("span", "tick", icon("done")),
      h("span", "", options[at], hints[at] && h("small", "", hints[at])),
      leads && this.#ask.kind === "next_step" && h("kbd", { "aria-hidden": "true" }, SEND_KEY),
    );
    if (multiple) option.setAttribute("role", "checkbox");
    return option;
  }

  /** @param {boolean} writing */
  #drawExtras(writing) {
    const isStep = this.#ask.kind === "next_step";
    const invitation = this.#denies
      ? `${this.#denies} with a reason…`
      : "Answer in your own words…";
    const write = () => {
      this.#writing = true;
      this.#owner.draw();
      this.#box.focus();
    };
    const back = () => {
      this.#goTo(this.done.slice(0, -1));
      this.#owner.draw();
    };
    return [
      !writing && !(isStep && this.#owner.hasComposer) && button("quiet", write, invitation),
      this.done.length > 0 && button("quiet", back, "Back"),
      isStep && button("quiet", () => this.#owner.dismiss(), "Dismiss"),
    ];
  }

  /** By a click, so that it passes the same guard as a tap. */
  takeFirst() {
    this.#options.querySelector("button")?.click();
  }

  /** @param {number} at */
  #pick(at) {
    const option = this.question.options[at];
    if (option === undefined) return;
    // A reason that has been typed goes with whichever button denies.
    if (option === this.#denies && this.#box.value.trim()) return this.#finish();
    if (!this.question.multiple) return this.#advance([option]);
    if (!this.#ticked.delete(at)) this.#ticked.add(at);
    this.#owner.draw();
  }

  #finish() {
    const { options } = this.question;
    const text = this.#box.value.trim();
    const picks = options.filter((_, at) => this.#ticked.has(at));
    if (text && this.#denies) return this.#owner.send({ reason: text });
    if (text) picks.push(text);
    if (picks.length) this.#advance(picks);
  }

  /**
   * The last step stays as it is, so that a failed send loses nothing.
   * @param {string[]} picks
   */
  #advance(picks) {
    const answers = [...this.done, picks];
    if (answers.length === this.#ask.questions.length) return this.#owner.send({ answers });
    this.#goTo(answers);
    this.#owner.draw();
    this.element.closest("article")?.focus({ preventScroll: true });
  }

  /** @param {string[][]} done */
  #goTo(done) {
    this.done = done;
    this.#ticked.clear();
    this.#writing = false;
    setText(this.#box, "");
    hold(this.element);
  }
}
