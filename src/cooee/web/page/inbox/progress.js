// How far the person has got with an answer. The inbox and a session's pane share it, and it is
// kept on the device, so that neither Back nor a reload loses a tick or a word.

/** @import { Ask } from "../net/records.js" */

import { draftOf, dropDraft, keepDraft } from "../device/drafts.js";

/**
 * One question's part. `given` is what it was last left with.
 * @typedef {{ticked: string[], text: string, writing: boolean, given: string[]}} Step
 * @typedef {{at: number, steps: Step[]}} Progress
 */

/** @type {Map<string, Progress>} */
const known = new Map();

/** @param {Ask} ask @returns {Progress} */
export function progressOf({ id, questions }) {
  let found = known.get(id) ?? draftOf(`ask.${id}`).progress;
  if (found?.steps?.length !== questions.length) {
    const steps = questions.map(() => ({ ticked: [], text: "", writing: false, given: [] }));
    found = { at: 0, steps };
  }
  known.set(id, found);
  return found;
}

/** @param {Ask} ask */
export function keepProgress(ask) {
  keepDraft(`ask.${ask.id}`, { progress: progressOf(ask) });
}

/** @param {Ask} ask */
export function dropProgress({ id }) {
  known.delete(id);
  dropDraft(`ask.${id}`);
}
