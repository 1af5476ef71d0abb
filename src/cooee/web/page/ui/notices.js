// What comes in front of the page: a passing message, or a sheet.

/** @import { Child } from "./dom.js" */

import { button, byId, fill, h } from "./dom.js";
import { iconButton } from "./icons.js";
import { trackSheets } from "./route.js";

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
  close.classList.add("harmless");
  const inside = h("div", "", h("header", "", h("h2", "", title), close), ...children);
  const dialog = h("dialog", { class: "sheet", "aria-label": title }, inside);
  // A click outside also comes when a selection is dragged out of the sheet.
  let pressedOutside = false;
  dialog.addEventListener("pointerdown", ({ target }) => {
    pressedOutside = target === dialog;
  });
  dialog.addEventListener("click", () => pressedOutside && dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    trackSheets();
  });
  document.body.append(dialog);
  dialog.showModal();
  trackSheets();
  return dialog;
}

/**
 * A sheet that says what an action would do, and does it if the person agrees.
 * @param {string} title @param {string[]} consequences @param {string} verb @param {string} kind
 * @param {() => unknown} agreed
 */
export function askFirst(title, consequences, verb, kind, agreed) {
  const agree = () => {
    dialog.close();
    agreed();
  };
  const cancel = button("harmless", () => dialog.close(), "Cancel");
  const buttons = h("div", "pair", cancel, button(kind, agree, verb));
  const dialog = sheet(title, ...consequences.map((each) => h("p", "", each)), buttons);
  return dialog;
}

/** @param {string} label @param {string} hint @param {HTMLInputElement} input */
export function switchRow(label, hint, input) {
  input.type = "checkbox";
  input.setAttribute("role", "switch");
  return h("label", "switch", h("span", "", label, hint && h("small", "", hint)), input);
}
