// Nesting sessions under their parents. core/display/families.py has the same rules.

/** @import { Row } from "../net/records.js" */

const DEEPEST = 10; // which also ends a circle that a host has sent

/** From its topmost ancestor among `rows` down to itself.
 * @param {Row} row @param {Map<string, Row>} rows */
function lineOf(row, rows) {
  const line = [row.key];
  let above = rows.get(row.session?.parent ?? "");
  for (; above && line.length <= DEEPEST; above = rows.get(above.session?.parent ?? "")) {
    line.unshift(above.key);
  }
  return line;
}

/** @param {Row[]} rows */
const byKey = (rows) => new Map(rows.map((row) => [row.key, row]));

/**
 * The section of each. A family stays together under Working while any of it works, but a row that
 * needs the person or is pinned keeps its own.
 * @param {Row[]} rows @returns {(row: Row) => string}
 */
export function sections(rows) {
  const calm = byKey(
    rows.filter((it) => ["working", "done"].includes(it.section) && !it.session?.pinned),
  );
  const working = [...calm.values()].filter((row) => row.section === "working");
  const busy = new Set(working.map((row) => lineOf(row, calm)[0]));
  return (row) => {
    if (row.session?.pinned) return "pinned";
    return calm.has(row.key) && busy.has(lineOf(row, calm)[0]) ? "working" : row.section;
  };
}

/**
 * Each child below its parent. A family stands where its most urgent member did.
 * @param {Row[]} rows in order of urgency
 */
export function nested(rows) {
  const known = byKey(rows);
  /** @type {Map<string, number>} */
  const places = new Map();
  const placed = rows.map((row) => {
    const line = lineOf(row, known);
    for (const key of line) if (!places.has(key)) places.set(key, places.size);
    const order = line.map((key) => String(places.get(key)).padStart(6, "0")).join("");
    return { row, depth: line.length - 1, order };
  });
  return placed.sort((a, b) => Number(a.order > b.order) - Number(a.order < b.order));
}
