// Open asks that have the same cause are one card. core/asks/groups.py has the same rules.

/** @import { Ask } from "../net/records.js" */

import { oneLine } from "../ui/text.js";

/** @typedef {{label: string, hint: string, labels: string[]}} Choice with each member's own label */

const EFFECTS = { allow_once: "Allow once", allow_lasting: "Allow from now on", deny: "Deny" };

/**
 * Null if it stands alone. What is not shown whole is not approved along with another.
 * @param {Ask} ask
 */
export function causeOf({ cause, state, kind, shortened, questions }) {
  const isSimple = questions.length === 1 && kind !== "screen";
  return state === "open" && isSimple && (kind === "failure" || !shortened) ? cause : null;
}

/** @param {Ask} ask */
export function needsLogin({ kind, cause }) {
  return kind === "failure" && /(^|\/)login:/.test(cause ?? "");
}

/** @param {Ask} ask @param {string} effect */
export function optionFor({ options, effects }, effect) {
  return options.find((_, at) => effects[at] === effect);
}

/** @param {Ask} ask */
export const who = (ask) => oneLine(ask.session_name ?? "a script");

/**
 * Who asks, and what, for each question that is not the first member's. It may give a reason or a
 * warning, so whatever answers them all has to show it.
 * @param {Ask[]} members
 */
export function otherWords(members) {
  return [...new Set(members.map((ask) => ask.question))].slice(1).map((question) => {
    const askers = members.filter((ask) => ask.question === question);
    return { names: askers.map(who).join(", "), question };
  });
}

/** @param {Ask[]} members @param {string[]} labels @param {boolean} withLabels */
function hintOf(members, labels, withLabels = false) {
  const hints = members.map((ask, at) => {
    const hint = ask.questions[0]?.hints[ask.options.indexOf(labels[at] ?? "")];
    return withLabels ? [labels[at], hint].filter(Boolean).join(": ") : hint;
  });
  return [...new Set(hints)].filter(Boolean).join(withLabels ? " / " : " or ");
}

/** @param {Ask[]} members @returns {Choice[]} */
export function choices(members) {
  const hasEffects = members.some((ask) => Object.keys(EFFECTS).some((it) => optionFor(ask, it)));
  if (members.length === 1 || !hasEffects) {
    return (members[0]?.options ?? [])
      .filter((label) => members.every((ask) => ask.options.includes(label)))
      .map((label) => {
        const labels = members.map(() => label);
        return { label, hint: hintOf(members, labels), labels };
      });
  }
  return Object.entries(EFFECTS).flatMap(([effect, usual]) => {
    const labels = members.flatMap((ask) => optionFor(ask, effect) ?? []);
    if (labels.length < members.length) return [];
    const [first = "", ...others] = new Set(labels);
    // What a lasting permission grants differs by agent, so each one's words are shown.
    const hint = hintOf(members, labels, others.length > 0 && effect === "allow_lasting");
    return { label: others.length ? usual : first, hint, labels };
  });
}
