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

/** Going back takes a moment, so steps through the history wait for one another. */
let steps = Promise.resolve();
let isOwnStep = false;

async function back() {
  isOwnStep = true;
  await new Promise((resolve) => {
    addEventListener("popstate", resolve, { once: true });
    history.back();
  });
  isOwnStep = false;
}

/** An open sheet has an entry in the history, so that Back closes it and does nothing else. */
export function trackSheets() {
  steps = steps.then(async () => {
    const isOpen = () => document.querySelector("dialog[open]");
    if (!isOpen() && history.state?.sheet) await back();
    if (isOpen() && !history.state?.sheet) history.pushState({ sheet: true }, "");
  });
  return steps;
}

addEventListener("popstate", () => {
  if (isOwnStep) return;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  trackSheets();
});
trackSheets(); // after a reload, the entry is there and the sheet is not

/** So that the phone's own back gesture does not then return to the session. */
export function toInbox() {
  steps = trackSheets().then(() => {
    if (!route().session) return undefined; // a double tap
    return cameFromInbox ? back() : location.replace("#");
  });
  return steps;
}
