// One ask, from when it is open until it has folded to a line that says how it was settled.

/** @import { Ask } from "../net/records.js" */

import { call, Refusal, SETTLED, Writer } from "../net/api.js";
import { askedAt, mayWrite, refresh, rowOf } from "../net/store.js";
import { arrange, h, redraw, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { sessionUrl } from "../ui/route.js";
import { dotted, oneLine, reason, since } from "../ui/text.js";
import { Answering } from "./answering.js";
import { detail } from "./detail.js";

const KINDS = {
  permission: "Permission",
  question: "Question",
  screen: "Needs the terminal",
  next_step: "Next step",
};

/** @type {Record<string, string>} */
const PLACES = {
  web: "",
  push: " from a notification",
  ntfy: " from a notification",
  terminal: " at the terminal",
  view: " in the agent view",
  cli: " from the command line",
};

/** @param {Ask} ask */
function isSettled({ state }) {
  return state !== "open" && state !== "delivering";
}

/**
 * "Answered" is said only on the agent's evidence.
 * @param {Ask} ask @returns {[string, string]}
 */
function outcome({ state, answer, answered_by }) {
  const what = answer ? `: ${oneLine(answer)}` : "";
  const by = answered_by ? (PLACES[answered_by] ?? ` by ${answered_by}`) : "";
  if (state === "answered") return ["done", `Answered${by}${what}`];
  if (state === "unconfirmed")
    return ["unknown", `Sent, but the agent has not confirmed it${what}`];
  return ["idle", state === "withdrawn" ? "Withdrawn" : "No longer waiting"];
}

/** @param {Ask} ask @param {boolean} named */
export function folded(ask, named) {
  const [glyph, words] = outcome(ask);
  const about = dotted(named && (ask.session_name ?? "a script"), oneLine(ask.question));
  return h("div", "fold", icon(glyph), h("p", "", h("span", "", about), h("b", "", words)));
}

export class Card {
  element = h("article", { class: "card", tabindex: -1 });
  #header = h("header");
  #question = h("div", "question");
  #detail = h("div", "detail");
  #terminal = h("div", "options");
  #status = h("p", { class: "status", role: "status" });
  #error = h("p", { class: "error", role: "alert" });
  #fold = h("div", { role: "status" });
  #writer = new Writer();
  #listed = true;
  #sending = "";
  #keycap = false;
  #fetching = false;
  #inPane;
  #askedAt;
  #answering;
  #around;
  #hadControls = false;
  /** Its session's, which is another object after each change. @type {object | null | undefined} */
  #row;

  /**
   * @param {Ask} ask @param {boolean} inPane
   * @param {(change: () => void) => void} around runs each change that the card makes by itself
   */
  constructor(ask, inPane, around) {
    this.ask = ask;
    this.#around = around;
    this.#inPane = inPane;
    this.#askedAt = askedAt(ask);
    this.#answering = new Answering(ask, {
      hasComposer: inPane,
      send: (given) => {
        const words = "reason" in given ? given.reason : given.answers.flat().join(", ");
        this.#write("ask/answer", { ...given, via: "web" }, `Sending ${oneLine(words)}…`);
      },
      dismiss: () => this.#write("ask/dismiss", {}, "Dismissing…"),
      draw: () => this.#redraw(),
    });
  }

  get isFolded() {
    return !this.#listed || isSettled(this.ask);
  }

  get takesAnswer() {
    const { state, kind, shortened } = this.ask;
    return mayWrite() && this.#listed && state === "open" && kind !== "screen" && !shortened;
  }

  /** @param {Ask | undefined} listed nothing once it has left the list of open asks */
  update(listed) {
    const left = this.#listed && !listed;
    this.#listed = Boolean(listed);
    if (listed) this.#learn(listed);
    // The daemon may yet learn what the agent did.
    const { state, answer, shortened } = this.ask;
    const final = state === "withdrawn" || (state === "answered" && answer !== null);
    const row = rowOf(this.ask.session);
    const hasNews = row !== this.#row;
    this.#row = row;
    if (listed ? shortened : left || (!final && hasNews)) this.#fetch();
    this.#draw();
  }

  /** @param {Ask} ask */
  #learn(ask) {
    if (isSettled(this.ask) && !isSettled(ask)) return; // an older reply, overtaken
    const { state, answer, answered_by } = ask;
    const hasWhole = ask.shortened && !this.ask.shortened;
    this.ask = hasWhole ? { ...this.ask, state, answer, answered_by } : ask;
  }

  async #fetch() {
    if (this.#fetching) {
      this.#row = null; // its reply may be older than this change
      return;
    }
    this.#fetching = true;
    try {
      this.#learn(await call("ask/get", { ask: this.ask.id }));
    } catch (error) {
      // With no reply it is fetched again once the page is back online.
      if (error instanceof Refusal) say(this.#error, reason(error));
      else this.#row = null;
    }
    this.#fetching = false;
    this.#redraw();
  }

  /** @param {string} method @param {object} params @param {string} doing */
  async #write(method, params, doing) {
    if (this.#sending) return;
    // Focus would be lost with the button that has it.
    if (this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    this.#sending = doing;
    this.#around(() => {
      this.#draw();
      say(this.#error, "");
    });
    try {
      this.#learn(await this.#writer.write(method, { ask: this.ask.id, ...params }));
    } catch (error) {
      say(this.#error, reason(error));
      if (error instanceof Refusal && error.code === SETTLED) await this.#fetch();
    }
    this.#sending = "";
    this.#redraw();
    refresh();
  }

  /** @param {boolean} works */
  offerShortcut(works) {
    this.#keycap = works;
    this.#draw();
  }

  takeShortcut() {
    if (this.takesAnswer && !this.#sending) this.#answering.takeFirst();
  }

  /** A card that loses its buttons keeps its height, or those below would slide under a finger. */
  get keepsHeight() {
    return Boolean(this.element.style.minHeight);
  }

  shrink() {
    this.element.style.minHeight = "";
    this.#draw();
  }

  #redraw() {
    this.#around(() => this.#draw());
  }

  #draw() {
    const { ask, element } = this;
    element.dataset.kind = ask.kind;
    const hasControls = !this.isFolded && ask.state === "open" && !this.#sending;
    if (hasControls) element.style.minHeight = "";
    else if (this.#hadControls && element.offsetHeight) {
      element.style.minHeight = `${element.getBoundingClientRect().height}px`;
    }
    this.#hadControls = hasControls;
    element.classList.toggle("settled", this.isFolded);
    element.classList.toggle("folded", this.isFolded && !this.keepsHeight);
    const who = oneLine(ask.session_name ?? "a script");
    element.setAttribute("aria-label", `${KINDS[ask.kind]}: ${who}`);
    if (this.isFolded) {
      redraw(this.#fold, outcome(ask), () => [folded(ask, !this.#inPane)]);
      const asked = this.keepsHeight ? [this.#header, this.#question, this.#detail] : [];
      return arrange(element, [...asked, this.#fold]);
    }
    this.#answering.draw(ask, this.#keycap);
    this.#drawHeader(who);
    this.#drawQuestion();
    redraw(this.#detail, [ask.detail, ask.tag], () => [detail(ask)]);
    const url = ask.kind === "screen" && ask.session && sessionUrl(ask.session, "screen");
    redraw(this.#terminal, url, () => [
      url && h("a", { class: "option primary", href: url }, "Open its screen"),
    ]);
    const queued =
      ask.state === "delivering" && `Queued for the agent: ${oneLine(ask.answer ?? "")}`;
    say(this.#status, this.#sending || queued || (ask.shortened ? "Fetching all of it…" : ""));
    const controls = this.takesAnswer && hasControls ? this.#answering.element : this.#terminal;
    const parts = [this.#header, this.#question, this.#detail, controls, this.#status, this.#error];
    arrange(element, parts);
  }

  /** @param {string} who */
  #drawHeader(who) {
    const { kind, session } = this.ask;
    const from = rowOf(session);
    const where = from ? dotted(from.badge === "unreachable" && from.badge, from.place) : "";
    const waited = since(this.#askedAt);
    redraw(this.#header, [who, where, waited], () => {
      const name = [h("b", "", who), h("span", "", where)];
      const link = session && h("a", { href: sessionUrl(session) }, ...name, icon("forward"));
      return [
        icon(kind === "next_step" ? kind : "waiting"),
        this.#inPane ? h("div", "", h("b", "", KINDS[kind])) : link || h("div", "", ...name),
        h("time", { title: "How long it has waited" }, waited),
      ];
    });
  }

  #drawQuestion() {
    const { questions } = this.ask;
    const { done, question } = this.#answering;
    /** @param {number} at @param {string} [answer] */
    const other = (at, answer) => h("p", "aside", dotted(questions[at]?.question, answer));
    // With no buttons to step through a form, its questions are all shown.
    const later = mayWrite() ? [] : questions.slice(1);
    const step = questions.length > 1 && !later.length;
    redraw(this.#question, [done, questions, step], () => [
      ...done.map((picks, at) => other(at, picks.join(", "))),
      step && h("p", "step", `${done.length + 1} of ${questions.length}`),
      ...[question, ...later].map((each) => h("h3", "", each.question)),
    ]);
  }
}
