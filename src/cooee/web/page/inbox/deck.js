// A list of cards that keeps still: a new one goes to the end, and a settled one folds and leaves
// only when that moves no open card on the screen.

/** @import { Ask } from "../net/records.js" */

import { arrange, h } from "../ui/dom.js";
import { isIn, scrollerOf } from "./anchor.js";
import { Card } from "./card.js";

const FOLD_STAYS = 20_000; // long enough to be read; it then goes at the next update

export class Deck {
  element = h("div", "deck");
  /** @type {Map<string, Card>} */
  cards = new Map();
  /** @type {WeakMap<Card, number>} */
  #foldedAt = new WeakMap();
  #inPane;
  #around;

  /**
   * @param {boolean} inPane
   * @param {(change: () => void) => void} [around] runs each change that a card makes by itself
   */
  constructor(inPane, around = (change) => change()) {
    this.#inPane = inPane;
    this.#around = around;
  }

  get open() {
    return [...this.cards.values()].filter((card) => !card.isFolded).map((card) => card.element);
  }

  /** @param {Ask[]} asks the open ones */
  update(asks) {
    const listed = new Map(asks.map((ask) => [ask.id, ask]));
    const pinned = this.#pinned();
    for (const ask of asks) this.add(ask);
    for (const [id, card] of this.cards) card.update(listed.get(id));
    for (const [id, card] of this.cards) {
      if (listed.has(id)) this.#foldedAt.delete(card);
      else if (this.#hasStayed(card) && !pinned(card)) this.cards.delete(id);
    }
    this.#shrink(pinned);
    const elements = [...this.cards.values()].map((card) => card.element);
    arrange(this.element, elements);
  }

  /** Tells whether a card is on the screen above an open one, by where they all are now. */
  #pinned() {
    const view = scrollerOf(this.element)?.getBoundingClientRect();
    const inSight = [...this.cards.values()].filter((card) => view && isIn(card.element, view));
    /** @param {Card} card */
    return (card) =>
      inSight.includes(card) &&
      inSight.slice(inSight.indexOf(card) + 1).some((below) => !below.isFolded);
  }

  /** @param {(card: Card) => boolean} pinned */
  #shrink(pinned) {
    for (const card of this.cards.values()) {
      if (card.isFolded && card.keepsHeight && !pinned(card)) card.shrink();
    }
  }

  /** @param {Ask} ask */
  add(ask) {
    if (this.cards.has(ask.id)) return;
    /** @param {() => void} change */
    const around = (change) =>
      this.#around(() => {
        const pinned = this.#pinned();
        change();
        this.#shrink(pinned);
      });
    this.cards.set(ask.id, new Card(ask, this.#inPane, around));
  }

  /**
   * Drops the folds and restores the daemon's order, for when nobody is looking.
   * @param {Ask[]} asks
   */
  tidy(asks) {
    for (const [id, card] of this.cards) if (card.isFolded) this.cards.delete(id);
    const order = asks.map((ask) => ask.id);
    this.cards = new Map([...this.cards].sort(([a], [b]) => order.indexOf(a) - order.indexOf(b)));
    this.update(asks);
  }

  close() {
    this.cards.clear();
  }

  /** @param {Card} card */
  #hasStayed(card) {
    if (card.isNoteworthy) return false;
    if (this.#inPane && card.ask.kind === "next_step") return true; // its turn shows the fold
    const foldedAt = this.#foldedAt.get(card) ?? Date.now();
    this.#foldedAt.set(card, foldedAt);
    return Date.now() - foldedAt > FOLD_STAYS;
  }
}
