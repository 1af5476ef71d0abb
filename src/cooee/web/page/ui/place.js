// The reader's place in a box that scrolls. At the end, it follows what is added; anywhere else,
// what is being read stays where it is on the screen. Safari may lack the browser's own scroll
// anchoring, so that is turned off and every browser does the same.

import { h } from "./dom.js";
import { icon } from "./icons.js";

const AT_END = 8; // pixels

/**
 * What lies at `edge`, innermost first. A button is passed over, since one that shows earlier
 * content stays above all that it adds.
 * @param {Element} parent @param {number} edge @returns {Element[]}
 */
function lyingAt(parent, edge) {
  for (const child of parent.children) {
    const { bottom, height } = child.getBoundingClientRect();
    if (height && bottom > edge && !child.matches("button, .latest")) {
      return [...lyingAt(child, edge), child];
    }
  }
  return [];
}

export class Place {
  following = true;
  /** More follows than is drawn, so the end of the box is not the latest. */
  isBehind = false;
  #jump = h(
    "button",
    { type: "button", class: "round harmless", "aria-label": "Jump to latest", hidden: true },
    icon("down"),
  );
  /** Goes last in the box. */
  latest = h("div", "latest", this.#jump);
  /** @type {{element: Element, top: number}[]} */
  #anchors = [];
  #top = 0;
  #size = "";
  #box;

  /** @param {HTMLElement} box @param {Element} content @param {() => unknown} [jumped] */
  constructor(box, content, jumped) {
    this.#box = box;
    box.style.overflowAnchor = "none";
    box.addEventListener("scroll", () => this.#notice(), { passive: true });
    // What the person unfolds is read from its top.
    box.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("summary")) this.stay();
    });
    const observer = new ResizeObserver(() => this.keep(() => {}));
    for (const each of [box, content]) observer.observe(each);
    this.#jump.addEventListener("click", () => {
      box.focus({ preventScroll: true }); // the button is about to go
      this.follow();
      jumped?.();
    });
  }

  /** @param {() => void} change */
  keep(change) {
    this.#notice();
    change();
    this.#restore();
  }

  follow() {
    this.following = true;
    this.#restore();
  }

  /** Holds the next change still, even at the end. */
  stay() {
    this.#notice();
    this.following = false;
  }

  get #sizeNow() {
    return `${this.#box.clientWidth} ${this.#box.clientHeight}`;
  }

  get #isAtEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.#box;
    return !this.isBehind && scrollHeight - scrollTop - clientHeight < AT_END;
  }

  /** Takes a scroll for the person's, unless the box was hidden or resized, which also moves it. */
  #notice() {
    if (this.#size !== this.#sizeNow || this.#top === this.#box.scrollTop) return;
    this.following = this.#isAtEnd;
    this.#note();
  }

  #note() {
    const edge = this.#box.getBoundingClientRect().top;
    this.#anchors = lyingAt(this.#box, edge).map((element) => {
      return { element, top: element.getBoundingClientRect().top - edge };
    });
    this.#top = this.#box.scrollTop;
    this.#jump.hidden = this.following;
  }

  #restore() {
    const box = this.#box;
    this.#size = box.clientHeight ? this.#sizeNow : "";
    if (!this.#size) return;
    const anchor = this.#anchors.find(({ element }) => element.getClientRects().length);
    let wanted = this.following ? box.scrollHeight - box.clientHeight : this.#top;
    if (anchor && !this.following) {
      const top = anchor.element.getBoundingClientRect().top - box.getBoundingClientRect().top;
      wanted = box.scrollTop + top - anchor.top;
    }
    // Setting it stops a flick on iOS, even to the same value.
    if (Math.abs(wanted - box.scrollTop) >= 1) box.scrollTop = wanted;
    this.following ||= this.#isAtEnd;
    this.#note();
  }
}
