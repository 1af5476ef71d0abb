// Where the page is: the inbox, "#ask=ID" in it, or "#session=ID" with a tab.

export function route() {
  const given = new URLSearchParams(location.hash.slice(1));
  return { ask: given.get("ask"), session: given.get("session"), tab: given.get("tab") };
}

/** @param {string} session @param {string} [tab] */
export function sessionUrl(session, tab) {
  return `#${new URLSearchParams({ session, ...(tab && { tab }) })}`;
}

/** Changes the address with no event, and no entry in the history. */
export function replaceHash(hash = "") {
  history.replaceState(history.state, "", location.pathname + hash);
}

let cameFromInbox = false;
addEventListener("hashchange", ({ oldURL }) => {
  cameFromInbox = !new URL(oldURL).hash;
});

/** So that the phone's own back gesture does not then return to the session. */
export function toInbox() {
  if (cameFromInbox) history.back();
  else location.replace("#");
}
