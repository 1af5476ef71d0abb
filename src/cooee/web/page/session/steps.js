// The steps of a session's latest turn. Runs of calls fold as in core/display/steps.py.

/** @import { Step, Steps } from "../net/records.js" */

import { call, gathered } from "../net/api.js";
import { arrange, h, redraw, say } from "../ui/dom.js";
import { age, count, dotted, oneLine } from "../ui/text.js";

const MARKS = { running: "▸", done: "✓", failed: "✗", stopped: "■", unknown: "·" };
const FOLDED_FROM = 3;
const KEPT = 1000;

/** @param {number} seconds */
function span(seconds) {
  if (seconds < 9.95) return `${Math.max(0, seconds).toFixed(1)}s`;
  const hasSeconds = seconds >= 60 && seconds < 3600;
  return hasSeconds ? `${age(seconds)} ${Math.floor(seconds % 60)}s` : age(seconds);
}

/** @param {Step} step @param {number} now */
function duration({ state, started_at, ended_at }, now) {
  if (state === "running") return age(now - started_at);
  return ended_at && ended_at > started_at ? span(ended_at - started_at) : "";
}

/** @param {Step[]} ordered @param {boolean} isLive */
function fold(ordered, isLive) {
  /** @type {Step[][]} */
  const runs = [];
  let joins = false;
  for (const step of ordered) {
    const isNewest = isLive && step === ordered.at(-1);
    const folds = step.kind === "tool" && step.state !== "running" && !isNewest;
    if (folds && joins) runs.at(-1)?.push(step);
    else runs.push([step]);
    joins = folds;
  }
  return runs.flatMap((run) => (run.length >= FOLDED_FROM ? [run] : run.map((step) => [step])));
}

/** @param {Step[]} steps */
function failures(steps) {
  const failed = steps.filter((step) => step.state === "failed").length;
  return failed && `${failed} failed`;
}

/** A step keeps its element, so that one that was opened stays so. */
class StepView {
  #line = h("summary");
  #output = h("pre");

  /** @param {Step} step */
  constructor(step) {
    this.element =
      step.kind === "text"
        ? h("p", "interim", step.text)
        : h("details", `call ${step.kind}-step`, this.#line, this.#output);
    this.element.classList.toggle("nested", step.nested);
  }

  /** @param {Step} step @param {number} now */
  draw(step, now) {
    if (step.kind === "text") return;
    const { kind, state, text, result } = step;
    const took = duration(step, now);
    this.element.dataset.state = state;
    redraw(this.#line, [state, took], () => [
      h("span", { class: "outcome", role: "img", "aria-label": state }, MARKS[state]),
      h("span", "", `${kind === "subagent" ? "Subagent: " : ""}${oneLine(text)}`),
      h("time", "", took),
    ]);
    say(this.#output, result ? `${text}\n\n${result}` : text);
  }
}

class Fold {
  #title = h("summary");
  #list = h("div");
  element = h("details", "run", this.#title, this.#list);

  /** @param {string} title @param {Element[]} children */
  draw(title, children) {
    say(this.#title, title);
    arrange(this.#list, children);
    return this.element;
  }
}

export class StepList {
  element = h("div", { class: "steps", role: "group", "aria-label": "Steps" });
  #thinking = h("p", "thinking");
  #all = new Fold();
  /** @type {Map<number, {step: Step, view: StepView}>} */
  #steps = new Map();
  /** By the number of the run's first step. @type {Map<number, Fold>} */
  #folds = new Map();
  /** @type {Omit<Steps, "steps"> | null} */
  #page = null;
  #isLive = false;
  #tick = 0;
  #session;
  #changed;

  /** @param {string} session @param {() => void} changed is to call `draw` */
  constructor(session, changed) {
    this.#session = session;
    this.#changed = changed;
  }

  // A host of an earlier version has no steps, and the page says by itself when it is offline.
  fetch = gathered(() => this.#fetch().catch(() => {}));

  async #fetch() {
    while (!document.hidden) {
      const after = this.#page?.cursor ?? 0;
      /** @type {Steps} */
      const { steps, ...page } = await call("session/steps", { session: this.#session, after });
      if (page.fresh || page.turn !== this.#page?.turn) {
        this.#steps.clear();
        this.#all = new Fold();
      }
      this.#page = page;
      for (const step of steps) {
        const view = this.#steps.get(step.number)?.view ?? new StepView(step);
        this.#steps.set(step.number, { step, view });
        this.#steps.delete(step.number - KEPT);
      }
      if (!page.more) return this.#changed();
    }
  }

  /** Whether it has anything to show of a turn that is running. */
  get tells() {
    return this.#steps.size > 0 || Boolean(this.#page?.thinking_since);
  }

  /** @param {boolean} isLive the turn is running. Afterwards the answer is what matters */
  draw(isLive) {
    this.#isLive = isLive;
    const now = Date.now() / 1000;
    const steps = [...this.#steps.values()].map(({ step }) => step);
    steps.sort((a, b) => a.started_at - b.started_at || a.number - b.number);
    const running = steps.filter((step) => step.state === "running");
    const since = isLive && this.#page?.thinking_since;
    say(this.#thinking, since ? `Thinking for ${age(now - since)}` : "");
    const lines = this.#lines(steps, now);
    const title = dotted(count(steps.length, "step"), failures(steps));
    const staysOpen = isLive || running.length > 0 || lines.length < 2;
    const shown = staysOpen ? lines : [this.#all.draw(title, lines)];
    arrange(this.element, since ? [...shown, this.#thinking] : shown);
    clearTimeout(this.#tick);
    if (since || running.length) {
      const redraw = () => this.element.isConnected && !document.hidden && this.draw(this.#isLive);
      this.#tick = setTimeout(redraw, 1000);
    }
  }

  /** @param {Step[]} steps @param {number} now */
  #lines(steps, now) {
    const known = this.#folds;
    this.#folds = new Map();
    return fold(steps, this.#isLive).flatMap((run) => {
      const elements = run.flatMap((step) => {
        const view = this.#steps.get(step.number)?.view;
        view?.draw(step, now);
        return view?.element ?? [];
      });
      const [first] = run;
      if (!first || run.length === 1) return elements;
      const folded = known.get(first.number) ?? new Fold();
      this.#folds.set(first.number, folded);
      const took = Math.max(...run.map((it) => it.ended_at ?? it.started_at)) - first.started_at;
      return folded.draw(dotted(count(run.length, "call"), failures(run), span(took)), elements);
    });
  }
}
