// A mod for Claude Code that stands in for cooee's hooks on tool calls. Claude waits for each hook,
// which slows quick calls by a third. This sends the same messages in batches, and holds a call up
// only if it may be a slow command. It takes those hooks out of cooee's plugin once it has reached
// the mailbox, so where mods cannot run, or cannot post, the hooks stay.
// It also tells what has been used, of which hooks and the transcript have only a part.
import { HEADERS, MAILBOX, OWN_TOOLS, PLUGIN, TRIGGERS } from "./config.js";

const GATHER_MS = 250;
const LONGEST_GATHER_MS = 1000;
const BATCH_CHARACTERS = 500_000;
const KEPT_CHARACTERS = 2000; // at each end of a long text in a result
const DECISION_MS = 3000;
// The daemon must know of these before their dialog opens, which would take a prompt as its answer.
const QUESTIONS = ["AskUserQuestion", "ExitPlanMode"];
// Each event that a mod hears is a trip to another thread, so a call's end is read from its result.
// The hook at the end of these tells more: the answers, or the mode or folder from then on.
const HEARD_TWICE = [
  ...QUESTIONS,
  ...["Edit", "Write", "NotebookEdit", "EnterPlanMode"],
  ...["EnterWorktree", "ExitWorktree", "Agent", "Task"],
];

/** @type {string[]} */
let waiting = [];
let size = 0;
let gathering = false;
let sending = Promise.resolve();
/** The hook of each call that is running, by its id. */
const running = new Map();
/** The working folder of the main conversation, and of each subagent. */
const folders = new Map();
/** Claude's total cost as last told, and the conversation that it was of. */
let counted = { of: "", usd: 0 };
let measuring = Promise.resolve();

async function post($, route, body, timeoutMs) {
  const init = { method: "POST", headers: HEADERS, body, timeoutMs };
  return await $.http.fetch(MAILBOX + route, init);
}

/** Resolves when the mailbox has all that has happened so far. */
function flush($) {
  if (waiting.length) {
    const body = `[${waiting.join(",")}]`;
    waiting = [];
    size = 0;
    sending = sending.then(() => post($, "/calls", body).catch(() => {}));
  }
  return sending;
}

/** The first after a pause goes at once, and those that follow it closely go together. */
function tell($, hook) {
  const text = JSON.stringify({ ...hook, at: Date.now() / 1000 });
  waiting.push(text);
  size += text.length;
  if (!gathering || size > BATCH_CHARACTERS) gather($);
}

function gather($, ms = GATHER_MS) {
  const isQuiet = !waiting.length;
  flush($);
  if (isQuiet || gathering) return;
  gathering = true;
  $.clock.after(ms, () => {
    gathering = false;
    gather($, Math.min(2 * ms, LONGEST_GATHER_MS));
  });
}

function shortened(value) {
  if (typeof value === "string" && value.length > 2 * KEPT_CHARACTERS) {
    return `${value.slice(0, KEPT_CHARACTERS)}…${value.slice(-KEPT_CHARACTERS)}`;
  }
  if (Array.isArray(value)) return value.slice(0, 20).map(shortened);
  if (!value || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, shortened(each)]));
}

/** The daemon's word on a command that may be slow. With none, it runs. */
async function decide($, hook) {
  try {
    await flush($);
    const body = JSON.stringify({ ...hook, cwd: await $.session.cwd() });
    return JSON.parse((await post($, "/bash", body, DECISION_MS)).text).hookSpecificOutput ?? {};
  } catch {
    return {};
  }
}

async function onCall($, e, next) {
  const { tool, tool_use_id, agentId, requestMeta: _, ...input } = e;
  if (!folders.has(agentId)) folders.set(agentId, await $.session.cwd());
  const call = { tool_name: tool, tool_input: input, tool_use_id, agent_id: agentId };
  const hook = { ...call, hook_event_name: "PreToolUse", cwd: folders.get(agentId) };
  if (tool.startsWith(OWN_TOOLS)) {
    await flush($); // these keep their hook, and may ask about a job that has just begun
  } else if (tool === "Bash" && TRIGGERS.some((word) => String(input.command).includes(word))) {
    const decision = await decide($, hook);
    if (decision.permissionDecision === "deny") return { deny: decision.permissionDecisionReason };
    call.tool_input = decision.updatedInput ?? input;
  } else {
    tell($, hook);
    if (QUESTIONS.includes(tool)) await flush($);
  }
  const given = call.tool_input === input ? e : { ...e, ...call.tool_input };
  return HEARD_TWICE.includes(tool) ? next(given) : run($, call, () => next(given));
}

