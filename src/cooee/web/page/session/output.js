// A job's output, a page at a time. Pages begin at a line and keep their place, so nothing slides.

import { call } from "../net/api.js";
import { arrange, button, h, say } from "../ui/dom.js";
import { toast } from "../ui/notices.js";
import { Place } from "../ui/place.js";
import { reason } from "../ui/text.js";

const PAGE = 16 * 1024; // bytes
const LINE = 1024; // how far to look for the start of one
const AHEAD = 4 * PAGE; // more than this is not fetched unasked: a flood would fill the phone
const WHILE_FOLLOWING = 8; // pages
const WHILE_READING = 64;

/**
 * One that is not full is read again from its start, since its last line may yet be drawn over.
 * @typedef {{start: number, end: number, isFull: boolean, element: HTMLElement}} Page
 */

export class Output {
  #earlier = button(
    "quiet harmless",
    () => this.#press(() => this.#showEarlier()),
    "Show earlier output",
  );
  #later = button(
    "quiet harmless",
    () => this.#press(() => this.#showLater()),
    "Show later output",
  );
  #gone = h("p", "note", "Earlier output is no longer kept.");
  #text = h("pre");
  element = h(
    "div",
    { class: "output", role: "region", "aria-label": "Output", tabindex: 0 },
    this.#text,
  );
  #place = new Place(this.element, this.#text, () => this.#press(() => this.#update()));
  /** @type {Page[]} */
  #pages = [];
  #end = 0;
  #keptFrom = 0;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #job;

  /** @param {string} job */
  constructor(job) {
    this.#job = job;
  }

  /** @returns {Promise<boolean>} whether the job still runs */
  update() {
    return this.#inTurn(() => this.#update());
  }

  /** @template T @param {() => Promise<T>} work */
  #inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  /** @param {() => Promise<unknown>} work */
  #press(work) {
    this.#inTurn(work).catch((error) => toast(reason(error)));
  }

  /**
   * From an offset, the daemon ends a full stretch at a line.
   * @param {number | null} offset @param {number} bytes
   * @returns {Promise<{text: string, offset: number, state: string}>}
   */
  #read(offset, bytes) {
    return call("process/tail", { job: this.#job, offset, bytes });
  }

  /** The first line to begin near `offset`, or later if that is not kept. @param {number} offset */
  async #lineNear(offset) {
    return offset <= 0 ? 0 : (await this.#read(offset, LINE)).offset;
  }

  async #update() {
    const { offset: end, state } = await this.#read(null, 1);
    this.#end = end;
    const last = this.#pages.at(-1);
    const isNear = last && end >= last.end && end - last.end <= AHEAD;
    if (!last || (!isNear && this.#place.following)) {
      const start = await this.#lineNear(end - PAGE);
      this.#pages = [await this.#page(start)];
    }
    const mayGrow = () => this.#place.following || (isNear && this.#pages.length < WHILE_READING);
    while (this.#isBehind && mayGrow() && (await this.#extend()));
    if (this.#place.following && this.#pages.at(-1)?.end !== last?.end) {
      this.#pages = this.#pages.slice(-WHILE_FOLLOWING);
    }
    this.#draw();
    return state === "running";
  }

  get #isBehind() {
    return (this.#pages.at(-1)?.end ?? 0) < this.#end;
  }

  /** @param {number} start @param {HTMLElement} element @returns {Promise<Page>} */
  async #page(start, element = h("div"), bytes = PAGE) {
    const { text, offset } = await this.#read(start, bytes);
    const skipped = offset - start > bytes ? "… (output that is no longer kept)\n" : "";
    this.#place.keep(() => say(element, skipped + text));
    return { start, end: offset, isFull: Boolean(skipped) || this.#end - start >= bytes, element };
  }

  /** @returns {Promise<boolean>} whether there was more */
  async #extend() {
    const last = /** @type {Page} */ (this.#pages.at(-1));
    const next = await (last.isFull ? this.#page(last.end) : this.#page(last.start, last.element));
    this.#pages = [...(last.isFull ? this.#pages : this.#pages.slice(0, -1)), next];
    return next.isFull || next.end > last.end;
  }

  async #showLater() {
    if (this.#isBehind) await this.#extend();
    this.#place.stay();
    this.#draw();
  }

  async #showEarlier() {
    const end = this.#pages[0]?.start ?? 0;
    const start = await this.#lineNear(end - PAGE);
    const page = start < end && (await this.#page(start, h("div"), end - start));
    if (page && page.end <= end) this.#pages = [{ ...page, isFull: true }, ...this.#pages];
    else this.#keptFrom = end;
    this.#place.stay();
    this.#draw();
  }

  #draw() {
    const start = this.#pages[0]?.start ?? 0;
    const hadFocus = this.element.contains(document.activeElement);
    const pages = this.#end
      ? this.#pages.map((page) => page.element)
      : [h("div", "", "No output.")];
    const above = start > this.#keptFrom ? this.#earlier : start && this.#gone;
    const parts = [above, this.#text, this.#isBehind && this.#later, this.#place.latest];
    this.#place.keep(() => {
      this.#place.isBehind = this.#isBehind;
      arrange(this.#text, pages);
      arrange(
        this.element,
        parts.filter((each) => each instanceof Element),
      );
    });
    if (hadFocus && document.activeElement === document.body) {
      this.element.focus({ preventScroll: true });
    }
  }
}
