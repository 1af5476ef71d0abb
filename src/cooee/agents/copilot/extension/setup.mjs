// What the person can change in a running Copilot, and a new process would not have.

const CHANGES = [
  "joined",
  "session.model_change",
  "session.mode_changed",
  "session.permissions_changed",
];

export function setup(session, mailbox) {
  const { rpc } = session;

  async function read() {
    const [model, mode, approval, paths, agent, schedule, tasks, sandbox] = await Promise.all([
      rpc.model.getCurrent(),
      rpc.mode.get(),
      rpc.permissions.getMode(),
      rpc.permissions.paths.list(),
      rpc.agent.getCurrent(),
      rpc.schedule.list(),
      rpc.tasks.list(),
      rpc.sandbox.getEnforcementStatus(),
    ]);
    return {
      setup: {
        flags: {
          "--model": model.modelId,
          "--reasoning-effort": model.reasoningEffort,
          "--context": model.contextTier,
          "--mode": mode,
          "--agent": agent.agent?.name,
        },
        approval: approval.mode,
        paths: JSON.stringify(paths),
        has_work: schedule.entries.length > 0 || tasks.tasks.some((it) => it.status === "running"),
        sandboxed: sandbox.required,
      },
    };
  }

  const events = Object.fromEntries(CHANGES.map((it) => [it, () => mailbox.tell("setup", read())]));
  events["sandbox.decision"] = ({ outcome }) => outcome === "inactive" || mailbox.tell("sandboxed");
  return { events, orders: { may_sleep: () => mailbox.tell("may_sleep", read()) } };
}
