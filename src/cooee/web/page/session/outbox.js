// A session's draft, and its prompts that the daemon has not confirmed. Each prompt is stored with
// its request id before it leaves, so however often it is tried, from whichever tab, it runs once.

import { draftOf, dropDraft, keepDraft, onDraftInAnotherTab } from "../device/drafts.js";
import { mayHaveRun, requestId, write, writeOnce } from "../net/api.js";
import { toast } from "../ui/notices.js";
import { reason } from "../ui/text.js";

/**
 * `id` is the daemon's, once the upload is complete. `preview` is a data URL, or empty.
 * @typedef {{key: string, name: string, id: string | null, preview: string}} Image
 * @typedef {{id: string, text: string, raw: boolean, images?: Image[]}} Prompt
 */
/**
 * @typedef {object} Draft
 * @property {string} text what is in the box
 * @property {Image[]} images
 * @property {Prompt | null} doubtful one that may have arrived, and was put back in the box
 * @property {Prompt[]} unsent those that have left the box, oldest first
 */

const UNCONFIRMED = "It may have arrived. Sent again as it is, it counts once.";

/** They go on sending after the person has left the pane. @type {Map<string, Outbox>} */
const outboxes = new Map();
onDraftInAnotherTab((session) => outboxes.get(session)?.changed());

/** @param {string} session */
export function outboxOf(session) {
  const outbox = outboxes.get(session) ?? new Outbox(session);
  outboxes.set(session, outbox);
  return outbox;
}

/**
 * The doubtful prompt, if the box still holds just that.
 * @param {Draft} draft
 */
function unchanged({ text, images, doubtful }) {
  const keys = (/** @type {Image[]} */ some) => some.map(({ key }) => key).join();
  return doubtful?.text === text && keys(doubtful.images ?? []) === keys(images) ? doubtful : null;
}

export class Outbox {
  sending = false;
  isStored = true;
  /** Set by the composer that shows it. */
  changed = () => {};
  /** @type {(error: string) => void} */
  failed = toast;
  #error = "";
  #session;

  /** @param {string} session */
  constructor(session) {
    this.#session = session;
    this.#putBack(); // the page was closed while it was sending
  }

  /** @returns {Draft} */
  get draft() {
    const { text = "", images = [], doubtful = null, unsent = [] } = draftOf(this.#session);
    return { text, images, doubtful, unsent };
  }

  /** Why the last prompt is still here. */
  get problem() {
    const inDoubt = !this.sending && (this.draft.unsent.length || unchanged(this.draft));
    return [this.#error, inDoubt && UNCONFIRMED].filter(Boolean).join(" ");
  }

  /** @param {Partial<Draft>} changes */
  #keep(changes) {
    const draft = { ...this.draft, ...changes };
    const isEmpty = !draft.text && !draft.images.length && !draft.unsent.length;
    if (isEmpty) dropDraft(this.#session); // the same words typed anew are another prompt
    this.isStored = isEmpty || keepDraft(this.#session, draft);
    this.changed();
  }

  /** @param {string} text */
  type(text) {
    this.#error = "";
    this.#keep({ text });
  }

  /** @param {Image[]} images all that the box is to hold */
  attach(images) {
    this.#keep({ images });
  }

  /** @param {string} error about an image, or "" once that is dealt with */
  complain(error) {
    this.#error = error;
    if (error) this.failed(error);
    this.changed();
  }

  /** @param {string} id */
  discard(id) {
    this.#error = "";
    this.#keep({ unsent: this.draft.unsent.filter((each) => each.id !== id) });
  }

  /**
   * Empties the box at once, so that the next keys begin the next prompt.
   * @param {boolean} raw @param {boolean} resume whether to resume the session first
   */
  async send(raw, resume) {
    const { text, images, unsent } = this.draft;
    const again = unchanged(this.draft);
    const prompt = again ?? { id: requestId(), text, raw, images };
    const isFirst = !this.sending;
    this.sending = true;
    this.#error = "";
    const all = text.trim() || images.length ? [...unsent, prompt] : unsent;
    this.#keep({ text: "", images: [], doubtful: null, unsent: all });
    if (!isFirst) return;
    try {
      if (resume) await write("session/resume", { session: this.#session });
      for (let next; (next = this.draft.unsent[0]); ) await this.#deliver(next);
    } catch (error) {
      this.#error = reason(error);
      if (mayHaveRun(error) || (resume && again)) this.#putBack();
      else this.#takeAllBack();
      this.failed(this.#error);
    }
    this.sending = false;
    this.changed();
  }

  /** @param {Prompt} prompt */
  async #deliver({ id, images = [], ...prompt }) {
    const params = { session: this.#session, ...prompt, images: images.map((each) => each.id) };
    const { status, note } = await writeOnce(id, "session/send", params);
    if (note) toast(`${status === "queued" ? "Queued" : "Sent"}: ${note}`);
    // Another tab may have put it back in the box.
    if (unchanged(this.draft)?.id === id) this.#keep({ text: "", images: [] });
    this.discard(id);
  }

  /** Only into an empty box: joined to other words it would be a new prompt, and could run twice. */
  #putBack() {
    const { text, images, unsent } = this.draft;
    const [only] = unsent;
    if (only && unsent.length === 1 && !text && !images.length) {
      this.#keep({ text: only.text, images: only.images ?? [], doubtful: only, unsent: [] });
    }
  }

  /** The first was refused, and the others, which may depend on it, have not been tried. */
  #takeAllBack() {
    const { text, unsent } = this.draft;
    const all = [...unsent.map((each) => each.text), text].filter(Boolean);
    const images = [...unsent, this.draft].flatMap((each) => each.images ?? []);
    this.#keep({ text: all.join("\n"), images, unsent: [] });
  }
}
