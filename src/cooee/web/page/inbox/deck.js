// A list of cards that keeps still: a new one goes to the end, and a settled one folds and leaves
// only when that moves no open card on the screen.

/** @import { Ask } from "../net/records.js" */

import { arrange, h } from "../ui/dom.js";
import { isIn, scrollerOf } from "./anchor.js";
import { Card } from "./card.js";
import { GroupCard } from "./group_card.js";
import { causeOf } from "./groups.js";

/** @typedef {Card | GroupCard} AnyCard */

const FOLD_STAYS = 20_000; // long enough to be read; it then goes at the next update

/** @param {AnyCard} card @param {string} id */
function shows(card, id) {
  return card instanceof GroupCard ? card.has(id) : card.ask.id === id;
}

export class Deck {
  element = h("div", "deck");
  /** By the id of the ask that each began with. @type {Map<string, AnyCard>} */
  cards = new Map();
  /** @type {WeakMap<AnyCard, number>} */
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

  /** Those for one ask each, as all in a pane are. */
  get singles() {
    return [...this.cards.values()].filter((card) => card instanceof Card);
  }

  get open() {
    return [...this.cards.values()].filter((card) => !card.isFolded).map((card) => card.element);
  }

  /** @param {Ask[]} asks the open ones */
  update(asks) {
    const listed = new Map(asks.map((ask) => [ask.id, ask]));
    const pinned = this.#pinned();
    for (const ask of asks) this.add(ask);
    for (const [id, card] of this.cards) {
      if (card instanceof GroupCard) card.update(listed);
      else card.update(listed.get(id));
    }
    for (const [id, card] of this.cards) {
      if (!card.isFolded || asks.some((ask) => shows(card, ask.id))) this.#foldedAt.delete(card);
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
    /** @param {AnyCard} card */
    return (card) =>
      inSight.includes(card) &&
      inSight.slice(inSight.indexOf(card) + 1).some((below) => !below.isFolded);
  }

  /** @param {(card: AnyCard) => boolean} pinned */
  #shrink(pinned) {
    for (const card of this.cards.values()) {
      if (card.isFolded && card.keepsHeight && !pinned(card)) card.shrink();
    }
  }

  /** @param {string} id of an ask */
  cardOf(id) {
    return this.cards.get(id) ?? [...this.cards.values()].find((card) => shows(card, id));
  }

  /**
   * The open card that has its cause, and that card's key. One that is being answered stays as it is.
   * @param {Ask} ask
   */
  #fellow(ask) {
    const cause = !this.#inPane && causeOf(ask);
    if (!cause) return undefined;
    return [...this.cards].find(([, card]) => {
      if (card.isFolded) return false;
      return card instanceof GroupCard
        ? card.cause === cause
        : causeOf(card.ask) === cause && !card.isInUse;
    });
  }

  /** @param {Ask} ask */
  add(ask) {
    if (this.cardOf(ask.id)) return;
    /** @param {() => void} change */
    const around = (change) =>
      this.#around(() => {
        const pinned = this.#pinned();
        change();
        this.#shrink(pinned);
      });
    const [key, fellow] = this.#fellow(ask) ?? [ask.id];
    if (!fellow) {
      this.cards.set(key, new Card(ask, this.#inPane, around));
      return;
    }
    const group = fellow instanceof GroupCard ? fellow : new GroupCard(fellow.ask, around);
    group.add(ask);
    this.cards.set(key, group);
  }

  /**
   * Drops the folds and restores the daemon's order, for when nobody is looking.
   * @param {Ask[]} asks
   */
  tidy(asks) {
    for (const [id, card] of this.cards) if (card.isFolded) this.cards.delete(id);
    const order = asks.map((ask) => ask.id);
    /** @param {[string, AnyCard]} entry */
    const place = ([, card]) => order.indexOf(card.ask.id);
    this.cards = new Map([...this.cards].sort((a, b) => place(a) - place(b)));
    this.update(asks);
  }

  close() {
    this.cards.clear();
  }

  /** @param {AnyCard} card */
  #hasStayed(card) {
    if (card.isNoteworthy) return false;
    if (this.#inPane && card.ask.kind === "next_step") return true; // its turn shows the fold
    const foldedAt = this.#foldedAt.get(card) ?? Date.now();
    this.#foldedAt.set(card, foldedAt);
    return Date.now() - foldedAt > FOLD_STAYS;
  }
}
