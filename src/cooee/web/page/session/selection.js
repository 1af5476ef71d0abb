// Choosing several rows, to remove or discard them together.

/** @import { Row } from "../net/records.js" */

import { button, h, say } from "../ui/dom.js";
import { discard, remove } from "./removing.js";

export class Selection {
  isOn = false;
  /** @type {Set<string>} */
  #keys = new Set();
  /** @type {Row[]} */
  #rows = [];
  #changed;
  #count = h("span", { role: "status" });
  #merged = button("harmless", () => this.#set(true, this.#mergedKeys()), "Merged");
  #remove = button(
    "danger harmless",
    () => remove(this.#sessions(), () => this.#set(false)),
    "Remove…",
  );
  #discard = button(
    "danger harmless",
    () => discard(this.#sessions(), () => this.#set(false)),
    "Discard…",
  );
  begin = button("harmless select", () => this.#set(true), "Select sessions");
  bar = h(
    "div",
    { class: "selection", role: "group", "aria-label": "Selection" },
    this.#count,
    this.#merged,
    button("harmless", () => this.#set(false), "Cancel"),
    h("div", "pair", this.#discard, this.#remove),
  );

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
  }

  /** @param {boolean} isOn @param {string[]} keys */
  #set(isOn, keys = []) {
    this.isOn = isOn;
    this.#keys = new Set(keys);
    this.#changed();
  }

  #mergedKeys() {
    const merged = this.#rows.filter((row) => row.session?.worktree?.status === "merged");
    return merged.filter((row) => row.section === "done").map((row) => row.key);
  }

  #sessions() {
    return this.#rows.flatMap((row) => (this.has(row.key) && row.session) || []);
  }

  /** @param {string} key */
  has(key) {
    return this.#keys.has(key);
  }

  /** @param {string} key */
  toggle(key) {
    if (!this.#keys.delete(key)) this.#keys.add(key);
    this.#changed();
  }

  /** Only rows in sight count, so nothing that a filter hides is removed.
   * @param {Row[]} rows @param {boolean} isOffered */
  update(rows, isOffered) {
    this.#rows = rows;
    const chosen = this.#sessions();
    this.begin.hidden = this.isOn || !isOffered;
    this.bar.hidden = !this.isOn;
    say(this.#count, `${chosen.length} selected`);
    this.#merged.hidden = !this.#mergedKeys().length;
    this.#remove.disabled = !chosen.length;
    this.#discard.disabled = !chosen.some((each) => each.worktree);
  }
}
