// Writing a note, and showing one that is kept.

/** @import { Note, PatchLine } from "../net/records.js" */

import { draftOf, dropDraft, keepDraft } from "../device/drafts.js";
import { Writer } from "../net/api.js";
import { mayWrite } from "../net/store.js";
import { button, fill, form, h, say } from "../ui/dom.js";
import { sheet } from "../ui/notices.js";
import { reason } from "../ui/text.js";
import { fit, textbox } from "../ui/textbox.js";

/** @typedef {Pick<Note, "path" | "line" | "last_line" | "removed">} Place */
/** @typedef {(notes: Note[]) => void} Kept */

/** @param {Place} place */
function describe({ path, line, last_line, removed }) {
  if (path === null) return "The whole change";
  const lines = !line ? "" : line === last_line ? `:${line}` : `:${line}-${last_line}`;
  return `${path}${lines}${removed ? " (removed)" : ""}`;
}

/**
 * What is typed outlives the sheet, which a stray tap can close.
 * @param {string} draft its name @param {string} text @param {HTMLElement[]} above
 * @param {(text: string, writer: Writer) => Promise<{notes: Note[]}>} save @param {Kept} kept
 */
function open(draft, text, above, save, kept) {
  const box = textbox("Note");
  const error = h("p", { class: "error", role: "alert" });
  const writer = new Writer();
  const keep = h("button", "primary", "Keep note");
  /** @param {string} words */
  const submit = async (words) => {
    if (keep.disabled) return;
    keep.disabled = true;
    try {
      kept((await save(words, writer)).notes);
      dropDraft(draft);
      dialog.close();
    } catch (problem) {
      say(error, reason(problem));
    }
    keep.disabled = false;
  };
  const other = text
    ? button("danger", () => submit(""), "Delete")
    : button("harmless", () => dialog.close(), "Cancel");
  if (!text) keep.classList.add("harmless"); // it sends nothing, and moves as the box grows
  const fields = [...above, box, error, h("div", "pair", other, keep)];
  const dialog = sheet(
    "Note",
    form({ class: "noting" }, () => submit(box.value), ...fields),
  );
  box.value = draftOf(draft).text ?? text;
  box.addEventListener("input", () => keepDraft(draft, { text: box.value }));
  fit(box);
  box.focus();
}

/**
 * @param {{session: string, base: string, tree: string}} shown
 * @param {string | null} path @param {Kept} kept
 * @param {PatchLine[]} lines the file's @param {PatchLine} [tapped]
 */
export function newNote(shown, path, kept, lines = [], tapped = undefined) {
  const removed = tapped?.sign === "-";
  /** @param {PatchLine} line */
  const numberOf = (line) => (removed ? line.old : line.new);
  const number = tapped ? numberOf(tapped) : 0;
  const place = { path, line: number, last_line: number, removed };
  /** @param {number} wanted */
  const has = (wanted) => wanted > 0 && lines.some((line) => numberOf(line) === wanted);
  const [where, code] = [h("p", "aside"), h("pre", "quoted")];
  /** @param {number} before @param {number} after */
  const widen = (before, after) => {
    place.line -= before;
    place.last_line += after;
    const chosen = lines.filter(
      (it) => numberOf(it) >= place.line && numberOf(it) <= place.last_line,
    );
    say(where, describe(place));
    fill(code, chosen.map((line) => line.spans.map((span) => span.text).join("")).join("\n"));
    up.disabled = !has(place.line - 1);
    down.disabled = !has(place.last_line + 1);
  };
  const up = button("quiet", () => widen(1, 0), "Add line above");
  const down = button("quiet", () => widen(0, 1), "Add line below");
  const draft = `note.${shown.session}.${describe(place)}`;
  widen(0, 0);
  const above = tapped ? [where, code, h("div", "harmless", up, down)] : [where];
  /** @param {string} text @param {Writer} writer */
  const save = (text, writer) => writer.write("note/add", { ...shown, ...place, text });
  open(draft, "", above, save, kept);
}

/** @param {string} session @param {Note} note @param {boolean} placed @param {Kept} kept */
export function noteView(session, note, placed, kept) {
  const edit = () => {
    const above = [h("p", "aside", describe(note)), h("pre", "quoted", note.code)];
    /** @param {string} text @param {Writer} writer */
    const save = (text, writer) => writer.write("note/edit", { session, note: note.id, text });
    if (mayWrite()) open(`note.${session}.${note.id}`, note.text, above, save, kept);
  };
  const place = (placed || note.last_line > note.line) && h("small", "", describe(note));
  return button("kept-note harmless", edit, place, h("span", "", note.text));
}
