// What comes in front of the page: a passing message, or a sheet.

/** @import { Child } from "./dom.js" */

import { byId, fill, h } from "./dom.js";
import { iconButton } from "./icons.js";

const SHOWN_FOR = 5000;
let timer = 0;

/** @param {string} text */
export function toast(text) {
  fill(byId("toast"), h("p", "", text));
  clearTimeout(timer);
  timer = setTimeout(() => fill(byId("toast")), SHOWN_FOR);
}

/**
 * A dialog, which on a phone rises from the bottom.
 * @param {string} title @param {Child[]} children
 */
export function sheet(title, ...children) {
  const close = iconButton("failed", "Close", () => dialog.close());
  const inside = h("div", "", h("header", "", h("h2", "", title), close), ...children);
  const dialog = h("dialog", { class: "sheet", "aria-label": title }, inside);
  // A click outside also comes when a selection is dragged out of the sheet.
  let pressedOutside = false;
  dialog.addEventListener("pointerdown", ({ target }) => {
    pressedOutside = target === dialog;
  });
  dialog.addEventListener("click", () => pressedOutside && dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string} label @param {string} hint @param {HTMLInputElement} input */
export function switchRow(label, hint, input) {
  input.type = "checkbox";
  input.setAttribute("role", "switch");
  return h("label", "switch", h("span", "", label, hint && h("small", "", hint)), input);
}
