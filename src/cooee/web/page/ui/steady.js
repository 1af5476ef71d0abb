// Making sure that a tap lands on the ask that it was meant for. Buttons that have just appeared,
// or that anything but scrolling has just moved, take no tap.

import { toast } from "./notices.js";

const REACTION = 700; // a person takes about this long to notice that the screen has changed

/** @type {Set<Steady>} */
const watched = new Set();
let due = false;

new MutationObserver(() => {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    for (const each of watched) each.look();
  });
}).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "class"] });

/**
 * From the top of the page as if nothing were scrolled, or -1 out of sight.
 * @param {HTMLElement} element
 */
function place(element) {
  let top = element.offsetParent ? 0 : -1;
  /** @type {Element | null} */
  let at = element;
  for (; at instanceof HTMLElement; at = at.offsetParent) top += at.offsetTop;
  return top;
}

export class Steady {
  #top = -1;
  #timer = 0;
  #buttons;

  /** @param {HTMLElement} buttons */
  constructor(buttons) {
    this.#buttons = buttons;
    watched.add(this);
    this.hold();
  }

  look() {
    const top = place(this.#buttons);
    if (Math.abs(top - this.#top) > 2) this.hold();
    this.#top = top;
  }

  hold() {
    this.#buttons.setAttribute("aria-disabled", "true");
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#buttons.removeAttribute("aria-disabled"), REACTION);
  }

  /** Each refusal starts the wait again, so a key that is held down never gets through. */
  allows() {
    this.look();
    if (!this.#buttons.hasAttribute("aria-disabled")) return true;
    this.hold();
    toast("That ask has only just come into place. Look, then try again.");
    return false;
  }

  close() {
    watched.delete(this);
    clearTimeout(this.#timer);
  }
}
