// The quick composer, which starts a session.

import { draftOf, keepDraft } from "../device/drafts.js";
import { call, mayHaveRun, requestId, writeOnce } from "../net/api.js";
import { onChange, rowOf } from "../net/store.js";
import { fill, form, h, say } from "../ui/dom.js";
import { sheet, switchRow, toast } from "../ui/notices.js";
import { sessionUrl, trackSheets } from "../ui/route.js";
import { oneLine, reason } from "../ui/text.js";
import { fit, textbox } from "../ui/textbox.js";
import { outboxOf } from "./outbox.js";

const DRAFT = "/new"; // no session has this id
const LAST_AGENT = "cooee.agent"; // where the first release kept it
const LIST_WAIT = 3000;
const UNCONFIRMED = "It may have started. Started again as it is, it counts once.";

/**
 * The choices stay after a start, for the next one.
 * @typedef {{agent: string, task: string, folder: string, worktree: boolean}} Wish
 * @typedef {Partial<Wish> & {sent?: {id: string, wish: string} | null}} Draft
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
 * @param {Wish} wish @returns {Promise<{id: string, name: string}>}
 */
async function startOnce(wish) {
  const { sent } = /** @type {Draft} */ (draftOf(DRAFT));
  const id = sent?.wish === JSON.stringify(wish) ? sent.id : requestId();
  keep({ ...wish, sent: { id, wish: JSON.stringify(wish) } });
  const session = await writeOnce(id, "view/start", wish).catch((error) => {
    if (!mayHaveRun(error)) keep({ sent: null });
    throw error;
  });
  await listed(session.id);
  // What was typed on after Enter begins the session's next prompt.
  const { task = "" } = /** @type {Draft} */ (draftOf(DRAFT));
  const isSame = task === wish.task || (wish.task && task.startsWith(wish.task));
  if (isSame && task !== wish.task) outboxOf(session.id).type(task.slice(wish.task.length));
  keep({ task: isSame ? "" : task, sent: null });
  return session;
}

export function openLauncher() {
  /** @type {Draft} */
  const draft = draftOf(DRAFT);
  const task = textbox("Task");
  const agents = h("div", { class: "choices", role: "radiogroup", "aria-label": "Agent" });
  const recent = h("datalist", { id: "folders" });
  const verbatim = { autocapitalize: "off", autocorrect: "off", spellcheck: "false" };
  const folder = h("input", { list: "folders", ...verbatim });
  const worktree = h("input");
  const error = h("p", { class: "error", role: "alert" });
  const start = h("button", "primary", "Start");
  const agent = () => agents.querySelector("input:checked")?.getAttribute("value") ?? "";

  /** @returns {Wish} */
  const wish = () => ({
    agent: agent() || (draft.agent ?? localStorage.getItem(LAST_AGENT) ?? ""),
    task: task.value,
    folder: folder.value.trim(),
    worktree: worktree.checked,
  });

  function describeTask() {
    const isCommand = agent() === "command";
    task.placeholder = isCommand ? "A shell command…" : "What should it do?";
    task.required = isCommand;
    task.spellcheck = !isCommand;
    task.autocapitalize = isCommand ? "off" : "sentences";
    task.setAttribute("autocorrect", isCommand ? "off" : "on");
    task.classList.toggle("mono", isCommand);
  }

  async function submit() {
    if (start.disabled) return;
    start.disabled = true;
    say(error, "");
    const typed = task.value;
    try {
      if (!agent()) await loading.catch(load); // Enter may come before the agents have
      const session = await startOnce({ ...wish(), task: typed });
      if (!dialog.open) return toast(`Started ${oneLine(session.name)}.`);
      dialog.close();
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
    /** @type {{agents: string[], folders: string[]}} */
    const known = await call("view/launchers");
    const chosen = known.agents.find((each) => each === wish().agent) ?? known.agents[0];
    const choices = known.agents.map((value) => {
      const checked = value === chosen;
      return h("label", "", h("input", { type: "radio", name: "agent", value, checked }), value);
    });
    fill(agents, ...choices);
    fill(recent, ...known.folders.map((value) => h("option", { value })));
    folder.value ||= known.folders[0] ?? "~";
    folder.required = true;
    describeTask();
  }

  const dialog = sheet(
    "New session",
    form(
      { class: "launcher" },
      submit,
      task,
      agents,
      h("label", "field", "Folder", folder, recent),
      switchRow("New worktree", "Work on a branch and a copy of its own", worktree),
      error,
      start,
    ),
  );
  task.value = draft.task ?? "";
  folder.value = draft.folder ?? "";
  worktree.checked = draft.worktree ?? false;
  if (draft.sent?.wish === JSON.stringify(wish())) say(error, UNCONFIRMED);
  dialog.addEventListener("input", () => keep(wish()));
  agents.addEventListener("change", describeTask);
  describeTask();
  fit(task);
  task.focus();
  const loading = load();
  loading.catch((failure) => say(error, reason(failure)));
}
