// What the daemon last said. Events only tell the page to ask again, so it decides nothing itself.

/** @import { Ask, OwnDevice, Row, Session } from "./records.js" */
/** @import { WireEvent } from "./wire.js" */

import { call, gathered } from "./api.js";
import { Link } from "./link.js";

const TICK = 30_000; // ages are shown in minutes

export const store = {
  /** @type {OwnDevice | null} */
  device: null,
  /** @type {Row[]} */
  rows: [],
  /** @type {Ask[]} */
  asks: [],
  loaded: false,
  offline: false,
};

/** @type {Set<() => void>} */
export const onChange = new Set();
/**
 * Null stands for events that may have been missed.
 * @type {Set<(event: WireEvent | null) => void>}
 */
export const onEvent = new Set();

function changed() {
  for (const listener of onChange) listener();
}

/** @param {WireEvent | null} event */
function happened(event) {
  if (!event || event.seq) refresh();
  for (const listener of onEvent) listener(event);
}

const link = new Link({
  // Unlike a refused WebSocket, this tells a revoked device from a lost network.
  async prepare() {
    store.device = await call("device/get");
  },
  up: () => happened(null),
  down() {
    store.offline = true;
    changed();
  },
  event: (event) => happened(event.event === "gap" ? null : event),
});

export const refresh = gathered(async () => {
  try {
    [store.rows, store.asks] = await Promise.all([call("view/rows"), call("ask/list")]);
  } catch {
    return link.drop();
  }
  link.trust();
  store.loaded = true;
  store.offline = !link.isUp;
  changed();
});

export function connect() {
  let ticker = 0;
  const look = () => {
    link.check();
    changed();
  };
  const follow = () => {
    clearInterval(ticker);
    if (document.hidden) return;
    ticker = setInterval(look, TICK);
    if (store.loaded) refresh(); // it takes seconds to tell that the socket died in sleep
    look();
  };
  document.addEventListener("visibilitychange", follow);
  addEventListener("online", look);
  addEventListener("offline", () => link.drop());
  link.check();
  follow();
}

export function mayWrite() {
  return store.device?.view_only === false;
}

/** @param {string | null} session */
export function rowOf(session) {
  return store.rows.find((row) => row.session?.id === session);
}

export function waiting() {
  return store.rows.filter((row) => row.group === "needs_input").length;
}

/** @param {WireEvent} event @param {Session} session */
export function isAbout(event, session) {
  return event.terminal === session.terminal && (event.host ?? null) === (session.host ?? null);
}
