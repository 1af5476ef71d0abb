// The Changes tab: a session's commits, files and patch, and the notes on them.

/** @import { Diff, Note, Row, Sent, Session } from "../net/records.js" */

import { call, gathered, Writer } from "../net/api.js";
import { mayWrite } from "../net/store.js";
import { askAgent, merge } from "../session/merging.js";
import { remove } from "../session/removing.js";
import { arrange, button, fill, h, redraw, say } from "../ui/dom.js";
import { toast } from "../ui/notices.js";
import { count, oneLine, reason } from "../ui/text.js";
import { FileView, size } from "./file.js";
import { newNote, noteView } from "./note_sheet.js";

const OPEN_UP_TO = 20; // files. With more, the list comes first
const LOOK_WAIT = 60_000; // git may have a large checkout to go through

/** @param {Diff} diff */
function summary({ files, more_files, only_new }) {
  if (!files.length) return only_new ? "Nothing new since your last review" : "No change";
  return count(files.length + more_files, "file") + (only_new ? " since your last review" : "");
}

/** @param {Diff} diff */
function cautions({ shared, left_out, more_left_out, more_files }) {
  const names = left_out.join(", ") + (more_left_out ? ` and ${more_left_out} more` : "");
  return [
    shared && "Its folder's change since it began. Others may share that folder.",
    names && `Left out, as too large, unreadable or a repository: ${names}.`,
    more_files > 0 && `The last ${count(more_files, "file")} are not listed.`,
  ].map((text) => text && h("p", "caution", text));
}

/** @param {Diff} diff */
function commitList({ commits, more_commits, uncommitted }) {
  if (!commits.length) return uncommitted && h("p", "aside uncommitted", "Not committed");
  const title = (more_commits ? "Over " : "") + count(commits.length, "commit");
  return h(
    "details",
    { class: "commits", open: commits.length <= 3 },
    h(
      "summary",
      "",
      title,
      uncommitted && h("span", "uncommitted", ", and work that is not committed"),
    ),
    ...commits.map((it) => h("p", "", h("code", "", it.id.slice(0, 7)), oneLine(it.subject))),
  );
}

