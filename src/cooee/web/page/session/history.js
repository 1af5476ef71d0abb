// The turns that a pane has fetched. It only grows, so none is taken from under the reader, and a
// change fetches only the latest few.

/** @import { Turn } from "../net/records.js" */

import { call } from "../net/api.js";

const PAGE = 12; // turns
const LATEST = 4;

/** @param {Turn} turn */
export function keyOf(turn) {
  return `${turn.started_at} ${turn.prompt.slice(0, 100)}`;
}

export class History {
  /** @type {Turn[]} */
  turns = [];
  hasEarlier = false;
  #wanted = PAGE;
  #session;

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
  }

  /** The next fetch goes a page further back. */
  wantEarlier() {
    this.#wanted = this.turns.length + PAGE;
  }

  async fetch() {
    const wanted = this.#wanted;
    const keys = this.turns.map(keyOf);
    // Until it reaches a turn that is already here, so that a night's turns leave no gap.
    for (let last = Math.max(wanted, LATEST); ; last *= 3) {
      /** @type {Turn[]} */
      const [before, ...turns] = await call("session/log", {
        session: this.#session,
        last: last + 1,
      });
      if (!before || turns.length < last) {
        this.turns = before ? [before, ...turns] : [];
        this.hasEarlier = false;
        break;
      }
      const fetched = turns.map(keyOf);
      const at = keys.indexOf(keyOf(before));
      if (at >= 0) this.turns = [...this.turns.slice(0, at), before, ...turns];
      else if (!keys.length || keys.some((key) => fetched.includes(key))) this.turns = turns;
      else continue;
      this.hasEarlier ||= at < 0;
      break;
    }
    if (this.#wanted === wanted) this.#wanted = 0;
  }
}
