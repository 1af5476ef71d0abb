// A line under the header, while a plan's limit is near.

/** @import { PlanLimit } from "../net/records.js" */

import { store } from "../net/store.js";
import { h, say } from "../ui/dom.js";

const DAY = 20 * 3600; // within which the hour alone leaves no doubt
const WITHOUT_RESET = 3600; // as in core/display/usage.py

export const limitLine = h("p", { id: "limit", hidden: true });
let timer = 0;

/** @param {PlanLimit} limit @returns {number} seconds */
function left(limit) {
  return (limit.resets_at ?? limit.reported_at + WITHOUT_RESET) - Date.now() / 1000;
}

/** @param {PlanLimit} limit */
function words(limit) {
  const owner = [limit.host, limit.agent].filter(Boolean).join("/");
  const used = `${owner} ${limit.window} limit ${Math.floor(limit.used_percent)}%`;
  if (!limit.resets_at) return used;
  const weekday = left(limit) < DAY ? undefined : "short";
  const at = new Date(limit.resets_at * 1000);
  return `${used}, resets ${at.toLocaleString([], { weekday, hour: "numeric", minute: "2-digit" })}`;
}

/** @param {() => void} redraw for when it resets, of which no event tells */
export function drawLimit(redraw) {
  const limit = store.limits.find((each) => left(each) > 0);
  limitLine.hidden = !limit;
  say(limitLine, limit ? words(limit) : "");
  clearTimeout(timer);
  if (limit) timer = setTimeout(redraw, Math.min(left(limit), DAY) * 1000);
}
