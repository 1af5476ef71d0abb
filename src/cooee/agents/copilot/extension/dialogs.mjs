// Permissions and questions. Copilot's own dialog stays open, and the first answer wins.

const LOOK_MS = 500;
const KINDS = [
  "permission",
  "elicitation",
  "user_input",
  "exit_plan_mode",
  "auto_mode_switch",
  "session_limits_exhausted",
];

export function dialogs(session, mailbox, mayAnswer) {
  const { permissions, ui } = session.rpc;
  const answering = {
    permission: (requestId, result) =>
      permissions.handlePendingPermissionRequest({ requestId, result }),
    elicitation: (requestId, result) => ui.handlePendingElicitation({ requestId, result }),
    user_input: (requestId, response) => ui.handlePendingUserInput({ requestId, response }),
    exit_plan_mode: (requestId, response) => ui.handlePendingExitPlanMode({ requestId, response }),
  };
  const answers = new Map(); // whether ours was the one that counted, by request
  const calls = new Map(); // the names of the tools that are running, by call
  const events = {};

  for (const kind of KINDS) {
    events[`${kind}.requested`] = ({ requestId: id, resolvedByHook, ...request }) => {
      if (resolvedByHook) return;
      const tool = calls.get(request.permissionRequest?.toolCallId);
      mailbox.tell("dialog", { id, kind, request: { ...withoutContents(request), tool } });
    };
    events[`${kind}.completed`] = ({ requestId: id, ...request }) => {
      const ours = answers.get(id) ?? Promise.resolve(false);
      answers.delete(id);
      mailbox.tell(
        "closed",
        ours.then((ok) => ({ id, kind, ok, request })),
      );
    };
  }

  // Without the person's consent no event tells of a permission, but Copilot still lists them.
  let listed = new Set();
  let looking;
  async function look() {
    const { items } = await permissions.pendingRequests();
    const now = new Set(items.map((it) => it.requestId));
    for (const { requestId: id, request } of items) {
      const text = request.fullCommandText ?? request.fileName ?? request.intention;
      if (!listed.has(id)) mailbox.tell("dialog", { id, kind: "listed", text });
    }
    for (const id of listed) if (!now.has(id)) mailbox.tell("closed", { id });
    listed = now;
    looking = calls.size || now.size ? setTimeout(look, LOOK_MS) : undefined;
  }

  events["tool.execution_start"] = ({ toolCallId, toolName }) => {
    calls.set(toolCallId, toolName);
    if (!mayAnswer && !looking) looking = setTimeout(look, LOOK_MS);
  };
  events["tool.execution_complete"] = ({ toolCallId }) => calls.delete(toolCallId);
  events["session.idle"] = () => calls.clear();

  function answer({ id, kind, reply }) {
    const taken = (async () => (await answering[kind](id, reply)).success)().catch((error) => {
      mailbox.tell("unanswered", { id, text: error.message });
      return false;
    });
    answers.set(id, taken);
  }

  return { events, orders: { answer } };
}

/** A request to write has the whole file several times over, beside its diff. */
function withoutContents({ permissionRequest: asked, promptRequest: shown, ...rest }) {
  if (!asked) return rest;
  const contents = { newFileContents: undefined, fileEdits: undefined };
  const edited = asked.fileEdits?.map((it) => ({ before: it.before?.path, after: it.after?.path }));
  return {
    permissionRequest: { ...asked, ...contents, edited },
    promptRequest: { ...shown, ...contents, diff: undefined },
  };
}
