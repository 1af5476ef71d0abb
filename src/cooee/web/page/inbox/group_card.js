// One card for several asks that have the same cause. Each name leads to its session, where that
// ask has a card of its own.

/** @import { Ask } from "../net/records.js" */

import { call, Writer } from "../net/api.js";
import { askedAt, mayWrite, refresh } from "../net/store.js";
import { arrange, button, form, h, redraw, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { sessionUrl } from "../ui/route.js";
import { hold } from "../ui/steady.js";
import { count, dotted, oneLine, reason, since } from "../ui/text.js";
import { setText, textbox } from "../ui/textbox.js";
import { detail } from "./detail.js";
import { causeOf, choices, needsLogin, optionFor, otherWords, who } from "./groups.js";
import { outcome } from "./outcome.js";
import { alwaysButton } from "./rules.js";

export class GroupCard {
  element = h("article", { class: "card group", tabindex: -1 });
  #header = h("header");
  #question = h("div", "question");
  #names = h("p", "members");
  #detail = h("div", "detail");
  #options = h("div", "options");
  #extras = h("div", "extras");
  #box = textbox("Your reason");
  #words = form({ class: "words" }, () => this.#deny(), this.#box, h("button", "primary", "Deny"));
  #controls = h("fieldset", "answering", this.#options, this.#extras, this.#words);
  #status = h("div", { class: "outcomes", role: "status" });
  #error = h("p", { class: "error", role: "alert" });
  /** Those that an answer would go to. @type {Ask[]} */
  #open = [];
  /** Every ask that it has shown, as last heard of. @type {Map<string, Ask>} */
  #known = new Map();
  /** The state in which the list last had each. @type {Map<string, string | undefined>} */
  #listed = new Map();
  /** @type {Map<string, Writer>} */
  #writers = new Map();
  #sending = "";
  #trouble = "";
  #around;

  /** @param {Ask} ask @param {(change: () => void) => void} around as for a `Card` */
  constructor(ask, around) {
    this.ask = ask;
    this.cause = causeOf(ask);
    this.#around = around;
    this.#words.hidden = true;
    this.add(ask);
  }

  get isFolded() {
    return !this.#open.length && !this.#sending;
  }

  get isNoteworthy() {
    const isUnsure = [...this.#known.values()].some((ask) => ask.state === "unconfirmed");
    return isUnsure || Boolean(this.#trouble || this.#box.value.trim());
  }

  /** As a `Card` does, so that those below do not slide under a finger. */
  get keepsHeight() {
    return Boolean(this.element.style.minHeight);
  }

  shrink() {
    this.element.style.minHeight = "";
    this.#draw();
  }

  /** @param {string} id */
  has(id) {
    return this.#known.has(id);
  }

  /** @param {Ask} ask */
  add(ask) {
    this.#known.set(ask.id, ask);
    this.#open.push(ask);
    this.#listed.set(ask.id, ask.state);
    hold(this.#controls); // its buttons now answer one more, even if they have not moved
  }

  /** @param {Map<string, Ask>} listed all open asks */
  update(listed) {
    const before = this.#open;
    for (const id of this.#known.keys()) {
      const now = listed.get(id);
      if (now) this.#known.set(id, now);
      else if (this.#listed.get(id)) this.#fetch(id);
      this.#listed.set(id, now?.state);
    }
    this.#open = [...this.#known.values()].filter((ask) => this.#listed.get(ask.id) === "open");
    if (this.#open.some(({ id }) => !before.some((ask) => ask.id === id))) hold(this.#controls);
    this.ask = this.#open[0] ?? this.ask;
    this.#draw();
  }

  /** @param {string} id of one that has left the list. With no reply it is "no longer waiting" */
  async #fetch(id) {
    const ask = await call("ask/get", { ask: id }).catch(() => null);
    if (ask) this.#known.set(id, ask);
    this.#around(() => this.#draw());
  }

  /** @param {string} method @param {(at: number) => object} params @param {string} doing */
  async #settle(method, params, doing) {
    if (this.#sending) return;
    const shown = [...this.#open];
    if (this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    [this.#sending, this.#trouble] = [doing, ""];
    this.#around(() => this.#draw());
    const attempts = shown.map((ask, at) => {
      const writer = this.#writers.get(ask.id) ?? new Writer();
      this.#writers.set(ask.id, writer);
      return writer.write(method, { ask: ask.id, ...params(at) }).then(
        (/** @type {Ask} */ { state }) => {
          if (state !== "open") this.#open = this.#open.filter((each) => each.id !== ask.id);
          return "";
        },
        (error) => `${who(ask)}: ${reason(error)}`,
      );
    });
    const refusals = (await Promise.all(attempts)).filter(Boolean);
    const tally = `That reached ${shown.length - refusals.length} of ${shown.length}.`;
    [this.#sending, this.#trouble] = ["", refusals.length ? [tally, ...refusals].join("\n") : ""];
    if (!refusals.length && "reason" in params(0)) setText(this.#box, "");
    this.#around(() => this.#draw());
    refresh();
  }

  /** @param {string} label */
  #pick(label) {
    const labels = choices(this.#open).find((each) => each.label === label)?.labels;
    if (this.#box.value.trim()) {
      if (labels?.[0] === optionFor(this.ask, "deny")) return this.#deny();
      this.#trouble = "A reason can go only with a denial. Clear it first.";
      return this.#around(() => this.#draw());
    }
    /** @param {number} at */
    const params = (at) => ({ answers: [[labels?.[at]]], via: "web" });
    if (labels) this.#settle("ask/answer", params, `Sending ${oneLine(label)}…`);
  }

  #deny() {
    const text = this.#box.value.trim();
    if (text) this.#settle("ask/answer", () => ({ reason: text, via: "web" }), "Denying…");
  }

  #draw() {
    const { ask, element } = this;
    const hasControls = this.#open.length > 0 && !this.#sending && mayWrite();
    if (hasControls) element.style.minHeight = "";
    else if (this.#controls.isConnected && element.offsetHeight) {
      element.style.minHeight = `${element.getBoundingClientRect().height}px`;
    }
    const isFold = this.isFolded && !this.keepsHeight;
    element.dataset.kind = ask.kind;
    element.classList.toggle("settled", this.isFolded);
    element.classList.toggle("folded", isFold);
    const shown = this.#open.length ? this.#open : [...this.#known.values()];
    const sessions = new Set(shown.map((each) => each.session)).size;
    const title = count(shown.length, sessions === shown.length ? "session" : "ask");
    element.setAttribute("aria-label", `${title}: ${oneLine(ask.question)}`);
    const waited = since(Math.min(...shown.map(askedAt)));
    redraw(this.#header, [title, waited], () => [
      icon(ask.kind === "failure" ? "failed" : "waiting"),
      h("div", "", h("b", "", title)),
      h("time", { title: "How long it has waited" }, waited),
    ]);
    const others = otherWords([ask, ...shown.filter((each) => each.id !== ask.id)]);
    redraw(this.#question, [ask.question, others], () => [
      h("h3", "", ask.question),
      ...others.map(({ names, question }) => h("p", "also", h("b", "", `${names}: `), question)),
    ]);
    redraw(this.#names, [shown.map((each) => each.id), shown.map(who)], () =>
      shown.map((each) => h("a", { href: each.session && sessionUrl(each.session) }, who(each))),
    );
    redraw(this.#detail, ask.detail, () => [detail(ask)]);
    if (hasControls) this.#drawControls();
    this.#drawOutcomes(isFold);
    const unsent = this.isFolded && this.#box.value.trim();
    say(this.#error, this.#trouble || (unsent ? `Not sent: ${unsent}` : ""));
    const asked = isFold ? [] : [this.#header, this.#question, this.#names, this.#detail];
    const controls = hasControls ? [this.#controls] : [];
    arrange(element, [...asked, ...controls, this.#status, this.#error]);
  }

  #drawControls() {
    const { ask } = this;
    const offered = choices(this.#open).map(({ label, hint }) => ({ label, hint }));
    const login = needsLogin(ask) && ask.session && sessionUrl(ask.session, "screen");
    redraw(this.#options, [offered, login], () => [
      ...offered.map(({ label, hint }, at) => {
        const words = h("span", "", label, hint && h("small", "", hint));
        return button(at ? "option" : "option primary", () => this.#pick(label), words);
      }),
      login && h("a", { class: "option", href: login }, "Log in"),
    ]);
    const write = () => {
      this.#words.hidden = false;
      this.#around(() => this.#draw());
      this.#box.focus();
    };
    const dismiss = () => this.#settle("ask/dismiss", () => ({}), "Dismissing…");
    const invites = ask.kind === "permission" && this.#words.hidden;
    const ruled = this.#open.find((each) => each.offer);
    redraw(this.#extras, [invites, ruled?.id], () => [
      invites && button("quiet", write, "Deny with a reason…"),
      ruled && alwaysButton(ruled),
      ask.kind === "failure" && button("quiet", dismiss, "Dismiss"),
    ]);
  }

  /** A line for each way in which members were settled. @param {boolean} isFold */
  #drawOutcomes(isFold) {
    /** @type {Map<string, {glyph: string, names: string[]}>} */
    const lines = new Map();
    for (const ask of this.#sending ? [] : this.#known.values()) {
      if (this.#open.some((each) => each.id === ask.id)) continue;
      const [glyph, words] = outcome(ask, false);
      lines.set(words, { glyph, names: [...(lines.get(words)?.names ?? []), who(ask)] });
    }
    const about = isFold && oneLine(this.ask.question);
    redraw(this.#status, [this.#sending, [...lines], about], () => [
      this.#sending && h("p", "status", this.#sending),
      ...[...lines].map(([words, { glyph, names }]) => {
        const line = h("p", "", h("span", "", dotted(names.join(", "), about)), h("b", "", words));
        return h("div", "fold", icon(glyph), line);
      }),
    ]);
  }
}
