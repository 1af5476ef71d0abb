// The quick composer, which starts a session.

import { call, Writer } from "../net/api.js";
import { fill, form, h, say } from "../ui/dom.js";
import { sheet, switchRow } from "../ui/notices.js";
import { sessionUrl } from "../ui/route.js";
import { reason } from "../ui/text.js";
import { textbox } from "../ui/textbox.js";

const LAST_AGENT = "cooee.agent";
let draft = ""; // a sheet is easily closed by mistake

export async function openLauncher() {
  const writer = new Writer();
  const task = textbox("Task");
  const agents = h("div", { class: "choices", role: "radiogroup", "aria-label": "Agent" });
  const recent = h("datalist", { id: "folders" });
  const verbatim = { autocapitalize: "off", autocorrect: "off", spellcheck: "false" };
  const folder = h("input", { list: "folders", required: true, ...verbatim });
  const worktree = h("input");
  const error = h("p", { class: "error", role: "alert" });
  const start = h("button", { class: "primary", disabled: true }, "Start");
  const agent = () => agents.querySelector("input:checked")?.getAttribute("value") ?? "";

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
    try {
      const session = await writer.write("view/start", {
        agent: agent(),
        task: task.value,
        folder: folder.value.trim(),
        worktree: worktree.checked,
      });
      localStorage.setItem(LAST_AGENT, agent());
      draft = "";
      dialog.close();
      location.hash = sessionUrl(session.id);
    } catch (failure) {
      say(error, reason(failure));
    }
    start.disabled = false;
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
  task.value = draft;
  task.addEventListener("input", () => {
    draft = task.value;
  });
  agents.addEventListener("change", describeTask);
  describeTask();
  task.focus();

  try {
    /** @type {{agents: string[], folders: string[]}} */
    const known = await call("view/launchers");
    const chosen = known.agents.find((each) => each === localStorage.getItem(LAST_AGENT));
    const choices = known.agents.map((value) => {
      const checked = value === (chosen ?? known.agents[0]);
      return h("label", "", h("input", { type: "radio", name: "agent", value, checked }), value);
    });
    fill(agents, ...choices);
    fill(recent, ...known.folders.map((value) => h("option", { value })));
    folder.value ||= known.folders[0] ?? "~";
    describeTask();
    start.disabled = false;
  } catch (failure) {
    say(error, reason(failure));
  }
}
