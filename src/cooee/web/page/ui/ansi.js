// A screen's text, with its SGR sequences turned into styles and any other sequence dropped.

import { h } from "./dom.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it is for
const SEQUENCE = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;

/** @type {Record<number, string>} */
const FACES = { 1: "bold", 2: "faint", 3: "italic", 4: "underline", 7: "inverse", 9: "struck" };

/** @param {number} index one of a terminal's 256 */
function palette(index) {
  if (index < 16) return `var(--ansi-${index % 8})`;
  if (index >= 232) return `rgb(${Array(3).fill(8 + 10 * (index - 232))})`;
  const levels = [36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6);
  return `rgb(${levels.map((level) => level && 55 + 40 * level)})`;
}

/**
 * Takes what follows a 38, 48 or 58 from `codes`.
 * @param {number[]} codes
 */
function extended(codes) {
  return codes.shift() === 5 ? palette(codes.shift() ?? 0) : `rgb(${codes.splice(0, 3)})`;
}

class Pen {
  faces = new Set();
  fore = "";
  back = "";

  /** @param {string} parameters */
  apply(parameters) {
    const codes = parameters.split(";").map((each) => Number.parseInt(each, 10) || 0);
    for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
      if (code === 0) Object.assign(this, new Pen());
      else if (FACES[code]) this.faces.add(FACES[code]);
      else if (code > 21 && code < 30) this.faces.delete(FACES[code - 20]);
      else if (code === 38) this.fore = extended(codes);
      else if (code === 48) this.back = extended(codes);
      else if (code === 58) extended(codes);
      else if (code === 39) this.fore = "";
      else if (code === 49) this.back = "";
      else if (/^[39][0-7]$/.test(`${code}`)) this.fore = palette(code % 10);
      else if (/^(4|10)[0-7]$/.test(`${code}`)) this.back = palette(code % 10);
      if (code === 22) this.faces.delete("bold");
    }
  }

  /** @param {string} text */
  write(text) {
    const span = h("span", [...this.faces].join(" "), text);
    const inverse = this.faces.has("inverse");
    span.style.color = inverse ? this.back : this.fore;
    span.style.backgroundColor = inverse ? this.fore : this.back;
    return span;
  }
}

/**
 * One element for each line.
 * @param {string} text
 */
export function styledLines(text) {
  const pen = new Pen();
  return text.split(/\r?\n/).map((source) => {
    const line = h("div");
    let at = 0;
    for (const match of source.matchAll(SEQUENCE)) {
      if (match.index > at) line.append(pen.write(source.slice(at, match.index)));
      if (match[2] === "m") pen.apply(match[1] ?? "");
      at = match.index + match[0].length;
    }
    if (at < source.length) line.append(pen.write(source.slice(at)));
    return line;
  });
}
