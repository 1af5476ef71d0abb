// The images of a draft: picking, pasting or dropping one, and the strip that shows them.

/** @import { Image, Outbox } from "./outbox.js" */

import { mayHaveRun, requestId } from "../net/api.js";
import { button, h, redraw } from "../ui/dom.js";
import { icon, iconButton } from "../ui/icons.js";
import { oneLine, reason } from "../ui/text.js";
import { MOST_IMAGES, previewOf, Upload } from "./upload.js";

/** By the image's key. They go on after the person has left the pane. @type {Map<string, Upload>} */
const uploads = new Map();
/** @type {Set<string>} */
const running = new Set();

/** @param {Outbox} outbox @param {string} key @param {Partial<Image> | null} changes null removes it */
function change(outbox, key, changes) {
  if (!changes || changes.id) uploads.delete(key);
  const { images } = outbox.draft;
  outbox.attach(
    images.flatMap((it) => (it.key !== key ? it : changes ? { ...it, ...changes } : [])),
  );
}

/** @param {Outbox} outbox @param {Image} image */
async function run(outbox, { key, name }) {
  running.add(key);
  try {
    for (let upload; (upload = uploads.get(key)); ) {
      outbox.changed();
      const id = await upload.sendPiece();
      if (id) change(outbox, key, { id });
    }
  } catch (error) {
    if (uploads.has(key)) {
      if (!mayHaveRun(error)) change(outbox, key, null);
      outbox.complain(`${oneLine(name, 40)}: ${reason(error)}`);
    }
  }
  running.delete(key);
  outbox.changed();
}

export class Images {
  #input = h("input", {
    type: "file",
    accept: "image/*,.heic,.heif",
    multiple: true,
    hidden: true,
  });
  #pick = iconButton("image", "Attach an image", () => this.#input.click());
  picker = h("span", "picker", this.#pick, this.#input);
  strip = h("ul", { class: "images", "aria-label": "Images" });
  #outbox;
  #session;

  /** @param {string} session @param {Outbox} outbox */
  constructor(session, outbox) {
    this.#session = session;
    this.#outbox = outbox;
    this.#input.addEventListener("change", () => {
      this.#add([...(this.#input.files ?? [])]);
      this.#input.value = ""; // or the same file could not be picked again
    });
  }

  /** @param {HTMLElement} element takes the files that are pasted or dropped in it */
  listenOn(element) {
    /** @param {Event} event @param {DataTransfer | null} data */
    const take = (event, data) => {
      if (this.picker.hidden || !data?.files.length) return;
      event.preventDefault();
      this.#add([...data.files]);
    };
    element.addEventListener("paste", (event) => {
      // An office program copies its text with a picture of that text.
      const types = event.clipboardData?.types ?? [];
      const isText = types.includes("text/plain") && types.includes("text/html");
      if (!isText) take(event, event.clipboardData);
    });
    element.addEventListener("dragover", (event) => {
      if (!this.picker.hidden && event.dataTransfer?.types.includes("Files"))
        event.preventDefault();
    });
    element.addEventListener("drop", (event) => take(event, event.dataTransfer));
  }

  /** Why the draft cannot go yet, since it would leave an image behind. */
  get obstacle() {
    const pending = this.#outbox.draft.images.filter(({ id }) => !id);
    const shares = pending.map(({ key }) => uploads.get(key)?.share);
    if (shares.includes(undefined)) return "An upload was cut off. Remove it, and attach it again.";
    if (pending.some(({ key }) => !running.has(key))) return "Try the upload again, or remove it.";
    const share = shares.map(Number).reduce((sum, each) => sum + each, 0) / pending.length;
    return pending.length ? `Uploading… ${Math.round(100 * share)}%` : "";
  }

  /** @param {boolean} takesImages */
  draw(takesImages) {
    const { images } = this.#outbox.draft;
    this.picker.hidden = !takesImages;
    this.strip.hidden = !images.length;
    const facts = images.map(({ key, id, preview }) => [key, id, !preview, running.has(key)]);
    redraw(this.strip, facts, () => images.map((image) => this.#tile(image)));
  }

  /** @param {Image} image */
  #tile(image) {
    const { key, name, id, preview } = image;
    const state = id ? "ready" : running.has(key) ? "uploading" : "failed";
    const picture = preview ? h("img", { src: preview, alt: name }) : h("small", "", name);
    const mayRetry = state === "failed" && uploads.has(key);
    const retry = () => {
      this.#outbox.complain("");
      run(this.#outbox, image);
    };
    const remove = iconButton("failed", `Remove ${name}`, () => {
      change(this.#outbox, key, null);
      this.#outbox.complain("");
      this.#pick.focus();
    });
    const spinner = state === "uploading" && icon("working");
    const again = mayRetry && button("retry", retry, "Try again");
    return h("li", { "data-state": state }, picture, spinner, again, remove);
  }

  /** @param {File[]} files */
  #add(files) {
    const outbox = this.#outbox;
    const room = Math.max(0, MOST_IMAGES - outbox.draft.images.length);
    outbox.complain(files.length > room ? `A prompt takes at most ${MOST_IMAGES} images.` : "");
    let decoding = Promise.resolve(); // in turn, since a phone has memory for few photos at once
    for (const file of files.slice(0, room)) {
      const image = { key: requestId(), name: file.name || "image", id: null, preview: "" };
      uploads.set(image.key, new Upload(this.#session, file));
      outbox.attach([...outbox.draft.images, image]);
      run(outbox, image);
      decoding = decoding.then(async () => {
        change(outbox, image.key, { preview: await previewOf(file) });
      });
    }
  }
}
