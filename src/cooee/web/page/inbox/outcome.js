// The words for what became of an ask, and of this device's answer to it.

/** @import { Ask } from "../net/records.js" */

import { oneLine } from "../ui/text.js";

/** @type {Record<string, string>} */
const PLACES = {
  web: "",
  push: " from a notification",
  ntfy: " from a notification",
  terminal: " at the terminal",
  view: " in the agent view",
  cli: " from the command line",
  prompt: " by a prompt",
  rule: " by your rule",
};
/** @type {Record<string, string>} */
const WITHDRAWALS = { dismissed: "Dismissed", closed: "Settled at the terminal" };

/**
 * What this page has sent, and the daemon's reply, if one came.
 * @typedef {{words: string, reply: "taken" | "late" | null}} Attempt
 */

/**
 * An attempt that has had no reply may have won all the same.
 * @param {Ask} ask @param {Attempt | null} attempt
 */
export function hasLost({ state, answer, answered_by, withdrawal }, attempt) {
  if (!attempt || state === "open") return false;
  if (attempt.words === "") return withdrawal !== "dismissed" && attempt.reply !== "taken";
  if (attempt.reply === "late" || answered_by !== "web") return true;
  return attempt.reply === null && oneLine(answer ?? "") !== oneLine(attempt.words);
}

/** @param {Ask} ask @param {boolean} elsewhere whether it is known not to be this page's */
function winner({ answered_by, answered_on }, elsewhere) {
  if (answered_by !== "web")
    return answered_by ? (PLACES[answered_by] ?? ` by ${answered_by}`) : "";
  if (!elsewhere) return "";
  return ` on another device${answered_on ? ` (${oneLine(answered_on)})` : ""}`;
}

/**
 * "Answered" is said only on the agent's evidence.
 * @param {Ask} ask @param {boolean} elsewhere @returns {[string, string]} a glyph, and words
 */
export function outcome(ask, elsewhere) {
  const { state, answer, withdrawal } = ask;
  const [by, what] = [winner(ask, elsewhere), answer ? `: ${oneLine(answer)}` : ""];
  if (state === "answered") return ["done", `Answered${by}${what}`];
  if (state === "unconfirmed") {
    return ["unknown", `Sent${by}, but the agent has not confirmed it${what}`];
  }
  if (state === "delivering") return ["idle", `Queued for the agent${by}${what}`];
  if (state === "open") return ["idle", "No longer waiting"];
  return ["idle", WITHDRAWALS[withdrawal] ?? "Withdrawn"];
}

/** @param {Attempt} attempt */
export function tooLate({ words }) {
  return words ? `Too late for “${oneLine(words)}”.` : "Too late to dismiss it.";
}
