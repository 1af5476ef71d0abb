// Removing or discarding sessions, after one question.

/** @import { Session } from "../net/records.js" */

import { dropDraft } from "../device/drafts.js";
import { call, write } from "../net/api.js";
import { h } from "../ui/dom.js";
import { askFirst, sheet, toast } from "../ui/notices.js";
import { toInbox } from "../ui/route.js";
import { count, oneLine, reason } from "../ui/text.js";

/** @param {Session[]} sessions */
function nameOf(sessions) {
  const [first] = sessions;
  return first && sessions.length === 1 ? oneLine(first.name) : count(sessions.length, "session");
}

/** @param {Session[]} sessions */
export function remove(sessions, agreed = () => {}) {
  const trees = sessions.flatMap((each) => each.worktree ?? []);
  const unless =
    "are deleted, unless they hold work that is found nowhere else: then they are kept, and " +
    "you are told why.";
  const consequences =
    sessions.length > 1
      ? [
          sessions.map((each) => oneLine(each.name)).join(", "),
          "Their processes and jobs end, and cooee forgets their turns.",
          trees.length ? `Their worktrees and branches ${unless}` : "Their files stay.",
        ]
      : [
          "Its process and jobs end, and cooee forgets its turns.",
          trees[0]?.continued
            ? `Its worktree is deleted, unless it holds work. The branch ${trees[0].branch} stays.`
            : trees[0]
              ? `Its worktree and the branch ${trees[0].branch} ${unless}`
              : "The files in its folder stay.",
        ];
  askFirst(`Remove ${nameOf(sessions)}?`, consequences, "Remove", "danger", () => {
    agreed();
    return each("session/remove", sessions);
  });
}

/** What a discard takes, with what cannot be undone first. @param {Session[]} sessions */
export async function lossLines(sessions) {
  /** @type {[string[], string[]]} */
  const [lost, saved] = [[], []];
  for (const { id, name } of sessions) {
    /** @type {{saved: string[], lost: string[]}} */
    const found = await call("worktree/losses", { session: id });
    const whose = sessions.length > 1 ? ` (${oneLine(name)})` : "";
    lost.push(...found.lost.map((it) => `Gone for good: ${oneLine(it)}${whose}`));
    saved.push(...found.saved.map((it) => `In a ref for 30 days: ${oneLine(it)}${whose}`));
  }
  return lost.length || saved.length ? [...lost, ...saved] : ["Nothing is lost."];
}

/** @param {Session[]} sessions */
export async function discard(sessions, agreed = () => {}) {
  const lines = await lossLines(sessions).catch((error) => toast(reason(error)));
  if (!lines) return;
  const isContinued = sessions.some((each) => each.worktree?.continued);
  const branch = isContinued ? ". A branch that it continued stays" : " and branch";
  const which = sessions.length > 1 ? "Each" : "It";
  const consequences = [`${which} goes, with its worktree${branch}.`, ...lines];
  askFirst(`Discard ${nameOf(sessions)}?`, consequences, "Discard", "danger", () => {
    agreed();
    return each("session/discard", sessions);
  });
}

/** @param {string} method @param {Session[]} sessions */
async function each(method, sessions) {
  await toInbox();
  toast(`Removing ${nameOf(sessions)}…`);
  /** @type {Session[]} */
  const gone = [];
  /** @type {[string[], string[]]} */
  const [notes, failures] = [[], []];
  for (const session of sessions) {
    try {
      /** @type {{kept?: string[], ref?: string | null}} */
      const { kept, ref } = await write(method, { session: session.id });
      dropDraft(session.id);
      gone.push(session);
      notes.push(...(kept ?? []), ...(ref ? [`for 30 days, git has it as ${ref}`] : []));
    } catch (error) {
      failures.push(`${oneLine(session.name)}: ${reason(error)}`);
    }
  }
  const isWhole = gone.length === 1 && gone[0]?.worktree?.continued === false && !notes.length;
  const told = `Removed ${nameOf(gone)}${isWhole ? ", with its worktree and branch" : ""}.`;
  toast([...(gone.length ? [told] : []), ...failures].join(" "));
  // A toast would be gone before its path had been read.
  const title = gone.length > 1 ? "Work was kept" : "Its work was kept";
  if (notes.length) sheet(title, ...notes.map((why) => h("p", "", reason(why))));
}
