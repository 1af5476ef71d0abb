// Markdown, which the daemon parses. Only the tags named here become elements.

import { call } from "../net/api.js";
import { h } from "./dom.js";
import { sideways } from "./sideways.js";

/** @typedef {string | {tag: string, children?: Tree[], href?: string, start?: number}} Tree */

const AT_ONCE = 50; // the daemon takes no more than 200
const TAGS = /** @type {(keyof HTMLElementTagNameMap)[]} */ (
  "p ul ol li blockquote pre code em strong s br hr table thead tbody tr th td".split(" ")
);

/** @param {Tree[]} trees @param {HTMLElement} parent */
function build(trees, parent) {
  for (const tree of trees) {
    if (typeof tree === "string") {
      parent.append(...h("span", "", tree).childNodes);
      continue;
    }
    const built = build(tree.children ?? [], element(tree));
    parent.append(built.matches("table, pre") ? sideways(built) : built);
  }
  return parent;
}

/** @param {Exclude<Tree, string>} tree */
function element({ tag, href, start }) {
  if (tag === "a" && href && /^https?:\/\//i.test(href)) {
    return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" });
  }
  // An agent's headings rank below the page's own.
  if (/^h[1-6]$/.test(tag)) return h(tag < "h3" ? "h4" : "h5");
  return h(TAGS.find((each) => each === tag) ?? "span", { start: tag === "ol" && start });
}

/** @param {string} text */
export function plain(text) {
  return h("div", "prose plain", text);
}

/**
 * One element for each text. What cannot be parsed now is shown as it is.
 * @param {string[]} texts
 */
export async function markdown(texts) {
  /** @type {Tree[][]} */
  const trees = [];
  for (let at = 0; at < texts.length; at += AT_ONCE) {
    const some = texts.slice(at, at + AT_ONCE);
    const parsed = some.some(Boolean) && call("view/markdown", { texts: some }).catch(() => null);
    trees.push(...((await parsed) || some.map(() => null)));
  }
  return texts.map((text, at) => (trees[at] ? build(trees[at], h("div", "prose")) : plain(text)));
}
