// One ask, from when it is open until it has folded to a line that says how it was settled.

/** @import { Ask } from "../net/records.js" */
/** @import { Attempt } from "./outcome.js" */

import { call, gathered, mayHaveRun, Refusal, SETTLED, Writer } from "../net/api.js";
import { askedAt, mayWrite, refresh, rowOf, store } from "../net/store.js";
import { goesOnAt } from "../session/retrying.js";
import { arrange, h, redraw, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { sessionUrl } from "../ui/route.js";
import { dotted, oneLine, reason, since } from "../ui/text.js";
import { Answering } from "./answering.js";
import { detail } from "./detail.js";
import { hasLost, outcome, tooLate } from "./outcome.js";
import { dropProgress } from "./progress.js";

const KINDS = {
  permission: "Permission",
  question: "Question",
  screen: "Needs the terminal",
  next_step: "Next step",
  failure: "Failed",
};

/** By ask. The inbox and a session's pane each have a card for it. @type {Map<string, Attempt>} */
const attempts = new Map();

/** @param {Ask} ask */
function isSettled({ state }) {
  return state !== "open" && state !== "delivering";
}

/** @param {Ask} ask */
function lostAttempt(ask) {
  const attempt = attempts.get(ask.id) ?? null;
  return hasLost(ask, attempt) ? attempt : null;
}

/** @param {Ask} ask @param {boolean} sawOpen whether this page was there when it was answered */
function wording(ask, sawOpen) {
  const lost = lostAttempt(ask);
  const byOther = sawOpen || Boolean(ask.answered_on && ask.answered_on !== store.device?.name);
  const [glyph, words] = outcome(ask, Boolean(lost) || (byOther && !attempts.has(ask.id)));
  return { glyph: lost ? "failed" : glyph, words, late: lost ? tooLate(lost) : "" };
}

/** @param {Ask} ask @param {boolean} named */
export function folded(ask, named, sawOpen = false) {
  const { glyph, words, late } = wording(ask, sawOpen);
  const about = dotted(named && (ask.session_name ?? "a script"), oneLine(ask.question));
  const lines = [h("span", "", about), late && h("b", "late", `${late} `), h("b", "", words)];
  return h("div", "fold", icon(glyph), h("p", "", ...lines));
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
  /** `store.fetches` when a write last got no reply. @type {number | null} */
  #cutOffAt = null;
  #sawOpen;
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
    this.#sawOpen = ask.state === "open";
    this.#askedAt = askedAt(ask);
    this.#answering = new Answering(ask, {
      hasComposer: inPane,
      send: (given, words) => this.#write("ask/answer", { ...given, via: "web" }, words),
      refuse: (why) => this.#tell(why),
      allowed: () => attempts.set(ask.id, { words: "Always allow", reply: "taken" }),
      dismiss: () => this.#write("ask/dismiss", {}, ""),
      draw: () => this.#redraw(),
    });
  }

  get isFolded() {
    return !this.#listed || isSettled(this.ask);
  }

  /** Whether it has more to say than a glance takes in, and so stays until the person leaves. */
  get isNoteworthy() {
    const isUnsure = this.ask.state === "unconfirmed";
    return isUnsure || Boolean(lostAttempt(this.ask)) || this.#unsent.length > 0;
  }

  /** Words that were being typed when it was settled. */
  get #unsent() {
    const sent = lostAttempt(this.ask) ? "" : (attempts.get(this.ask.id)?.words ?? "");
    return this.#answering.typed.filter((text) => !sent.includes(text));
  }

  /** Whether an answer is being typed or sent. */
  get isInUse() {
    return Boolean(this.#sending) || this.#answering.typed.length > 0;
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
    this.#noteReconnection();
    this.#draw();
  }

  /** @param {Ask} ask */
  #learn(ask) {
    if (isSettled(this.ask) && !isSettled(ask)) return; // an older reply, overtaken
    const { state, answer, answered_by, answered_on, withdrawal } = ask;
    const hasWhole = ask.shortened && !this.ask.shortened;
    // The answer that won has failed to reach the agent, so the next one starts afresh.
    if (state === "open" && this.ask.state === "delivering" && !this.#sending) {
      attempts.delete(ask.id);
    }
    const fate = { state, answer, answered_by, answered_on, withdrawal };
    this.ask = hasWhole ? { ...this.ask, ...fate } : ask;
    if (isSettled(ask)) dropProgress(ask);
  }

  #fetch = gathered(async () => {
    try {
      this.#learn(await call("ask/get", { ask: this.ask.id }));
    } catch (error) {
      // With no reply it is fetched again once the page is back online.
      if (error instanceof Refusal) say(this.#error, reason(error));
      else this.#row = null;
    }
    this.#redraw();
  });

  /** @param {string} method @param {object} params @param {string} words none to dismiss */
  async #write(method, params, words) {
    if (this.#sending) return;
    /** @type {Attempt} */
    const attempt = { words, reply: null };
    attempts.set(this.ask.id, attempt);
    this.#sending = words ? `Sending ${oneLine(words)}…` : "Dismissing…";
    this.#cutOffAt = null;
    this.#tell("");
    let trouble = "";
    try {
      this.#learn(await this.#writer.write(method, { ask: this.ask.id, ...params }));
      attempt.reply = "taken";
    } catch (error) {
      if (error instanceof Refusal && error.code === SETTLED) {
        attempt.reply = "late";
        await this.#fetch();
      } else {
        trouble = reason(error);
        if (mayHaveRun(error)) this.#cutOffAt = store.fetches;
        else attempts.delete(this.ask.id);
      }
    }
    this.#sending = "";
    this.#tell(trouble);
    refresh();
  }

  /** @param {string} trouble */
  #tell(trouble) {
    this.#around(() => {
      this.#draw();
      say(this.#error, trouble);
    });
  }

  /** The daemon has been heard from since a write was cut off, so its fate is known. */
  #noteReconnection() {
    const isBack = this.#cutOffAt !== null && store.fetches > this.#cutOffAt;
    if (!isBack || rowOf(this.ask.session)?.badge === "unreachable") return;
    this.#cutOffAt = null;
    say(this.#error, this.ask.state === "open" ? "That did not get through. Try again." : "");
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
    // Focus would be lost with the button that has it.
    if (!hasControls && this.#answering.element.contains(document.activeElement)) {
      element.focus({ preventScroll: true });
    }
    this.#hadControls = hasControls;
    element.classList.toggle("kept", this.keepsHeight);
    element.classList.toggle("settled", this.isFolded);
    element.classList.toggle("folded", this.isFolded && !this.keepsHeight);
    const who = oneLine(ask.session_name ?? "a script");
    element.setAttribute("aria-label", `${KINDS[ask.kind]}: ${who}`);
    if (this.isFolded) {
      const unsent = this.#unsent.map((text) => h("p", "aside unsent", `Not sent: ${text}`));
      redraw(this.#fold, [wording(ask, this.#sawOpen), this.#unsent], () => [
        folded(ask, !this.#inPane, this.#sawOpen),
        ...unsent,
      ]);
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
    const { late, words } = wording(ask, this.#sawOpen);
    const queued = ask.state === "delivering" && `${late} ${words}`.trim();
    say(this.#status, this.#sending || queued || (ask.shortened ? "Fetching all of it…" : ""));
    const controls = this.takesAnswer && hasControls ? this.#answering.element : this.#terminal;
    const parts = [this.#header, this.#question, this.#detail, controls, this.#status, this.#error];
    arrange(element, parts);
  }

  /** @param {string} who */
  #drawHeader(who) {
    const { kind, session } = this.ask;
    const from = rowOf(session);
    const where = from
      ? dotted(
          from.badge === "unreachable" && from.badge,
          from.session && goesOnAt(from.session),
          from.place,
        )
      : "";
    const waited = since(this.#askedAt);
    redraw(this.#header, [who, where, waited], () => {
      const name = [h("b", "", who), h("span", "", where)];
      const link = session && h("a", { href: sessionUrl(session) }, ...name, icon("forward"));
      return [
        icon(kind === "next_step" ? kind : kind === "failure" ? "failed" : "waiting"),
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
