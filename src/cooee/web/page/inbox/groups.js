// Open asks that have the same cause are one card. core/asks/groups.py has the same rules.

/** @import { Ask } from "../net/records.js" */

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

/** @param {Ask[]} members @param {string[]} labels */
function hintOf(members, labels) {
  const hints = members.map(
    (ask, at) => ask.questions[0]?.hints[ask.options.indexOf(labels[at] ?? "")],
  );
  return [...new Set(hints)].filter(Boolean).join(" or ");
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
    // How long a lasting permission lasts differs by agent, so each one's words are shown.
    const differs = others.length > 0 && effect === "allow_lasting";
    const hint = differs ? [first, ...others].join(" / ") : hintOf(members, labels);
    return { label: others.length ? usual : first, hint, labels };
  });
}
