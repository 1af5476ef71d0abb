// Making sure that a tap lands on the button that it was meant for. A button takes none until it
// has stood at one place on the screen, with one label, for long enough to have been seen there.
// Only the person's own scrolling does not count as a move.
//
// Every button and switch on the page is guarded, with no call. One that only changes what is
// shown can opt out by the class "harmless".

import { toast } from "./notices.js";

const REACTION = 700; // a person takes about this long to notice that the screen has changed
const GUARDED = ":is(button, [role=switch]):not(.harmless, .harmless *)";
const SLIP = 2; // pixels
const SETTLING = 3; // frames after a box has changed size, in which the page may scroll it

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number, label: string}} Place */

/** Where each was last seen; nothing while it is out of sight. @type {WeakMap<Element, Place>} */
const places = new WeakMap();
/** @type {WeakMap<Element, {timer: number, until: number}>} */
const holds = new WeakMap();
/** @type {WeakMap<object, Point & {size: string, changedIn: number}>} */
const boxes = new WeakMap();
let frame = 0;
let due = false;
/** The button that Tab has led to. A key goes there wherever it moves. @type {Element | null} */
let tabbedTo = null;
let tabbing = false;
/** @type {Point & {button: Element | null, at: number}} */
let lastTap = { x: 0, y: 0, button: null, at: 0 };
let pressRefused = false;

/** @param {Element} button */
function holdOne(button) {
  clearTimeout(holds.get(button)?.timer);
  /** @param {boolean} held */
  const mark = (held) => {
    button.toggleAttribute("data-held", held);
    button.ariaDisabled = held ? "true" : null;
  };
  mark(true);
  const timer = setTimeout(() => mark(false), REACTION);
  holds.set(button, { timer, until: performance.now() + REACTION });
}

/**
 * For buttons that stay where they are, but have come to mean something else.
 * @param {Element} within
 */
export function hold(within) {
  for (const button of within.querySelectorAll(GUARDED)) holdOne(button);
  if (within.contains(tabbedTo)) tabbedTo = null;
}

/**
 * How far the person has scrolled a box since the last look. Scrolling that comes with a change of
 * its size is the browser's or the page's: a clamp, an anchor, or following the end.
 * @param {object} box @param {Point} now @param {number[]} sizes @returns {Point}
 */
function ownScroll(box, now, sizes) {
  const [before, size] = [boxes.get(box), sizes.join()];
  const changedIn = before?.size === size ? before.changedIn : frame;
  boxes.set(box, { ...now, size, changedIn });
  if (before && frame - changedIn >= SETTLING) return { x: now.x - before.x, y: now.y - before.y };
  lookSoon();
  return { x: 0, y: 0 };
}

/** Gives the sum of that for an element and all around it, asking each only once. */
function ownScrolls() {
  const { offsetLeft = 0, offsetTop = 0, width = 0, height = 0 } = visualViewport ?? {};
  const panned = ownScroll(window, { x: offsetLeft, y: offsetTop }, [width, height]);
  /** @type {Map<Element, Point>} */
  const sums = new Map();
  /** @param {Element | null} box @returns {Point} */
  return function sum(box) {
    if (!box) return panned;
    let found = sums.get(box);
    if (!found) {
      const sizes = [box.scrollWidth, box.scrollHeight, box.clientWidth, box.clientHeight];
      const own = ownScroll(box, { x: box.scrollLeft, y: box.scrollTop }, sizes);
      const outer = sum(box.parentElement);
      found = { x: own.x + outer.x, y: own.y + outer.y };
      sums.set(box, found);
    }
    return found;
  };
}

/** @param {Element} button @param {Element | undefined} sheet @returns {Place | null} */
function placeOf(button, sheet) {
  if (document.hidden || (sheet && !sheet.contains(button))) return null;
  const { left, top, width, height } = button.getBoundingClientRect();
  if (!width || getComputedStyle(button).visibility !== "visible") return null;
  const x = left - (visualViewport?.offsetLeft ?? 0);
  const y = top - (visualViewport?.offsetTop ?? 0);
  // After a rotation the same coordinates are another part of the glass.
  return { x, y, width, height, label: `${innerWidth} ${button.textContent}` };
}

/** @param {Place} before @param {Place} now */
function isAt(before, now, scrolled = { x: 0, y: 0 }) {
  const [dx, dy] = [now.x + scrolled.x - before.x, now.y + scrolled.y - before.y];
  const changes = [dx, dy, now.width - before.width, now.height - before.height];
  return changes.every((change) => Math.abs(change) <= SLIP);
}

