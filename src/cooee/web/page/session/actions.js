// The sheet of what can be done to a session, and those that it leads to.

/** @import { Row, Session } from "../net/records.js" */

import { Writer, write } from "../net/api.js";
import { button, form, h, say } from "../ui/dom.js";
import { sheet, toast } from "../ui/notices.js";
import { oneLine, reason } from "../ui/text.js";
import { compare, groupOf } from "./comparing.js";
import { askAgent, merge } from "./merging.js";
import { discard, remove } from "./removing.js";

/** @param {string} method @param {Session} session */
export function act(method, session, params = {}) {
  write(method, { session: session.id, ...params }).catch((error) => toast(reason(error)));
}

/** @param {Row} row @param {Session} session */
export function showActions({ actions, marks }, session) {
  /** @param {string} label @param {string} hint @param {() => void} chosen */
  const option = (label, hint, chosen, kind = "option") => {
    const choose = () => {
      dialog.close();
      chosen();
    };
    return button(kind, choose, h("span", "", label, hint && h("small", "", hint)));
  };
  const ends = actions.includes("ctrl_c") ? "Sends Ctrl-C" : "Ends the running turn";
  const interrupts = actions.includes("interrupt") || actions.includes("ctrl_c");
  const stops = "Ends the process; the session stays listed";
  const interrupt = () => act("session/interrupt", session, { hold: true });
  const holds = session.queued ? ". Queued prompts are held" : "";
  const link = session.worktree?.pull_request;
  const pin = () => act("session/pin", session, { pinned: !session.pinned });
  const dialog = sheet(
    oneLine(session.name),
    h("p", "aside", session.cwd),
    ...marks.map(({ text, tone }) => h("p", `mark ${tone}`, text)),
    link && h("a", { href: link, target: "_blank", rel: "noreferrer" }, "Open the pull request"),
    h(
      "div",
      "pair",
      option("Rename…", "", () => rename(session), "harmless"),
      option(session.pinned ? "Unpin" : "Pin", "", pin, ""),
    ),
    groupOf(session).length > 0 &&
      option("Compare", "With the others that got its task", () => compare(session)),
    actions.includes("mend") &&
      option("Send back", "Asks the agent to fix it", () => askAgent("session/mend", session.id)),
    actions.includes("merge") && option("Merge…", "", () => merge(session.id, session.name)),
    actions.includes("pull_request") &&
      option("Pull request", "Asks the agent to push and open one", () =>
        askAgent("session/pull_request", session.id),
      ),
    interrupts && option("Interrupt", ends + holds, interrupt),
    actions.includes("stop") &&
      option("Stop", stops + holds, () => act("session/stop", session), "option danger"),
    option("Remove…", "Forgets the session", () => remove([session]), "option danger"),
    session.worktree &&
      option(
        "Discard…",
        session.worktree.continued ? "With its worktree" : "With its worktree and branch",
        () => discard([session]),
        "option danger",
      ),
  );
}

/** @param {Session} session */
function rename(session) {
  const writer = new Writer();
  const name = h("input", { "aria-label": "Name", required: true, autocapitalize: "off" });
  const error = h("p", { class: "error", role: "alert" });
  const submit = () =>
    writer.write("session/rename", { session: session.id, name: name.value }).then(
      () => dialog.close(),
      (failure) => say(error, reason(failure)),
    );
  const save = h("button", "primary", "Rename");
  const dialog = sheet("Rename", form({ class: "launcher" }, submit, name, error, save));
  name.value = session.host ? session.name.replace(`${session.host}/`, "") : session.name;
  name.focus();
  name.select();
}
