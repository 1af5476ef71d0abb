// The prompts that wait in a session, and the sheet in which one is edited, dropped or sent now.
// Also the bar of a session whose start waits.

/** @import { QueuedPrompt, Row, Session } from "../net/records.js" */

import { call, gathered, Unreachable, Writer, write } from "../net/api.js";
import { mayWrite, store } from "../net/store.js";
import { button, form, h, redraw, say } from "../ui/dom.js";
import { sheet, toast } from "../ui/notices.js";
import { dotted, oneLine, reason } from "../ui/text.js";
import { setText, textbox } from "../ui/textbox.js";
import { act } from "./actions.js";

const FOLDED = 3;
const SENDERS = { person: "", agent: "from an agent", job: "from a job" };

/** @param {QueuedPrompt} prompt */
function images({ images }) {
  return images ? `${images} image${images === 1 ? "" : "s"}` : "";
}

/** @param {QueuedPrompt} prompt */
function status({ held, handed_over }) {
  if (handed_over) return "Handed over";
  return held ? "Held" : "Queued";
}

/**
 * A button's words say all that it will do, and it does no more, even if a turn begins meanwhile.
 * @param {Row} row @param {string} what
 */
function sending(row, what) {
  const interrupt = Boolean(row.session?.in_turn);
  if (interrupt) return { interrupt, label: `Interrupt and send ${what}` };
  if (row.actions.includes("start")) return { interrupt, label: `Start and send ${what}` };
  const resumes = !row.actions.includes("prompt");
  return { interrupt, label: resumes ? `Resume and send ${what}` : `Send ${what}` };
}

/** @param {object} params */
async function sendNow(params) {
  try {
    const { status, note } = await write("queue/send", params);
    if (note) toast(`${status === "queued" ? "Queued" : "Sent"}: ${note}`);
  } catch (error) {
    toast(reason(error));
  }
}

/** @param {Row} row @param {string} id */
async function open(row, id) {
  const which = { session: row.key, prompt: id };
  /** @type {QueuedPrompt | void} */
  const prompt = await call("queue/get", which).catch((error) => toast(reason(error)));
  if (!prompt || document.querySelector("dialog[open]")) return;
  const writer = new Writer();
  const box = textbox("Prompt");
  const error = h("p", { class: "error", role: "alert" });
  /** After a refusal the sheet stays, with what was typed. @param {() => Promise<unknown>} work */
  const attempt = (work) =>
    work().then(
      () => dialog.close(),
      (failure) => say(error, reason(failure)),
    );
  const save = async () => {
    if (box.value !== prompt.text) await writer.write("queue/edit", { ...which, text: box.value });
  };
  const { interrupt, label } = sending(row, "now");
  const send = () => attempt(() => save().then(() => void sendNow({ ...which, interrupt })));
  const drop = () => attempt(() => writer.write("queue/remove", which));
  const acts = mayWrite() && !prompt.handed_over;
  box.readOnly = !(acts && prompt.editable);
  const dialog = sheet(
    "Queued prompt",
    form(
      { class: "launcher" },
      () => attempt(save),
      box,
      h("p", "aside", dotted(SENDERS[prompt.origin], images(prompt), prompt.note)),
      error,
      acts &&
        h("div", "pair", button("danger", drop, "Drop"), !box.readOnly && h("button", "", "Save")),
      acts && button("primary", send, label),
    ),
  );
  setText(box, prompt.text);
}

/** @param {HTMLElement} bar @param {Session} session */
export function drawQueuedStart(bar, session) {
  const order = session.waits?.order ?? 0;
  const orders = store.rows.flatMap(({ session: it }) =>
    it?.waits && it.host === session.host ? it.waits.order : [],
  );
  const place = 1 + orders.filter((each) => each < order).length;
  /** @param {string} label @param {number} by @param {boolean} disabled */
  const mover = (label, by, disabled) =>
    Object.assign(
      button("harmless", () => act("queue/move", session, { by }), label),
      { disabled },
    );
  bar.hidden = !session.waits;
  redraw(bar, [place, orders.length, mayWrite()], () => [
    h("p", "", h("b", "", `Number ${place} of ${orders.length} in the queue`)),
    mayWrite() && mover("Earlier", -1, place === 1),
    mayWrite() && mover("Later", 1, place === orders.length),
    mayWrite() && button("", () => act("session/resume", session), "Start now"),
  ]);
}

export class Queue {
  element = h("div", { class: "queue", role: "group", "aria-label": "Queued prompts" });
  /** @type {QueuedPrompt[]} */
  #prompts = [];
  #trouble = "";
  #unfolded = false;
  #row;

  /** @param {Row} row */
  constructor(row) {
    this.#row = row;
  }

  /** @param {Row} row */
  update(row) {
    const before = this.#row.session?.queued;
    this.#row = row;
    if (row.session?.queued !== before) this.fetch();
    this.#draw();
  }

  fetch = gathered(async () => {
    try {
      const waits = this.#row.session?.queued;
      this.#prompts = waits ? await call("queue/list", { session: this.#row.key }) : [];
      this.#trouble = "";
    } catch (error) {
      if (!(error instanceof Unreachable)) this.#trouble = reason(error);
    }
    this.#draw();
  });

  #draw() {
    const prompts = this.#prompts;
    const shown =
      this.#unfolded || prompts.length <= FOLDED ? prompts : prompts.slice(0, FOLDED - 1);
    const held = prompts.filter((each) => each.held).length;
    const { interrupt, label } = sending(this.#row, prompts.length > 1 ? "all" : "it");
    const trouble = this.#trouble && `${this.#row.session?.queued} queued · ${this.#trouble}`;
    const first = { session: this.#row.key, prompt: prompts[0]?.id };
    const unfold = () => {
      this.#unfolded = true;
      this.#draw();
    };
    redraw(this.element, [shown, prompts.length, held, label, trouble], () => [
      ...shown.map((prompt) =>
        button(
          "waits harmless",
          () => open(this.#row, prompt.id),
          h("small", "", status(prompt)),
          h("span", "", oneLine(prompt.text, 300) || images(prompt)),
        ),
      ),
      shown !== prompts &&
        button("quiet harmless", unfold, `${prompts.length - shown.length} more`),
      held > 0 &&
        mayWrite() &&
        button("quiet send", () => sendNow({ ...first, all: true, interrupt }), label),
      trouble && h("p", "note", trouble),
    ]);
  }
}
