// Building elements. Every string becomes a text node here, so nothing is ever read as markup.

import { visible } from "./text.js";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {string | number | boolean | null | undefined | ((event: any) => unknown)} Value */

/** @param {Child[]} children */
function nodes(children) {
  return children.flatMap((each) => (typeof each === "string" ? visible(each) : each || []));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, Value>} [attributes] or just the class; "onclick" listens
 * @param {Child[]} children
 */
export function h(tag, attributes = "", ...children) {
  const element = document.createElement(tag);
  const given = typeof attributes === "string" ? { class: attributes || null } : attributes;
  for (const [name, value] of Object.entries(given)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0) element.setAttribute(name, visible(String(value)));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {string} kind @param {() => unknown} onclick @param {Child[]} children */
export function button(kind, onclick, ...children) {
  return h("button", { type: "button", class: kind, onclick }, ...children);
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...nodes(children));
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Fills `parent` only if `facts` have changed, so that focus, a selection and a press survive.
 * @param {Element} parent @param {unknown} facts @param {() => Child[]} draw
 */
export function redraw(parent, facts, draw) {
  const key = JSON.stringify(facts);
  if (drawn.get(parent) === key) return;
  drawn.set(parent, key);
  fill(parent, ...draw());
}

/** @param {Element} parent @param {string} text */
export function say(parent, text) {
  redraw(parent, text, () => (text ? [text] : []));
}

/**
 * Like `fill`, but leaves alone those already in place.
 * @param {Element} parent @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Record<string, Value>} attributes @param {() => unknown} submit @param {Child[]} children */
export function form(attributes, submit, ...children) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { ...attributes, onsubmit }, ...children);
}
