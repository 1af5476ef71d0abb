// The part of a card that takes an answer: options, a form's steps, and the person's own words.

/** @import { Ask, Question } from "../net/records.js" */
/** @import { Step } from "./progress.js" */

import { button, form, h, redraw } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { sessionUrl } from "../ui/route.js";
import { hold } from "../ui/steady.js";
import { SEND_KEY, setText, textbox } from "../ui/textbox.js";
import { needsLogin } from "./groups.js";
import { keepProgress, progressOf } from "./progress.js";
import { alwaysButton } from "./rules.js";

const SIDE_BY_SIDE = 26; // characters in all, on the narrowest phone

/**
 * @typedef {object} Owner
 * @property {boolean} hasComposer whether a reply to a next step can be typed below the card
 * @property {(given: {answers: string[][]} | {reason: string}, words: string) => void} send
 * @property {(why: string) => void} refuse
 * @property {() => void} allowed by the sheet that makes a rule
 * @property {() => void} dismiss
 * @property {() => void} draw
 */

export class Answering {
  #options = h("div", "options");
  #extras = h("div", "extras");
  #buttons = h("div", { role: "group", "aria-label": "Options" }, this.#options, this.#extras);
  #box = textbox("Your answer");
  #submit = h("button", "primary");
  #words = form({ class: "words" }, () => this.#finish(), this.#box, this.#submit);
  #both = h("p", "aside", "Send these words alone, or pick a choice to send it with them.");
  element = h("fieldset", "answering", this.#buttons, this.#words, this.#both);
  #progress;
  #ask;
  #owner;

  /** @param {Ask} ask @param {Owner} owner */
  constructor(ask, owner) {
    this.#ask = ask;
    this.#owner = owner;
    this.#progress = progressOf(ask);
    this.#box.addEventListener("input", () => {
      if (this.#step.text === this.#box.value) return;
      this.#step.text = this.#box.value;
      keepProgress(this.#ask);
    });
  }

  /** The answers to a form's earlier questions. */
  get done() {
    return this.#progress.steps.slice(0, this.#progress.at).map((step) => step.given);
  }

  /** All that has been typed. */
  get typed() {
    return this.#progress.steps.flatMap((step) => step.text.trim() || []);
  }

  get #step() {
    return /** @type {Step} */ (this.#progress.steps[this.#progress.at]);
  }

  get question() {
    return /** @type {Question} */ (this.#ask.questions[this.#progress.at]);
  }

  get #isFailure() {
    return this.#ask.kind === "failure";
  }

  get #denies() {
    const { kind, options, effects } = this.#ask;
    return kind === "permission" && options[effects.indexOf("deny")];
  }

