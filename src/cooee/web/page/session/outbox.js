// A session's draft, and its prompts that the daemon has not confirmed. Each prompt is stored with
// its request id before it leaves, so however often it is tried, from whichever tab, it runs once.

import { draftOf, dropDraft, keepDraft, onDraftInAnotherTab } from "../device/drafts.js";
import { mayHaveRun, requestId, write, writeOnce } from "../net/api.js";
import { toast } from "../ui/notices.js";
import { reason } from "../ui/text.js";

/** @typedef {{id: string, text: string, raw: boolean}} Prompt */
/**
 * @typedef {object} Draft
 * @property {string} text what is in the box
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
    const { text = "", doubtful = null, unsent = [] } = draftOf(this.#session);
    return { text, doubtful, unsent };
  }

  /** Why the last prompt is still here. */
  get problem() {
    const { text, doubtful, unsent } = this.draft;
    const inDoubt = !this.sending && (unsent.length || doubtful?.text === text);
    return [this.#error, inDoubt && UNCONFIRMED].filter(Boolean).join(" ");
  }

  /** @param {Partial<Draft>} changes */
  #keep(changes) {
    const draft = { ...this.draft, ...changes };
    const isEmpty = !draft.text && !draft.unsent.length;
    if (isEmpty) dropDraft(this.#session); // the same words typed anew are another prompt
    this.isStored = isEmpty || keepDraft(this.#session, draft);
    this.changed();
  }

  /** @param {string} text */
  type(text) {
    this.#error = "";
    this.#keep({ text });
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
    const { text, doubtful, unsent } = this.draft;
    const prompt = doubtful?.text === text ? doubtful : { id: requestId(), text, raw };
    const isFirst = !this.sending;
    this.sending = true;
    this.#error = "";
    this.#keep({ text: "", doubtful: null, unsent: text.trim() ? [...unsent, prompt] : unsent });
    if (!isFirst) return;
    try {
      if (resume) await write("session/resume", { session: this.#session });
      for (let next; (next = this.draft.unsent[0]); ) await this.#deliver(next);
    } catch (error) {
      this.#error = reason(error);
      if (mayHaveRun(error) || (resume && prompt === doubtful)) this.#putBack();
      else this.#takeAllBack();
      this.failed(this.#error);
    }
    this.sending = false;
    this.changed();
  }

  /** @param {Prompt} prompt */
  async #deliver({ id, ...prompt }) {
    const params = { session: this.#session, ...prompt };
    const { status, note } = await writeOnce(id, "session/send", params);
    if (note) toast(`${status === "queued" ? "Queued" : "Sent"}: ${note}`);
    const { text, doubtful } = this.draft; // another tab may have put it back in the box
    if (doubtful?.id === id && doubtful.text === text) this.#keep({ text: "" });
    this.discard(id);
  }

  /** Only into an empty box: joined to other words it would be a new prompt, and could run twice. */
  #putBack() {
    const { text, unsent } = this.draft;
    const [only] = unsent;
    if (only && unsent.length === 1 && !text) {
      this.#keep({ text: only.text, doubtful: only, unsent: [] });
    }
  }

  /** The first was refused, and the others, which may depend on it, have not been tried. */
  #takeAllBack() {
    const { text, unsent } = this.draft;
    const all = [...unsent.map((each) => each.text), text].filter(Boolean);
    this.#keep({ text: all.join("\n"), unsent: [] });
  }
}