export class Changes {
  #head = h("div", "about");
  #marks = h("div", "marks");
  #files = h("div", "changed-files");
  #looseNotes = h("div", "loose-notes");
  #status = h("p", { class: "note", role: "status" }, "Reading the change…");
  #scroller = h("div", "", this.#status, this.#head, this.#files, this.#looseNotes);
  #reload = button("outdated harmless", () => this.#load(), "It has changed. Reload");
  #addNote = button("harmless", () => newNote(this.shown, null, this.showNotes), "Add note");
  #send = button("primary", () => this.#sendNotes());
  #mend = button("primary", () => askAgent("session/mend", this.session), "Send back");
  #merge = button(
    "primary",
    () => merge(this.session, this.#record?.name ?? "", this.shown.tree),
    "Merge…",
  );
  #remove = button("primary", () => this.#record && remove([this.#record]), "Remove…");
  /** The row of what can be done with the change as a whole. */
  actions = h("div", { class: "review-actions", role: "group", "aria-label": "Review" });
  element = h(
    "div",
    { class: "changes", role: "region", "aria-label": "Changes" },
    this.#reload,
    this.#scroller,
    this.actions,
  );
  /** What is on show. Once they have begun to read, only the person replaces it. @type {Diff | null} */
  diff = null;
  /** @type {Note[]} */
  notes = [];
  /** @type {Map<string, FileView>} */
  #views = new Map();
  /** @type {WeakMap<Element, () => void>} */
  #waiting = new WeakMap();
  #sight = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((each) => each.isIntersecting)) {
        this.#sight.unobserve(target);
        this.#waiting.get(target)?.();
      }
    },
    { root: this.#scroller, rootMargin: "400px" },
  );
  #writer = new Writer();
  #facts = "";
  /** @type {Session | null} */
  #record = null;
  /** @type {Row["actions"]} */
  #offered = [];
  #isDue = true;
  #isTouched = false;

  /** @param {string} session */
  constructor(session) {
    this.session = session;
    this.#reload.hidden = this.actions.hidden = this.element.hidden = true;
    fill(this.actions, this.#addNote, this.#send, this.#mend, this.#merge, this.#remove);
    for (const name of ["pointerdown", "keydown", "wheel"]) {
      const touch = () => {
        this.#isTouched = true;
      };
      this.element.addEventListener(name, touch, { passive: true });
    }
  }

  /** `tree` is git's id of the files that the person is looking at. */
  get shown() {
    return { session: this.session, base: this.diff?.base ?? "", tree: this.diff?.tree ?? "" };
  }

  /** @param {boolean} isShown */
  show(isShown) {
    this.#isDue ||= isShown && Boolean(this.element.hidden);
    this.element.hidden = !isShown;
    this.#look();
  }

  /** @param {Session} session @param {Row} row */
  update(session, { actions, marks }) {
    const { state, worktree, reachable } = session;
    [this.#record, this.#offered] = [session, actions];
    const told = marks.filter((it) => it.word !== "uncommitted"); // which the commits' line says
    redraw(this.#marks, told, () => told.map((it) => h("p", `mark ${it.tone}`, it.text)));
    this.#offer();
    const facts = JSON.stringify([state, worktree, reachable]);
    this.#isDue ||= facts !== this.#facts || !this.diff;
    this.#facts = facts;
    this.#look();
  }

  /** Only the likeliest next step stands out. */
  #offer() {
    const isMerged = this.#record?.worktree?.status === "merged";
    this.element.classList.toggle("merged", isMerged);
    this.#remove.hidden = !isMerged || this.notes.length > 0;
    this.#mend.hidden = !this.#offered.includes("mend");
    this.#merge.hidden = !this.#offered.includes("merge");
    this.#mend.classList.toggle("primary", !this.notes.length);
    this.#merge.classList.toggle("primary", !this.notes.length && this.#mend.hidden);
  }

  close() {
    this.#sight.disconnect();
  }

  /** @param {Element} element @param {() => void} then */
  whenInSight(element, then) {
    this.#waiting.set(element, then);
    this.#sight.observe(element);
  }

  /** @param {boolean} only_new @returns {Promise<Diff>} */
  #fetch(only_new, fresh = true, shown = true) {
    return call("session/diff", { session: this.session, only_new, fresh, shown }, LOOK_WAIT);
  }

  #look = gathered(async () => {
    if (this.element.hidden || !this.#isDue) return;
    this.#isDue = false;
    // A look at a large checkout takes a while, so what the last one found is drawn first.
    const isFirst = !this.diff;
    if (isFirst) await this.#load(false, false);
    const now = this.diff && (await this.#fetch(false, true, false).catch(() => null));
    if (!now || !this.diff) return;
    const isUnread =
      (isFirst && !this.#isTouched) || !(this.diff.files.length || this.diff.only_new);
    // Other files are fetched again as shown, so that a merge from the menu is for those.
    if (isUnread && now.tree !== this.diff.tree) await this.#load(false, false);
    else if (isUnread) this.#draw(now);
    this.#reload.hidden = now.tree === this.diff.tree;
    if (JSON.stringify(now.notes) !== JSON.stringify(this.notes)) this.showNotes(now.notes);
  });

  async #load(onlyNew = this.diff?.only_new ?? false, fresh = true) {
    try {
      this.#draw(await this.#fetch(onlyNew, fresh));
      say(this.#status, "");
    } catch (error) {
      if (this.diff) toast(reason(error));
      else say(this.#status, reason(error));
    }
  }

  /** @param {Diff} diff */
  #draw(diff) {
    this.diff = diff;
    this.#reload.hidden = true;
    this.actions.hidden = !mayWrite();
    const other = diff.only_new ? "Whole change" : "Since last review";
    fill(
      this.#head,
      h(
        "div",
        "",
        h("b", "", summary(diff)),
        size(diff),
        (diff.has_new || diff.only_new) &&
          button("quiet harmless", () => this.#load(!diff.only_new), other),
      ),
      this.#marks,
      ...cautions(diff),
      commitList(diff),
      mayWrite() &&
        diff.files.length > 0 &&
        h("p", "aside", "Choose a line to write a note on it."),
    );
    const known = this.#views;
    this.#views = new Map();
    for (const file of diff.files) {
      const key = `${file.id} ${file.old}`;
      const open = diff.files.length <= OPEN_UP_TO && !file.seen && !file.folded;
      const view = known.get(key) ?? new FileView(file, this, open && file.old !== file.new);
      this.#views.set(key, view);
    }
    const elements = [...this.#views.values()].map((view) => view.element);
    arrange(this.#files, elements);
    this.showNotes(diff.notes);
  }

  /** @param {Note[]} notes */
  showNotes = (notes) => {
    this.notes = notes;
    for (const view of this.#views.values()) view.drawNotes();
    const loose = notes.filter((note) => !this.diff?.files.some((it) => it.path === note.path));
    fill(this.#looseNotes, ...loose.map((it) => noteView(this.session, it, true, this.showNotes)));
    say(this.#send, `Send ${count(notes.length, "note")}`);
    this.#send.hidden = !notes.length;
    this.#offer();
  };

  async #sendNotes() {
    this.#send.disabled = true;
    try {
      /** @type {Sent} */
      const sent = await this.#writer.write("note/send", { session: this.session });
      this.showNotes([]);
      toast(sent.status === "queued" ? `Queued: ${sent.note}` : "Notes sent.");
    } catch (error) {
      toast(reason(error));
    }
    this.#send.disabled = false;
  }
}
