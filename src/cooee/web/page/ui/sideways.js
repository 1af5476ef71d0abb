// A frame for what may be wider than the screen. A phone shows no scroll bar, so it marks each edge
// past which there is more.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @param {HTMLElement} content */
export function sideways(content) {
  const box = h("div", "", content);
  const left = h("span", { class: "more left", hidden: true }, icon("forward"));
  const right = h("span", { class: "more right", hidden: true }, icon("forward"));
  const mark = () => {
    left.hidden = box.scrollLeft < 1;
    right.hidden = box.scrollWidth - box.clientWidth - box.scrollLeft < 1;
    if (left.hidden && right.hidden) box.removeAttribute("tabindex");
    else box.tabIndex = 0; // for the arrow keys
  };
  left.addEventListener("click", () => box.scrollBy(-box.clientWidth / 2, 0));
  right.addEventListener("click", () => box.scrollBy(box.clientWidth / 2, 0));
  box.addEventListener("scroll", mark, { passive: true });
  new ResizeObserver(mark).observe(box);
  return h("div", "sideways", box, left, right);
}
