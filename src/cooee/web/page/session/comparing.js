// The sessions of a group side by side, and keeping one of them.

/** @import { Comparison, Session } from "../net/records.js" */

import { dropDraft } from "../device/drafts.js";
import { call, gathered, Writer } from "../net/api.js";
import { mayWrite, onChange, store } from "../net/store.js";
import { button, fill, h, say } from "../ui/dom.js";
import { markdown } from "../ui/markdown.js";
import { askFirst, sheet, toast } from "../ui/notices.js";
import { sessionUrl, trackSheets } from "../ui/route.js";
import { sideways } from "../ui/sideways.js";
import { count, oneLine, reason } from "../ui/text.js";
import { lossLines } from "./removing.js";

const DISCARD_WAIT = 600_000;
/** @type {Record<string, string>} */
const TONES = {
  passed: "good",
  merged: "good",
  waiting: "attention",
  failed: "bad",
  conflicts: "bad",
};

/** Empty unless there is another to compare it with. @param {Session} session */
export function groupOf({ group }) {
  const found = store.rows.flatMap(({ session }) =>
    group && session?.group === group ? session : [],
  );
  return found.length > 1 ? found : [];
}

/** @param {Session} session */
export function compare(session) {
  const status = h("p", { class: "aside", role: "status" }, "Comparing…");
  const table = h("table", "figures-compared");
  const columns = h("div", "compared");
  const dialog = sheet("Compare", status, sideways(table), columns);
  dialog.classList.add("wide");
  let followed = "";

  /** @param {Session} it @param {string} tab */
  async function open(it, tab) {
    dialog.close();
    await trackSheets();
    location.hash = sessionUrl(it.id, tab);
  }

  /** @param {Comparison} found */
  async function draw({ members, labels, facts }) {
    const answers = await markdown(members.map((it) => it.answer ?? ""));
    const sessions = members.map((it) => it.session);
    const lines = facts.map(({ label, words }) => {
      const cells = words.map((word) => h("td", `mark ${TONES[word] ?? ""}`, word));
      return h("tr", "", h("th", { scope: "row" }, label), ...cells);
    });
    const heads = labels.map((label) => h("th", { scope: "col" }, label));
    fill(table, h("tr", "", h("td"), ...heads), ...lines);
    const drawn = sessions.map((it, at) =>
      h(
        "section",
        { "aria-label": labels[at] },
        h(
          "div",
          "",
          h("h3", "", labels[at]),
          button("harmless", () => open(it, "changes"), "Changes"),
          mayWrite() && button("", () => keep(it, sessions, dialog), "Keep…"),
        ),
        answers[at],
      ),
    );
    fill(columns, ...drawn);
  }

  const follow = gathered(async () => {
    const group = groupOf(session);
    const facts = JSON.stringify(group.map((it) => [it.name, it.state, it.worktree, it.usage]));
    if (facts === followed) return;
    followed = facts;
    try {
      await draw(await call("view/comparison", { of: (group[0] ?? session).id }));
      say(status, "");
    } catch (error) {
      say(status, reason(error));
    }
  });
  onChange.add(follow);
  dialog.addEventListener("close", () => onChange.delete(follow));
  follow();
}

/** @param {Session} kept @param {Session[]} all @param {HTMLDialogElement} dialog */
async function keep(kept, all, dialog) {
  const others = all.filter((it) => it !== kept);
  const agreed = async () => {
    await trackSheets();
    location.hash = sessionUrl(kept.id, "changes");
    toast("Discarding the others…");
    try {
      /** @type {{session: string}[]} */
      const dropped = await new Writer().write("group/keep", { session: kept.id }, DISCARD_WAIT);
      for (const { session } of dropped) dropDraft(session);
      toast(`Kept ${oneLine(kept.name)}, and discarded ${count(dropped.length, "session")}.`);
    } catch (error) {
      toast(reason(error));
    }
  };
  try {
    const lines = await lossLines(others);
    if (!dialog.open) return;
    const told = `This discards ${count(others.length, "other")}, with worktree and branch.`;
    askFirst(`Keep ${oneLine(kept.name)}?`, [told, ...lines], "Keep it", "danger", () => {
      dialog.close();
      return agreed();
    });
  } catch (error) {
    sheet("Not kept", h("p", "", reason(error)));
  }
}
