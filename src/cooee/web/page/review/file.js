// One changed file, whose patch is fetched a page at a time once it is in sight.

/** @import { ChangedFile, Note, PatchLine, PatchLines } from "../net/records.js" */
/** @import { Changes } from "./changes.js" */

import { call, write } from "../net/api.js";
import { mayWrite } from "../net/store.js";
import { arrange, button, h, say } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/notices.js";
import { dotted, reason } from "../ui/text.js";
import { newNote, noteView } from "./note_sheet.js";

/** @type {Record<string, string>} */
const KINDS = { "+": "added", "-": "removed", "@": "remark" };

/** @param {{added: number, removed: number}} counts */
export function size({ added, removed }) {
  const parts = [
    added > 0 && h("ins", "", `+${added}`),
    removed > 0 && h("del", "", `−${removed}`),
  ];
  return h("span", "line-counts", ...parts);
}

/** @param {PatchLine} line @param {() => void} note */
function lineView(line, note) {
  const spans = line.spans.map(({ text, token, changed }) =>
    token || changed ? h(changed ? "mark" : "span", { "data-token": token }, text) : text,
  );
  const number = line.new || line.old;
  const label = `Note on ${line.sign === "-" ? "removed " : ""}line ${number}`;
  const gutter =
    number && mayWrite()
      ? h("button", { type: "button", "aria-label": label }, String(number))
      : h("span", "", number ? String(number) : "");
  // Dragging over code to copy it also ends in a click.
  const onclick = () => number && mayWrite() && getSelection()?.isCollapsed !== false && note();
  const attributes = { class: "patch-line", "data-kind": KINDS[line.sign], onclick };
  return h("div", attributes, gutter, h("code", "", ...spans));
}

export class FileView {
  #body = h("div", "patch harmless");
  #status = h("p", "note");
  #more = button("quiet", () => this.#fetch(), "Show more");
  #whole = button("quiet", () => this.#toggleWhole(), "Whole file");
  #noteCount = h("span", "count");
  #seen = h("input", { type: "checkbox", onchange: () => this.#mark() });
  /** @type {{line: PatchLine, element: HTMLElement}[]} */
  #lines = [];
  /** @type {number | null} */
  #next = 0;
  #isWhole = false;
  #file;
  #changes;

  /** @param {ChangedFile} file @param {Changes} changes @param {boolean} open */
  constructor(file, changes, open) {
    this.#file = file;
    this.#changes = changes;
    const cut = file.path.lastIndexOf("/") + 1;
    const facts = dotted(
      file.old_path === null ? file.status !== "changed" && file.status : `was ${file.old_path}`,
      file.folded === "lfs" ? "LFS" : file.folded,
      file.detail,
    );
    const name = h("span", "", h("i", "", file.path.slice(0, cut)), file.path.slice(cut));
    this.#seen.ariaLabel = `Seen: ${file.path}`;
    this.#seen.checked = file.seen;
    this.#seen.disabled = !mayWrite();
    this.#more.hidden = true;
    this.#whole.hidden = !(file.old && file.new) || file.old === file.new;
    const onFile = () => newNote(changes.shown, file.path, changes.showNotes);
    this.element = h(
      "details",
      { class: "changed-file", open },
      h(
        "summary",
        "",
        icon("forward"),
        h("span", "name", name, facts && h("small", "", facts)),
        this.#noteCount,
        size(file),
        h("label", { title: "Seen" }, this.#seen, icon("done")),
      ),
      this.#body,
      this.#status,
      h(
        "div",
        "harmless",
        this.#more,
        this.#whole,
        mayWrite() && button("quiet", onFile, "Note on file"),
      ),
    );
    // So that the files below are not all in sight, and fetched, before this one has its lines.
    this.#body.style.minHeight = `${Math.min(30, file.added + file.removed) * 1.25}rem`;
    this.#body.hidden = !open;
    this.element.addEventListener("toggle", () => {
      this.#body.hidden = !this.element.open;
    });
    changes.whenInSight(this.#body, () => this.#fetch());
  }

  async #fetch() {
    if (this.#next === null || this.#more.disabled) return;
    this.#more.disabled = this.#whole.disabled = true;
    const { path, old } = this.#file;
    const wanted = { path, old, new: this.#file.new, start: this.#next, whole: this.#isWhole };
    try {
      /** @type {PatchLines} */
      const page = await call("review/lines", { session: this.#changes.session, ...wanted });
      if (!this.#next) this.#lines = [];
      for (const line of page.lines) {
        this.#lines.push({ line, element: lineView(line, () => this.#note(line)) });
      }
      this.#next = page.next;
      say(this.#status, this.#lines.length ? "" : "No lines changed.");
    } catch (error) {
      say(this.#status, reason(error));
    }
    this.#more.disabled = this.#whole.disabled = false;
    this.#more.hidden = this.#next === null;
    this.#body.style.minHeight = "";
    this.drawNotes();
  }

  #toggleWhole() {
    this.#isWhole = !this.#isWhole;
    this.#next = 0;
    say(this.#whole, this.#isWhole ? "Changes only" : "Whole file");
    this.#fetch();
  }

  /** @param {PatchLine} line */
  #note(line) {
    const lines = this.#lines.map((each) => each.line);
    newNote(this.#changes.shown, this.#file.path, this.#changes.showNotes, lines, line);
  }

  /** Each under its last line, or at the top if that line is not here as it was. */
  drawNotes() {
    const { session, showNotes, notes } = this.#changes;
    const own = notes.filter((note) => note.path === this.#file.path);
    /** @param {Note} note @param {PatchLine} line */
    const isUnder = (note, line) =>
      note.line > 0 &&
      note.content === (note.removed ? this.#file.old : this.#file.new) &&
      note.last_line === (note.removed ? line.old : line.new);
    const loose = own.filter((note) => !this.#lines.some(({ line }) => isUnder(note, line)));
    const rows = this.#lines.flatMap(({ line, element }) => [
      element,
      ...own.filter((it) => isUnder(it, line)).map((it) => noteView(session, it, false, showNotes)),
    ]);
    arrange(this.#body, [...loose.map((it) => noteView(session, it, true, showNotes)), ...rows]);
    say(this.#noteCount, own.length ? String(own.length) : "");
  }

  async #mark() {
    const seen = this.#seen.checked;
    this.element.open = !seen && !this.#file.folded;
    this.element.scrollIntoView({ block: "nearest" });
    try {
      await write("review/mark", { ...this.#changes.shown, file: this.#file.id, seen });
    } catch (error) {
      this.#seen.checked = !seen;
      toast(reason(error));
    }
  }
}
