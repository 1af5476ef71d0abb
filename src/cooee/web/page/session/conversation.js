// A session's recap, turns and open asks.

/** @import { Row, Turn } from "../net/records.js" */

import { folded } from "../inbox/card.js";
import { Deck } from "../inbox/deck.js";
import { call, gathered } from "../net/api.js";
import { mayWrite, rowOf, store } from "../net/store.js";
import { arrange, button, following, h, redraw, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { markdown } from "../ui/markdown.js";
import { dotted, oneLine } from "../ui/text.js";

const PAGE = 12; // turns
const LONG_PROMPT = 600; // characters

/** @param {Turn} turn */
function prompt({ origin, prompt }) {
  if (origin === "job") return h("p", "event", "A background task ended");
  if (!prompt.trim()) return null;
  const from = origin === "agent" && h("small", "", "From an agent");
  if (prompt.length <= LONG_PROMPT) return h("div", "prompt", from, prompt.trim());
  const start = h("summary", "", from, h("span", "", oneLine(prompt, LONG_PROMPT / 3)));
  return h("details", "prompt", start, prompt.trim());
}

/** @param {Turn} turn @param {HTMLElement | undefined} prose */
function draw(turn, prose) {
  const { outcome, card } = turn;
  const failed = outcome === "failed" && h("p", "error", turn.prose || "The turn failed.");
  return h(
    "div",
    "turn",
    prompt(turn),
    failed || (turn.prose && prose),
    outcome === "interrupted" && h("p", "event", "Interrupted"),
    card && card.state !== "open" && card.state !== "delivering" && folded(card, false),
  );
}

/** @param {Turn} turn */
function identity({ card, ...rest }) {
  return JSON.stringify([rest, card?.state, card?.answer]);
}

export class Conversation {
  deck = new Deck(true);
  #earlier = button("quiet", () => this.#showEarlier(), "Show earlier turns");
  #turns = h("div", "turns");
  #recap = h("p", "recap");
  #doing = h("p", "doing");
  #note = h("p", "note");
  element = h(
    "div",
    { class: "conversation", role: "region", "aria-label": "Conversation", tabindex: 0 },
    h(
      "div",
      "",
      this.#earlier,
      this.#turns,
      this.#recap,
      this.deck.element,
      this.#doing,
      this.#note,
    ),
  );
  /** @type {Map<string, HTMLElement>} */
  #drawn = new Map();
  /** @type {string[]} */
  #missed = [];
  #wanted = PAGE;
  #loaded = false;
  #away = true;
  #seen = "";
  #session;

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
    this.#earlier.hidden = true;
    this.element.ariaBusy = "true";
  }

  /** @param {Row} row */
  update(row) {
    const asks = store.asks.filter((ask) => ask.session === this.#session);
    const { state, summary, note, queued } = row.session ?? {};
    // The recap steps aside for a next step, which says what matters.
    if (asks.some((ask) => ask.kind === "next_step")) this.#missed = [];
    const recap = this.#missed.join(" · ");
    const working = state === "working" && (oneLine(summary ?? "") || "Working");
    const empty = this.#loaded && !this.#drawn.size && !asks.length && !working;
    following(this.element, () => {
      this.deck.update(asks);
      redraw(this.#recap, recap, () => (recap ? [h("b", "", "Since you last looked"), recap] : []));
      redraw(this.#doing, working, () =>
        working ? [icon("working"), h("span", "", working)] : [],
      );
      say(this.#note, dotted(note, queued && `${queued} queued`) || (empty ? "No turns yet." : ""));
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
    /** @type {[Turn[], {recap: string[]}]} */
    const [turns, { recap }] = await Promise.all([
      call("session/log", { session, last: this.#wanted }),
      call("view/detail", { session }),
    ]);
    const fresh = turns.filter((turn) => !this.#drawn.has(identity(turn)));
    const prose = await markdown(fresh.map((turn) => turn.prose ?? ""));
    this.#drawn = new Map(
      turns.map((turn) => {
        const key = identity(turn);
        return [key, this.#drawn.get(key) ?? draw(turn, prose[fresh.indexOf(turn)])];
      }),
    );
    // What happens in front of the person needs no recap.
    if (this.#away) this.#missed = recap;
    else if (fresh.length) this.#missed = [];
    following(this.element, () => {
      arrange(this.#turns, [...this.#drawn.values()]);
      this.#earlier.hidden = turns.length < this.#wanted;
    });
    const first = !this.#loaded;
    this.#loaded = true;
    this.#away = false;
    const row = rowOf(session);
    if (row) this.update(row);
    if (first) this.element.scrollTop = this.element.scrollHeight;
    const news = JSON.stringify([turns.at(-1)?.ended_at, recap]);
    if (mayWrite() && this.element.isConnected && news !== this.#seen) {
      await call("view/seen", { session });
      this.#seen = news;
    }
  }

  #showEarlier() {
    this.#wanted += PAGE;
    this.fetch();
  }
}
