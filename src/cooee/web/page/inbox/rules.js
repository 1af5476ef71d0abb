// Making a rule from a permission, and the list of rules. `core/display/rules.py` has the same words.

/** @import { Ask, Offer, Rule } from "../net/records.js" */

import { call, Writer, write } from "../net/api.js";
import { mayWrite, refresh } from "../net/store.js";
import { button, fill, form, h, say } from "../ui/dom.js";
import { sheet, toast } from "../ui/notices.js";
import { count, dotted, oneLine, reason } from "../ui/text.js";

const EDITS = "Edits in each session's own worktree";
const DURATIONS = { "8h": "8 hours", "7d": "7 days", ever: "For good" };

/**
 * For a card. It stands out once the person is about to allow the same for the third time.
 * @param {Ask} ask @param {() => void} made
 */
export function alwaysButton(ask, made = () => {}) {
  const { offer } = ask;
  if (!offer) return null;
  const open = () => openNewRule(ask.id, offer, made);
  if (!offer.suggested) return button("quiet", open, "Always allow…");
  const why = h("small", "", "You have allowed this twice");
  return button("option suggested", open, h("span", "", "Always allow…", why));
}

/** @param {string} name @param {Record<string, string>} labels by value; the first is chosen */
function radios(name, labels) {
  const options = Object.entries(labels).map(([value, label], at) =>
    h("label", "", h("input", { type: "radio", name, value, checked: !at }), label),
  );
  return h("div", { class: "choices", role: "radiogroup", "aria-label": name }, ...options);
}

/** @param {Element} group */
const chosen = (group) => /** @type {HTMLInputElement} */ (group.querySelector(":checked")).value;

/** @param {string} ask @param {Offer} offer @param {() => void} made */
function openNewRule(ask, offer, made) {
  const scope = radios("Allow", { exact: "Exactly this", prefix: "A prefix" });
  const span = radios("How long", DURATIONS);
  const prefix = h("input", {
    value: offer.prefix,
    autocapitalize: "none",
    autocorrect: "off",
    spellcheck: "false",
  });
  const field = h("label", { class: "field", hidden: true }, "All that begins with", prefix);
  scope.addEventListener("change", () => {
    field.hidden = chosen(scope) === "exact";
  });
  const error = h("p", { class: "error", role: "alert" });
  const submit = h("button", "primary", "Always allow");
  const writer = new Writer();
  const make = async () => {
    if (submit.disabled) return;
    submit.disabled = true;
    const rule = { prefix: field.hidden ? null : prefix.value, duration: chosen(span) };
    try {
      await writer.write("ask/always", { ask, ...rule, via: "web" });
      made();
      dialog.close();
      toast("Allowed. Your rules are under the settings button.");
    } catch (failure) {
      say(error, reason(failure));
    }
    submit.disabled = false;
    refresh();
  };
  const caution = offer.command
    ? "For every agent, whatever it makes this command do."
    : "For every agent. Never .git or settings.";
  const dialog = sheet(
    "Always allow in this repository",
    form(
      { class: "launcher rule" },
      make,
      offer.command ? h("code", "", offer.command) : h("p", "", EDITS),
      offer.prefix && scope,
      offer.prefix && field,
      span,
      h("p", "aside", caution),
      error,
      submit,
    ),
  );
}

/** @param {Rule} rule */
function left({ expires_at }) {
  if (expires_at === null) return "for good";
  const minutes = Math.max(1, (expires_at - Date.now() / 1000) / 60);
  if (minutes > 47 * 60) return `${Math.round(minutes / 1440)}d left`;
  return minutes > 90 ? `${Math.round(minutes / 60)}h left` : `${Math.round(minutes)}m left`;
}

export async function openRules() {
  const list = h("ul", "rules");
  const note = h("p", { class: "aside", role: "status" }, "Fetching…");
  const error = h("p", { class: "error", role: "alert" });
  sheet("Rules", note, list, error);

  /** A revoked one keeps its place, or the next would slide under the finger. @param {Rule} rule */
  const line = (rule) => {
    const what = rule.command === null ? EDITS : `${rule.command}${rule.prefix ? " …" : ""}`;
    const place = oneLine(`${rule.host ? `${rule.host}:` : ""}${rule.repository}`);
    const facts = dotted(count(rule.uses, "use"), left(rule), rule.sandboxed && "in a sandbox");
    const remove = async () => {
      revoke.disabled = true;
      try {
        await write("rule/remove", { rule: rule.id });
        say(revoke, "Revoked");
        say(error, "");
      } catch (failure) {
        revoke.disabled = false;
        say(error, reason(failure));
      }
    };
    const revoke = button("danger", remove, "Revoke");
    const words = [h(rule.command ? "code" : "span", "", what), h("small", "", facts)];
    return h("li", "", h("div", "", ...words, h("small", "", place)), mayWrite() && revoke);
  };
  try {
    /** @type {Rule[]} */
    const rules = await call("rule/list");
    fill(list, ...rules.map(line));
    say(note, rules.length ? "" : "None yet. On a permission, “Always allow…” makes one.");
  } catch (failure) {
    say(note, "");
    say(error, reason(failure));
  }
  note.hidden = !note.textContent;
}
