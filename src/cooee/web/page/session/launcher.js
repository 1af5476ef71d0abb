// The quick composer, which starts a session.

/** @import { Chosen } from "./choices.js" */

import { draftOf, keepDraft } from "../device/drafts.js";
import { call, mayHaveRun, requestId, writeOnce } from "../net/api.js";
import { onChange, rowOf } from "../net/store.js";
import { fill, form, h, say } from "../ui/dom.js";
import { sheet, toast } from "../ui/notices.js";
import { sessionUrl, trackSheets } from "../ui/route.js";
import { oneLine, reason } from "../ui/text.js";
import { fit, textbox } from "../ui/textbox.js";
import { Chooser, oneOffs, VERBATIM } from "./choices.js";
import { outboxOf } from "./outbox.js";

const DRAFT = "/new"; // no session has this id
const LAST_AGENT = "cooee.agent"; // where the first release kept it
const LIST_WAIT = 3000;
const START_WAIT = 1_200_000; // for the set-up of worktrees
const TYPING_PAUSE = 300; // in the folder, before its choices are fetched
const OTHER_CHOICES = "These are your last choices in that folder. Check them, and start again.";
const UNCONFIRMED = "It may have started. Started again as it is, it counts once.";

/**
 * The folder and the usual choices stay after a start, for a repository that has none of its own.
 * An earlier release kept `agent` and `worktree` in place of `chosen`.
 * @typedef {{task: string, folder: string} & ReturnType<Chooser["wish"]>} Wish
 * @typedef {{task?: string, folder?: string, chosen?: Chosen, agent?: string, worktree?: boolean,
 *   sent?: {id: string, wish: string} | null}} Draft
 */

/** @param {Draft} changes */
function keep(changes) {
  keepDraft(DRAFT, { ...draftOf(DRAFT), ...changes });
}

/**
 * Until then it has no pane, and keys would go nowhere.
 * @param {string} session @returns {Promise<void>}
 */
function listed(session) {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      onChange.delete(look);
      resolve();
    };
    const look = () => rowOf(session) && done();
    const timer = setTimeout(done, LIST_WAIT);
    onChange.add(look);
    look();
  });
}

/**
 * The request id is stored first, so that the same wish after a lost reply starts nothing more.
 * @param {Wish} wish @returns {Promise<{id: string, name: string, warnings: string[]}>}
 */
async function startOnce(wish) {
  const { sent } = /** @type {Draft} */ (draftOf(DRAFT));
  const id = sent?.wish === JSON.stringify(wish) ? sent.id : requestId();
  keep({ sent: { id, wish: JSON.stringify(wish) } });
  const session = await writeOnce(id, "view/start", wish, START_WAIT).catch((error) => {
    if (!mayHaveRun(error)) keep({ sent: null });
    throw error;
  });
  await listed(session.id);
  // What was typed on after Enter begins the session's next prompt.
  const { task = "", chosen } = /** @type {Draft} */ (draftOf(DRAFT));
  const isSame = task === wish.task || (wish.task && task.startsWith(wish.task));
  if (isSame && task !== wish.task) outboxOf(session.id).type(task.slice(wish.task.length));
  const next = chosen && { ...chosen, ...oneOffs(), agents: chosen.agents.slice(0, 1) };
  keep({ task: isSame ? "" : task, sent: null, ...(next && { chosen: next }) });
  return session;
}

export function openLauncher() {
  /** @type {Draft} */
  const draft = draftOf(DRAFT);
  const task = textbox("Task");
  const recent = h("datalist", { id: "folders" });
  const folder = h("input", { list: "folders", ...VERBATIM });
  const error = h("p", { class: "error", role: "alert" });
  const start = h("button", "primary", "Start");
  const earlier = draft.agent ?? localStorage.getItem(LAST_AGENT);
  const usual = { agents: earlier ? [earlier] : [], worktree: draft.worktree ?? false, tuning: {} };
  const chooser = new Chooser({ ...usual, ...oneOffs(), ...draft.chosen }, describeTask);
  /** @type {Promise<{agents: string[], folders: string[]}> | null} */
  let installed = null;
  /** The folder whose choices are on show. @type {string | null} */
  let loadedFor = null;
  let typingPause = 0;

  /** @returns {Wish} */
  const wish = () => ({ task: task.value, folder: folder.value.trim(), ...chooser.wish() });
  const save = () =>
    keep({ task: task.value, folder: folder.value.trim(), chosen: chooser.chosen });

  function describeTask() {
    const isCommand = chooser.wish().agent === "command";
    task.placeholder = isCommand ? "A shell command…" : "What should it do?";
    task.required = isCommand;
    task.spellcheck = !isCommand;
    task.autocapitalize = isCommand ? "off" : "sentences";
    task.setAttribute("autocorrect", isCommand ? "off" : "on");
    task.classList.toggle("mono", isCommand);
    say(start, chooser.members.length > 1 ? `Start ${chooser.members.length}` : "Start");
  }

  async function submit() {
    if (start.disabled) return;
    start.disabled = true;
    say(error, "");
    const typed = task.value;
    try {
      const seen = loadedFor !== null && JSON.stringify(chooser.wish());
      await load(); // Enter may come before the choices have
      if (seen && seen !== JSON.stringify(chooser.wish())) throw new Error(OTHER_CHOICES);
      save();
      const session = await startOnce({ ...wish(), task: typed });
      if (!dialog.open) return toast(`Started ${oneLine(session.name)}.`);
      dialog.close();
      if (session.warnings[0]) toast(reason(session.warnings[0]));
      // Replacing the sheet's entry would not do: WebKit keeps its state, and we would step back.
      await trackSheets();
      location.hash = sessionUrl(session.id);
    } catch (failure) {
      const doubt = draftOf(DRAFT).sent && mayHaveRun(failure) ? ` ${UNCONFIRMED}` : "";
      if (dialog.open) say(error, reason(failure) + doubt);
      else toast(`New session: ${reason(failure)}`);
    }
    start.disabled = false;
  }

  async function load() {
    installed ??= call("view/launchers");
    const known = await installed.catch((failure) => {
      installed = null;
      throw failure;
    });
    if (!folder.required) {
      fill(recent, ...known.folders.map((value) => h("option", { value })));
      folder.value ||= known.folders[0] ?? "~";
      folder.required = true;
    }
    const wanted = folder.value.trim();
    if (wanted === loadedFor) return;
    const offered = await call("view/choices", { folder: wanted, agents: known.agents });
    if (wanted !== folder.value.trim() || wanted === loadedFor) return;
    loadedFor = wanted;
    // One that may have started counts once only if it is sent again as it was.
    chooser.take(offered, draftOf(DRAFT).sent?.wish === JSON.stringify(wish()));
    describeTask();
  }

  const loadOrTell = () => load().catch((failure) => say(error, reason(failure)));
  const dialog = sheet(
    "New session",
    form(
      { class: "launcher" },
      submit,
      task,
      chooser.agents,
      h("label", "field", "Folder", folder, recent),
      chooser.worktree,
      chooser.more,
      error,
      start,
    ),
  );
  task.value = draft.task ?? "";
  folder.value = draft.folder ?? "";
  if (draft.sent?.wish === JSON.stringify(wish())) say(error, UNCONFIRMED);
  dialog.addEventListener("input", save);
  folder.addEventListener("input", () => {
    clearTimeout(typingPause);
    typingPause = setTimeout(loadOrTell, TYPING_PAUSE);
  });
  describeTask();
  fit(task);
  task.focus();
  loadOrTell();
}
