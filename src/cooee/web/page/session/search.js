// The sessions whose prompts or answers have the filter's words.

/** @import { FoundRows } from "../net/records.js" */

import { call, gathered } from "../net/api.js";
import { onEvent, showFound, store } from "../net/store.js";
import { route } from "../ui/route.js";
import { reason } from "../ui/text.js";

const REST = 150; // ms between searches, so that typing or a busy fleet sends few

/** The session that is open, if a search has led to it. */
function openFound() {
  return store.found.find(({ key }) => key === route().session)?.key;
}

export class Search {
  /** The line of each session's newest hit. @type {Map<string, string>} */
  snippets = new Map();
  /** What keeps the result from being whole. */
  remark = "";
  #words = "";
  #answered = "";

  constructor() {
    onEvent.add((event) => {
      if ((this.#words || openFound()) && (!event || event.seq)) this.#fetch();
    });
  }

  get isPending() {
    return this.#words !== this.#answered;
  }

  /** The last hits stay until the next come, so that the list does not flicker.
   * @param {string} words */
  set(words) {
    this.#words = words;
    if (words || openFound()) this.#fetch();
    else this.#take("", { found: [], indexing: false, warnings: [] });
  }

  #fetch = gathered(async () => {
    const words = this.#words;
    const open = openFound();
    /** @type {FoundRows} */
    const result = await call("view/search", { words, open }).catch((error) => ({
      found: store.found.filter(({ key }) => key === open).map((row) => ({ row, snippet: "" })),
      indexing: false,
      warnings: [reason(error)],
    }));
    const isCurrent = words === this.#words && open === openFound();
    if (isCurrent) this.#take(words, result);
    if (result.indexing || !isCurrent) this.#fetch();
  }, REST);

  /** @param {string} words @param {FoundRows} result */
  #take(words, { found, indexing, warnings }) {
    this.#answered = words;
    this.snippets = new Map(found.map(({ row, snippet }) => [row.key, snippet]));
    this.remark = indexing ? "Still indexing earlier turns…" : warnings.join("\n");
    showFound(found.map(({ row }) => row));
  }
}
