// A session's live screen, and the keys for what only a terminal can do. It never resizes the PTY.

import { call, gathered, Unreachable, write } from "../net/api.js";
import { styledLines } from "../ui/ansi.js";
import { button, fill, h, redraw, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/notices.js";
import { Place } from "../ui/place.js";
import { reason } from "../ui/text.js";

const WHILE_CHANGING = 250; // the wire tells only of a burst's start and end
const KEYS = Object.entries({
  escape: "Esc",
  tab: "Tab",
  left: "Left",
  up: "Up",
  down: "Down",
  right: "Right",
  "ctrl-c": "Ctrl-C",
  enter: "Enter",
});
const ARROWS = ["left", "up", "down", "right"];

/**
 * Marks what would only waste room once lines are wrapped.
 * @param {HTMLElement[]} lines
 */
function marked(lines) {
  lines.forEach((line, at) => {
    const text = line.textContent.trim();
    if (!text && !lines[at - 1]?.textContent.trim()) line.className = "spare";
    else if (/[\u2500-\u259f]{20}/.test(text)) line.className = "rule";
  });
  return lines;
}

export class Screen {
  #lines = h("div", {
    class: "lines wrapped",
    role: "region",
    "aria-label": "Screen",
    tabindex: 0,
  });
  #wrap = button("wrap", () => this.#toggleWrap(), "Wrap");
  #error = h("p", { class: "error", role: "alert" });
  keys = h("div", { class: "keys", role: "group", "aria-label": "Keys" });
  element = h("div", "screen", this.#lines, this.#wrap, this.#error, this.keys);
  #place = new Place(this.#lines, this.#lines);
  #typing = Promise.resolve();
  #timer = 0;
  #session;

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
    this.#wrap.setAttribute("aria-pressed", "true");
    const keys = KEYS.map(([key, label]) => {
      const attributes = { type: "button", "aria-label": label, onclick: () => this.#press(key) };
      return h("button", attributes, ARROWS.includes(key) ? icon(key) : label);
    });
    fill(this.keys, ...keys);
  }

  fetch = gathered(async () => {
    clearTimeout(this.#timer);
    if (document.hidden || !this.element.offsetParent) return;
    try {
      const { text, changing } = await call("view/screen", { session: this.#session });
      say(this.#error, "");
      this.#place.keep(() => redraw(this.#lines, text, () => marked(styledLines(text))));
      if (changing) this.#timer = setTimeout(this.fetch, WHILE_CHANGING);
    } catch (error) {
      if (!(error instanceof Unreachable)) say(this.#error, reason(error));
    }
  });

  #toggleWrap() {
    this.#place.keep(() => {
      this.#wrap.setAttribute("aria-pressed", String(this.#lines.classList.toggle("wrapped")));
    });
  }

  /**
   * Keys go one at a time, and those behind one that failed are dropped.
   * @param {string} key
   */
  #press(key) {
    const typing = this.#typing.then(() => write("view/keys", { session: this.#session, key }));
    this.#typing = typing;
    typing.then(this.fetch, (error) => {
      if (this.#typing === typing) this.#typing = Promise.resolve();
      toast(reason(error));
    });
  }
}
