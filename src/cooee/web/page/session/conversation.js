// A session's recap, turns and open asks.

/** @import { Detail, Row, Turn } from "../net/records.js" */

import { folded } from "../inbox/card.js";
import { Deck } from "../inbox/deck.js";
import { call, gathered } from "../net/api.js";
import { mayWrite, rowOf, store } from "../net/store.js";
import { arrange, button, h, redraw, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { markdown } from "../ui/markdown.js";
import { Place } from "../ui/place.js";
import { count, oneLine } from "../ui/text.js";
import { History, keyOf } from "./history.js";
import { StepList } from "./steps.js";

const LONG_PROMPT = 600; // characters

/** @param {Turn} turn */
function prompt({ origin, prompt, images }) {
  if (origin === "job") return h("p", "event", "A background task ended");
  if (!prompt.trim() && !images) return null;
  const from = origin === "agent" && h("small", "", "From an agent");
  const attached = images > 0 && h("small", "attached", icon("image"), count(images, "image"));
  if (prompt.length <= LONG_PROMPT) return h("div", "prompt", from, attached, prompt.trim());
  const start = h("summary", "", from, attached, h("span", "", oneLine(prompt, LONG_PROMPT / 3)));
  return h("details", "prompt", start, prompt.trim());
}

/** An agent's own command, or a switch of conversation. @param {string} line */
function between(line) {
  return h("p", "event between", /^[!/]/.test(line) ? h("code", "", line) : line);
}

/** The prompt is drawn once, so that one that was unfolded stays so when the answer comes. */
class TurnView {
  #rest = h("div");
  /** @type {Turn | undefined} */
  #turn;

  /** @param {Turn} turn */
  constructor(turn) {
    this.element = h("div", "turn", prompt(turn), this.#rest);
  }

  /** @param {Element} steps */
  showSteps(steps) {
    if (steps.parentElement !== this.element) this.#rest.before(steps);
  }

  /** @param {Turn} turn */
  shows(turn) {
    return this.#turn === turn || (this.#turn && identity(this.#turn) === identity(turn));
  }

  /** @param {Turn} turn @param {HTMLElement | undefined} prose */
  draw(turn, prose) {
    const { outcome, card } = turn;
    const failed = outcome === "failed" && h("p", "error", turn.prose || "The turn failed.");
    const same = this.#turn?.prose === turn.prose && this.#rest.querySelector(":scope > .prose");
    const parts = [
      failed || (turn.prose && (same || prose)),
      outcome === "interrupted" && h("p", "event", "Interrupted"),
      card && card.state !== "open" && card.state !== "delivering" && folded(card, false),
      ...turn.afterwards.map(between),
    ];
    arrange(
      this.#rest,
      parts.filter((each) => each instanceof Element),
    );
    this.#turn = turn;
  }
}

/** @param {Turn} turn */
function identity({ card, ...rest }) {
  return JSON.stringify([rest, card?.state, card?.answer]);
}

export class Conversation {
  deck = new Deck(true);
  #earlier = button("quiet harmless", () => this.#showEarlier(), "Show earlier turns");
  #before = h("div", "turns");
  #turns = h("div", "turns");
  #recap = h("p", "recap");
  #doing = h("p", "doing");
  #note = h("p", "note");
  #content = h(
    "div",
    "",
    this.#earlier,
    this.#before,
    this.#turns,
    this.#recap,
    this.deck.element,
    this.#doing,
    this.#note,
  );
  element = h(
    "div",
    { class: "conversation", role: "region", "aria-label": "Conversation", tabindex: 0 },
    this.#content,
  );
  place = new Place(this.element, this.#content);
  /** @type {Map<string, TurnView>} */
  #drawn = new Map();
  /** @type {string[]} */
  #missed = [];
  #loaded = false;
  #away = true;
  #seen = "";
  #history;
  #session;

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
    this.#history = new History(session);
    this.steps = new StepList(session, () => {
      const row = rowOf(session);
      if (row) this.update(row);
    });
    this.element.append(this.place.latest);
    this.#earlier.hidden = true;
    this.element.ariaBusy = "true";
  }

  /** @param {Row} row */
  update(row) {
    const asks = store.asks.filter((ask) => ask.session === this.#session);
    const { state, summary, note } = row.session ?? {};
    // The recap steps aside for a next step, which says what matters.
    if (asks.some((ask) => ask.kind === "next_step")) this.#missed = [];
    const recap = this.#missed.join(" · ");
    const working = state === "working" && (oneLine(summary ?? "") || "Working");
    const empty = this.#loaded && !this.#drawn.size && !asks.length && !working;
    this.place.keep(() => {
      this.deck.update(asks);
      redraw(this.#recap, recap, () => (recap ? [h("b", "", "Since you last looked"), recap] : []));
      const isLive = this.#history.turns.at(-1)?.outcome === "running";
      this.steps.draw(isLive);
      const doing = !(isLive && this.steps.tells) && working;
      redraw(this.#doing, doing, () => (doing ? [icon("working"), h("span", "", doing)] : []));
      say(this.#note, note || (empty ? "No turns yet." : ""));
    });
  }

  // A failure needs no word here: the page says that it is offline, and fetches when it is back.
  fetch = gathered(async () => {
    await this.#fetch().catch(() => {});
    this.element.ariaBusy = null;
  });

  async #fetch() {
    if (document.hidden) {
      this.#away = true;
      return;
    }
    const session = this.#session;
    this.steps.fetch();
    /** @type {[Detail, void]} */
    const [{ recap, before_turns = [] }] = await Promise.all([
      call("view/detail", { session }),
      this.#history.fetch(),
    ]);
    const { turns, hasEarlier } = this.#history;
    const fresh = turns.filter((turn) => !this.#drawn.get(keyOf(turn))?.shows(turn));
    const prose = await markdown(fresh.map((turn) => turn.prose ?? ""));
    // What happens in front of the person needs no recap.
    if (this.#away) this.#missed = recap;
    else if (fresh.length && fresh.at(-1) === turns.at(-1)) this.#missed = [];
    this.#loaded = true;
    this.#away = false;
    this.place.keep(() => {
      const known = this.#drawn;
      this.#drawn = new Map(
        turns.map((turn) => [keyOf(turn), known.get(keyOf(turn)) ?? new TurnView(turn)]),
      );
      for (const [at, turn] of fresh.entries()) this.#drawn.get(keyOf(turn))?.draw(turn, prose[at]);
      const views = [...this.#drawn.values()].map((view) => view.element);
      arrange(this.#turns, views);
      [...this.#drawn.values()].at(-1)?.showSteps(this.steps.element);
      if (!hasEarlier && document.activeElement === this.#earlier) {
        this.element.focus({ preventScroll: true });
      }
      this.#earlier.hidden = !hasEarlier;
      const before = hasEarlier ? [] : before_turns;
      redraw(this.#before, before, () => before.map(between));
    });
    const row = rowOf(session);
    if (row) this.update(row);
    const news = JSON.stringify([turns.at(-1)?.ended_at, recap]);
    if (mayWrite() && this.element.isConnected && news !== this.#seen) {
      await call("view/seen", { session });
      this.#seen = news;
    }
  }

  #showEarlier() {
    this.#history.wantEarlier();
    this.fetch();
  }
}
