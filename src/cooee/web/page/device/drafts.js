// What has been typed and not sent, kept on the device so that it outlives a reload.

const PREFIX = "cooee.draft.";
const KEPT_FOR = 30 * 86_400_000; // since the last key; its session may have been removed meanwhile

/** Those that the browser had no room for. They last until a reload. @type {Map<string, object>} */
const unstored = new Map();

/** @param {string} name @returns {any} an empty object if there is none */
export function draftOf(name) {
  try {
    return unstored.get(name) ?? JSON.parse(localStorage.getItem(PREFIX + name) ?? "") ?? {};
  } catch {
    return {};
  }
}

/** @param {string} name @param {object} draft @returns {boolean} whether it outlives a reload */
export function keepDraft(name, draft) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify({ ...draft, at: Date.now() }));
    unstored.delete(name);
    return true;
  } catch {
    dropDraft(name); // or a reload would bring back words that have since been sent
    unstored.set(name, draft);
    return false;
  }
}

/** @param {string} name */
export function dropDraft(name) {
  unstored.delete(name);
  localStorage.removeItem(PREFIX + name);
}

function names() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return keys.map((key) => key.slice(PREFIX.length));
}

export function dropAllDrafts() {
  names().forEach(dropDraft);
}

/** @param {(name: string) => void} listener */
export function onDraftInAnotherTab(listener) {
  addEventListener("storage", ({ key }) => {
    if (key?.startsWith(PREFIX)) listener(key.slice(PREFIX.length));
  });
}

for (const name of names()) if (!(Date.now() - draftOf(name).at < KEPT_FOR)) dropDraft(name);