  /** @param {Ask} ask @param {boolean} keycap */
  draw(ask, keycap) {
    this.#ask = ask;
    this.#progress = progressOf(ask);
    const { options, hints, multiple } = this.question;
    const { ticked, text, given } = this.#step;
    const step = this.#progress.at;
    const last = step + 1 === ask.questions.length;
    const short = options.length < 4 && options.join("").length <= SIDE_BY_SIDE;
    this.#options.classList.toggle("short", short && !multiple && !hints.some(Boolean));
    const login = needsLogin(ask) && ask.session && sessionUrl(ask.session, "screen");
    redraw(this.#options, [step, this.question], () => [
      ...options.map((_, at) => this.#option(at)),
      login && h("a", { class: "option", href: login }, "Log in"),
    ]);
    this.#options.classList.toggle("keyed", keycap);
    this.#options.querySelectorAll("button").forEach((option, at) => {
      const label = options[at] ?? "";
      if (multiple) option.ariaChecked = String(ticked.includes(label));
      else
        option.ariaCurrent = String([label, `${label}: ${text.trim()}`].includes(given[0] ?? ""));
    });

    const writing = this.#step.writing || !options.length;
    const label = this.#denies ? "Your reason" : this.#isFailure ? "Your prompt" : "Your answer";
    this.#box.setAttribute("aria-label", label);
    this.#box.placeholder = `${label}…`;
    this.#box.hidden = !writing;
    this.#words.hidden = !writing && !multiple;
    this.#both.hidden =
      !writing || multiple || !options.length || Boolean(this.#denies) || this.#isFailure;
    if (this.#box.value !== text) setText(this.#box, text);
    const verb = this.#denies || (last ? "Send" : "Next");
    redraw(this.#submit, verb, () => [verb]);
    redraw(this.#extras, [step, writing, this.question], () => this.#drawExtras(writing));
  }

  /** @param {number} at */
  #option(at) {
    const { options, hints, multiple } = this.question;
    const leads = at === 0 && this.#ask.kind !== "question";
    const option = button(
      leads ? "option primary" : "option",
      () => this.#pick(options[at] ?? ""),
      multiple && h("span", "tick", icon("done")),
      h("span", "", options[at], hints[at] && h("small", "", hints[at])),
      leads && this.#ask.kind === "next_step" && h("kbd", { "aria-hidden": "true" }, SEND_KEY),
    );
    if (multiple) option.setAttribute("role", "checkbox");
    // Such a permission has moved to the terminal, and only there can it be allowed for good.
    option.hidden = this.question.only_options && this.#ask.effects[at] === "allow_lasting";
    return option;
  }

  /** @param {boolean} writing */
  #drawExtras(writing) {
    const takesPrompt = this.#ask.kind === "next_step" || this.#isFailure;
    const answer = this.#isFailure ? "Send a prompt…" : "Answer in your own words…";
    const invitation = this.#denies ? "Deny with a reason…" : answer;
    const write = () => {
      this.#step.writing = true;
      this.#changed();
      this.#box.focus();
    };
    const takesWords = !this.question.only_options && !(takesPrompt && this.#owner.hasComposer);
    return [
      !writing && takesWords && button("quiet", write, invitation),
      alwaysButton(this.#ask, this.#owner.allowed),
      this.done.length > 0 && button("quiet", () => this.#goBy(-1), "Back"),
      takesPrompt && button("quiet", () => this.#owner.dismiss(), "Dismiss"),
    ];
  }

  /** By a click, so that it passes the same guard as a tap. */
  takeFirst() {
    this.#options.querySelector("button")?.click();
  }

  /** @param {string} option */
  #pick(option) {
    const step = this.#step;
    const text = step.text.trim();
    if (this.question.multiple) {
      const others = step.ticked.filter((each) => each !== option);
      step.ticked = step.ticked.includes(option) ? others : [...others, option];
      return this.#changed();
    }
    if (!text) return this.#advance([option]);
    if (this.#isFailure) return this.#owner.refuse("Send your prompt, or clear it first.");
    // Words that have been typed go with the choice, and a reason with whichever button denies.
    if (!this.#denies) return this.#advance([`${option}: ${text}`]);
    if (option === this.#denies) return this.#finish();
    this.#owner.refuse(`A reason can go only with “${this.#denies}”. Clear it first.`);
  }

  #finish() {
    const { ticked } = this.#step;
    const text = this.#step.text.trim();
    if (text && this.#denies) return this.#owner.send({ reason: text }, `${this.#denies}: ${text}`);
    const picks = this.question.options.filter((each) => ticked.includes(each));
    if (text) picks.push(text);
    if (picks.length) this.#advance(picks);
  }

  /**
   * The last step stays as it is, so that a failed send loses nothing.
   * @param {string[]} picks
   */
  #advance(picks) {
    const answers = [...this.done, picks];
    if (answers.length === this.#ask.questions.length) {
      return this.#owner.send({ answers }, answers.map((each) => each.join(", ")).join("; "));
    }
    this.#step.given = picks;
    this.#goBy(1);
  }

  /** @param {number} steps */
  #goBy(steps) {
    this.#progress.at += steps;
    hold(this.element);
    this.#changed();
    this.element.closest("article")?.focus({ preventScroll: true });
  }

  #changed() {
    keepProgress(this.#ask);
    this.#owner.draw();
  }
}