/** One that fails has an event of its own, and one that is refused has none. */
async function run($, call, proceed) {
  const began = Date.now();
  running.set(call.tool_use_id, call);
  const outcome = await proceed().finally(() => running.delete(call.tool_use_id));
  if (outcome.isError || outcome.deny !== undefined) return outcome;
  const duration_ms = Date.now() - began;
  if (/\b(cd|pushd|popd)\b/.test(call.tool_input.command ?? "")) {
    folders.set(call.agent_id, await $.session.cwd());
  }
  const ended = { hook_event_name: "PostToolUse", cwd: folders.get(call.agent_id), duration_ms };
  tell($, { ...call, ...ended, tool_response: shortened(outcome.result) });
  if (call.asked) await flush($); // it is evidence for an answer
  return outcome;
}

/** The request has no id, and a hook of the user's may have rewritten its input. The daemon pairs
 * it with the call's end by that input. */
async function onRequest($, e, next) {
  const isLike = (call) => call.tool_name === e.tool_name && call.agent_id === e.agent_id;
  const alike = [...running.values()].filter((call) => isLike(call) && !call.asked);
  const input = JSON.stringify(e.tool_input);
  const call = alike.find((each) => JSON.stringify(each.tool_input) === input) ?? alike.at(-1);
  if (call) Object.assign(call, { tool_input: e.tool_input, asked: true });
  await flush($);
  return next(e);
}

function onEnd($, e, next) {
  folders.set(e.agent_id, e.cwd);
  tell($, { ...e, tool_response: shortened(e.tool_response), error: shortened(e.error) });
  return next(e);
}

/** The hooks that stay must not overtake the calls that came before them. */
async function inOrder($, e, next) {
  folders.delete(e.agent_id);
  await flush($);
  return next(e);
}

/** Claude's total goes on from an earlier one after a resume or a fork, and starts again at /clear.
 * So the first that is seen of a conversation is only where counting begins. */
async function tellUsage($, more, withLimits) {
  const { startedAt, context, rateLimits, cost: total } = await $.session.usage();
  const now = { of: `${await $.session.id()} ${startedAt}`, usd: total?.usd ?? 0 };
  const cost = now.of === counted.of ? Math.max(0, now.usd - counted.usd) : 0;
  counted = now;
  const limits = withLimits ? rateLimits : []; // else they may be hours old
  const body = { ...more, model: await $.session.model(), context, cost, limits };
  await post($, "/usage", JSON.stringify(body), DECISION_MS);
}

function measure($, more = {}, withLimits = false) {
  measuring = measuring.then(() => tellUsage($, more, withLimits)).catch(() => {});
  return measuring;
}

async function onTurnStart($, e, next) {
  if (!e.agentId) await measure($);
  return next(e);
}

async function onTurnComplete($, e, next) {
  await measure($, { [e.agentId ? "aside" : "main"]: e.usage }, Boolean(e.usage));
  return next(e);
}

async function onMeasure($, e, next) {
  await measure($, {}, e.changed.includes("rateLimits"));
  return next(e);
}

async function onCompact($, e, next) {
  await measure($);
  const outcome = await next(e);
  await measure($, { aside: outcome.usage });
  return outcome;
}

async function onSessionEnd($, e, next) {
  await measure($);
  return inOrder($, e, next);
}

async function takeOver($, e, next) {
  if (e.provenance !== PLUGIN || !(await post($, "/calls", "[]", DECISION_MS)).ok) return next(e);
  const isReplaced = ({ event, url }) =>
    /^(Pre|Post)ToolUse/.test(event) && [`${MAILBOX}/hook`, `${MAILBOX}/bash`].includes(url);
  const hooks = e.provides.hooks.filter((each) => !isReplaced(each));
  return next({ ...e, provides: { ...e.provides, hooks } });
}

export function register(on) {
  on("plugin.register", takeOver);
  on("tool.call", onCall);
  // No RegExp here: Claude tests one in the mod's thread, so every call would make the trip.
  on("classic.PostToolUse", { tool_name: HEARD_TWICE }, onEnd);
  on("classic.PostToolUseFailure", onEnd);
  on("classic.PermissionRequest", onRequest);
  on("classic.UserPromptSubmit", inOrder);
  on("classic.Stop", inOrder);
  on("classic.StopFailure", inOrder);
  on("classic.Interrupt", inOrder);
  on("classic.SubagentStop", inOrder);
  on("session.end", onSessionEnd);
  on("session.measure", onMeasure);
  on("session.compact", onCompact);
  on("turn.start", onTurnStart);
  on("turn.complete", onTurnComplete);
}