function look() {
  const scrolled = ownScrolls();
  const sheet = [...document.querySelectorAll("dialog[open]")].at(-1);
  const rising = sheet?.getAnimations().length; // which is part of its appearing
  if (rising) lookSoon();
  for (const button of document.querySelectorAll(GUARDED)) {
    const [before, now] = [places.get(button), placeOf(button, sheet)];
    if (!now) {
      places.delete(button);
      continue;
    }
    const by = scrolled(button.parentElement);
    const isNew = before?.label !== now.label;
    // Its place is not noted anew, so that small moves add up.
    if (before && !isNew && isAt(before, now) && !by.x && !by.y) continue;
    places.set(button, now);
    if (before && !isNew && (rising || isAt(before, now) || isAt(before, now, by))) continue;
    if (isNew && button === tabbedTo) tabbedTo = null;
    holdOne(button);
    lookSoon(); // it may be moving still
  }
}

function lookSoon() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    frame += 1;
    look();
  });
}

/** @param {Element} button @param {Event} event which a busy page may get long after it was made */
function isHeld(button, event) {
  const until = holds.get(button)?.until ?? 0;
  return button.hasAttribute("data-held") || event.timeStamp < until - REACTION / 10;
}

/** @param {Element} button @param {Point} point */
function covers(button, { x, y }) {
  const { left, right, top, bottom } = button.getBoundingClientRect();
  return places.has(button) && x >= left && x <= right && y >= top && y <= bottom;
}

/**
 * A held button lets the pointer through, and a browser may then give the tap to its neighbour.
 * @param {MouseEvent} event
 */
function heldUnder(event) {
  const around = buttonOf(event)?.parentElement ?? event.target;
  if (!(around instanceof Element)) return undefined;
  return [...around.querySelectorAll("[data-held]")].find((button) => covers(button, event));
}

/** @param {Event} event */
function buttonOf({ target }) {
  return target instanceof Element ? target.closest(GUARDED) : null;
}

/** @param {PointerEvent} event */
function onPress(event) {
  look();
  const button = buttonOf(event);
  // A double tap, whose first half has brought another button under the finger.
  const isSecond = event.timeStamp - lastTap.at < REACTION && button !== lastTap.button;
  if (button && isSecond && covers(button, lastTap)) holdOne(button);
  pressRefused = Boolean(heldUnder(event) || (button && isHeld(button, event)));
}

/**
 * A key needs no aim: the person has tabbed to the button, or pressed Enter in a field of its form.
 * @param {Element} button
 */
function isChosenByKey(button) {
  const focused = document.activeElement;
  if (focused === button) return tabbedTo === button;
  const submits = button instanceof HTMLButtonElement && button.type === "submit";
  return submits && focused instanceof HTMLInputElement && focused.form === button.form;
}

/** @param {MouseEvent} event */
function onClick(event) {
  look();
  const byPointer = event.detail > 0;
  const wasRefused = byPointer && pressRefused;
  pressRefused = false;
  const button = (byPointer && heldUnder(event)) || buttonOf(event);
  if (byPointer) lastTap = { x: event.x, y: event.y, button, at: event.timeStamp };
  if (!button || (!byPointer && isChosenByKey(button))) return;
  if (!wasRefused && !isHeld(button, event)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  holdOne(button); // so that a key that is held down never gets through
  toast("That button has only just come into place. Look, then try again.");
}

new MutationObserver((changes) => {
  const ours = ["data-held", "aria-disabled"];
  if (changes.some((change) => !ours.includes(change.attributeName ?? ""))) lookSoon();
}).observe(document.body, { subtree: true, childList: true, attributes: true });
// A move that none of these tells of is found at the press, and counts as made just then.
for (const name of ["scroll", "load", "animationend"]) {
  document.addEventListener(name, lookSoon, true);
}
for (const name of ["scroll", "resize"]) visualViewport?.addEventListener(name, lookSoon);
addEventListener("resize", lookSoon);
document.addEventListener("visibilitychange", look);
addEventListener("pointerdown", onPress, true);
addEventListener("click", onClick, true);
for (const name of /** @type {const} */ (["keydown", "keyup"])) {
  addEventListener(name, ({ key }) => (tabbing = name === "keydown" && key === "Tab"), true);
}
addEventListener("focusin", (event) => {
  if (tabbing) look();
  tabbedTo = tabbing ? buttonOf(event) : null;
});
