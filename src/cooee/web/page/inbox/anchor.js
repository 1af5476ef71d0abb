// Keeping the cards that are on the screen where they are, while others come and go.

import { h } from "../ui/dom.js";

/** @param {Element} element */
export function scrollerOf(element) {
  /** @type {Element | null} */
  let box = element;
  while (box) {
    const { overflowY, display } = getComputedStyle(box);
    if (overflowY === "auto" && display !== "contents") break;
    box = box.parentElement;
  }
  return box;
}

/** @param {Element} element @param {DOMRect} view */
export function isIn(element, view) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > view.top && top < view.bottom;
}

export class Anchor {
  /** Goes below the cards. Without it, a list that got shorter at its end would slide down. */
  slack = h("div");
  #busy = false;
  #cards;

  /** @param {() => Element[]} cards those that have buttons */
  constructor(cards) {
    this.#cards = cards;
  }

  /**
   * Scrolls by as much as `change` moves the first card in sight. Not every browser does that.
   * @param {() => void} change
   */
  through(change) {
    const box = !this.#busy && scrollerOf(this.slack);
    if (!box) return change();
    const view = box.getBoundingClientRect();
    const inSight = this.#cards().filter((card) => isIn(card, view));
    const tops = new Map(inSight.map((card) => [card, card.getBoundingClientRect().top]));
    this.#busy = true;
    try {
      change();
    } finally {
      this.#busy = false;
    }
    const card = this.#cards().find((each) => tops.has(each));
    if (!card) return this.#setSlack(0);
    const moved = card.getBoundingClientRect().top - (tops.get(card) ?? 0);
    const wanted = box.scrollTop + moved;
    const spare = () => box.scrollHeight - box.clientHeight - wanted;
    if (wanted < 1) this.#setSlack(0);
    else if (this.slack.style.height || spare() <= -1) {
      // Measured with too much, since a list that is shorter than its box is stretched to fill it.
      const ample = wanted + box.clientHeight;
      this.#setSlack(ample);
      this.#setSlack(ample - spare());
    }
    // Setting it stops a fling, even to the value that it has.
    if (Math.abs(box.scrollTop - wanted) >= 0.5) box.scrollTop = Math.round(wanted);
  }

  /** @param {number} height */
  #setSlack(height) {
    this.slack.style.height = height > 0 ? `${Math.ceil(height)}px` : "";
  }
}
