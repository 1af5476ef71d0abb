// A list of cards that keeps still: a new one goes to the end, and a settled one folds in place.

/** @import { Ask } from "../net/records.js" */

import { arrange, h } from "../ui/dom.js";
import { Card } from "./card.js";

const FOLD_STAYS = 20_000; // long enough to be read; it then goes at the next update

export class Deck {
  element = h("div", "deck");
  /** @type {Map<string, Card>} */
  cards = new Map();
  /** @type {WeakMap<Card, number>} */
  #foldedAt = new WeakMap();
  #inPane;

  /** @param {boolean} inPane */
  constructor(inPane) {
    this.#inPane = inPane;
  }

  /** @param {Ask[]} asks the open ones */
  update(asks) {
    const listed = new Map(asks.map((ask) => [ask.id, ask]));
    for (const ask of asks) this.add(ask);
    for (const [id, card] of this.cards) {
      card.update(listed.get(id));
      if (listed.has(id)) this.#foldedAt.delete(card);
      else if (this.#hasStayed(card)) this.#remove(card);
    }
    const elements = [...this.cards.values()].map((card) => card.element);
    arrange(this.element, elements);
  }

  /** @param {Ask} ask */
  add(ask) {
    if (!this.cards.has(ask.id)) this.cards.set(ask.id, new Card(ask, this.#inPane));
  }

  /**
   * Drops the folds and restores the daemon's order, for when nobody is looking.
   * @param {Ask[]} asks
   */
  tidy(asks) {
    for (const card of this.cards.values()) if (card.isFolded) this.#remove(card);
    const order = asks.map((ask) => ask.id);
    this.cards = new Map([...this.cards].sort(([a], [b]) => order.indexOf(a) - order.indexOf(b)));
    this.update(asks);
  }

  close() {
    for (const card of this.cards.values()) this.#remove(card);
  }

  /** @param {Card} card */
  #hasStayed(card) {
    if (this.#inPane && card.ask.kind === "next_step") return true; // its turn shows the fold
    const foldedAt = this.#foldedAt.get(card) ?? Date.now();
    this.#foldedAt.set(card, foldedAt);
    return card.ask.state !== "unconfirmed" && Date.now() - foldedAt > FOLD_STAYS;
  }

  /** @param {Card} card */
  #remove(card) {
    card.close();
    this.cards.delete(card.ask.id);
  }
}
