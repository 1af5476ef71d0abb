// A session that waits to continue a failed turn: when it goes on, and the two ways to end the wait.

/** @import { Row, Session } from "../net/records.js" */

import { mayWrite } from "../net/store.js";
import { button, h, redraw } from "../ui/dom.js";
import { act } from "./actions.js";

const DAY = 20 * 3600; // within which the hour alone leaves no doubt

/** In the reader's own time zone. @param {Session} session */
export function goesOnAt({ failure }) {
  if (!failure?.retry_at) return "";
  const isFar = failure.retry_at - Date.now() / 1000 >= DAY;
  const time = new Date(failure.retry_at * 1000).toLocaleString(undefined, {
    ...(isFar && { weekday: "short", month: "short", day: "numeric" }),
    hour: "numeric",
    minute: "2-digit",
  });
  return `goes on at ${time}`;
}

/** @param {HTMLElement} bar @param {Row} row @param {Session} session */
export function drawRetrying(bar, row, session) {
  const when = row.label === "retrying" && goesOnAt(session);
  bar.hidden = !when;
  const retry = () => act("session/retry", session, { via: "web" });
  const callOff = () => act("session/interrupt", session, { hold: true });
  redraw(bar, [when, row.summary, mayWrite()], () => [
    when && h("p", "", h("b", "", row.summary), `It ${when}.`),
    mayWrite() && button("", retry, "Retry now"),
    mayWrite() && button("", callOff, "Call off"),
  ]);
}
