// The first screen: every open ask.

import { call } from "../net/api.js";
import { mayWrite, store, waiting } from "../net/store.js";
import { byId, h, redraw, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/notices.js";
import { hold } from "../ui/steady.js";
import { count, oneLine, reason } from "../ui/text.js";
import { Anchor } from "./anchor.js";
import { Deck } from "./deck.js";

/** @returns {[string, string, string]} a glyph, a heading and a line */
function calm() {
  if (store.offline) return ["unreachable", "Offline", "Asks will show once cooee can be reached."];
  if (!store.rows.length) {
    const how = mayWrite() ? "Start one here, or run" : "Run";
    return ["inbox", "No sessions yet", `${how} “${store.device?.example}” in a terminal.`];
  }
  const working = store.rows.filter((row) => row.section === "working").length;
  const line = working ? `${count(working, "session")} at work.` : "No session is at work.";
  const finished = store.rows.filter((row) => row.section === "review").length;
  return ["done", finished ? `${count(finished, "change")} to review` : "Nothing needs you", line];
}

export class Inbox {
  /** @type {Deck} */
  #deck = new Deck(false, (change) => this.anchor.through(change));
  anchor = new Anchor(() => this.#deck.open);
  #calm = h("div", "calm");
  #count = h("span", "count");
  #heading = h("h2", "heading", "Needs input ", this.#count);
  #news = h("p", { class: "unseen", role: "status" });
  #announced = ""; // the ask that a screen reader was last told of

  constructor() {
    const parts = [this.#heading, this.#deck.element, this.anchor.slack, this.#calm, this.#news];
    byId("inbox").append(...parts);
  }

  /** @param {boolean} inSight */
  update(inSight) {
    this.#announce();
    this.#deck.update(store.asks);
    if (!inSight) this.#deck.tidy(store.asks);
    say(this.#count, waiting() ? String(waiting()) : "");
    this.#heading.hidden = !this.#deck.cards.size;
    this.#calm.hidden = store.asks.length > 0 || !(store.loaded || store.offline);
    const [glyph, heading, line] = calm();
    redraw(this.#calm, [heading, line], () => [
      icon(glyph),
      h("h2", "", heading),
      h("p", "", line),
    ]);
  }

  /** The words go with their ask, or the same question would not be read out when it comes again. */
  #announce() {
    const fresh = store.asks.findLast((ask) => !this.#deck.cardOf(ask.id));
    if (fresh) {
      this.#announced = fresh.id;
      say(this.#news, `${fresh.session_name ?? "A script"}: ${oneLine(fresh.question)}`);
    } else if (!store.asks.some((ask) => ask.id === this.#announced)) say(this.#news, "");
  }

  /**
   * Points out an ask, or shows how it was settled.
   * @param {string} id
   */
  async reveal(id) {
    try {
      if (!this.#deck.cardOf(id)) {
        const ask = await call("ask/get", { ask: id });
        // A notification can be ahead of the list.
        const listed = store.asks.some((each) => each.id === id);
        if (ask.state === "open" && !listed) store.asks.push(ask);
        this.#deck.add(ask);
      }
    } catch (error) {
      return toast(reason(error));
    }
    this.update(true);
    hold(this.#deck.element); // the scrolling is not the person's own
    const wanted = this.#deck.cardOf(id);
    for (const card of this.#deck.cards.values()) {
      card.element.classList.toggle("wanted", card === wanted);
      if (card !== wanted) continue;
      card.element.focus({ preventScroll: true });
      card.element.scrollIntoView({ block: "start" });
    }
  }
}
