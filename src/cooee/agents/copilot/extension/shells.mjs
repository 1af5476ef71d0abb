// Moving slow commands to Copilot's background, and telling of those that run there as jobs.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

const GATHER_MS = 50; // a command changes Copilot's list a dozen times
const NOTICE_MS = 1500; // only the notice to the model has the exit code, and it follows the list
const DETACHED_MS = 20_000;
const HELD = 1 << 20; // characters of output, while a command is not yet a job
const WRITTEN = 64 << 20;

export function shells(session, mailbox, { wait, output }) {
  const { tasks } = session.rpc;
  const calls = new Map(); // of the bash tool, by id
  const known = new Map(); // running shells, by Copilot's id
  let gathering;
  let looking = Promise.resolve();

  function look() {
    looking = looking
      .then(async () => {
        const listed = (await tasks.list()).tasks;
        for (const task of listed)
          if (task.type === "shell" && task.status === "running") see(task);
        for (const [id, shell] of known) {
          const status = listed.find((it) => it.id === id)?.status;
          if (status === "running") continue;
          shell.cancelled = !shell.exited && (status ?? "cancelled") === "cancelled";
          if (shell.job && !shell.cancelled) shell.ending ??= setTimeout(end, NOTICE_MS, id);
          else end(id);
        }
      })
      .catch(console.error);
    return looking;
  }

  /** A task does not name its call, so they are paired by the command. */
  function see(task) {
    if (!known.has(task.id)) {
      const call = [...calls.values()].find((it) => !it.paired && it.command === task.command);
      const shell = { call: Object.assign(call ?? { output: "" }, { paired: true }) };
      known.set(task.id, shell);
      if (task.executionMode === "sync") {
        const left = Date.parse(task.startedAt) + 1000 * wait - Date.now();
        shell.origin = "auto_backgrounded";
        if (wait) shell.timer = setTimeout(move, Math.min(left, 2 ** 31 - 1), task.id);
        mailbox.tell("shell", { id: task.id, text: task.command });
      }
    }
    const shell = known.get(task.id);
    if (task.executionMode === "sync" || shell.job) return;
    shell.job = randomBytes(4).toString("hex");
    if (!task.logPath) {
      fs.mkdirSync(output, { recursive: true, mode: 0o700 });
      shell.call.file = path.join(output, shell.job);
      fs.writeFileSync(shell.call.file, shell.call.output);
    }
    if (task.attachmentMode === "detached") awaitDetached(task.id);
    mailbox.tell("job", {
      id: shell.job,
      text: task.command,
      kind: shell.origin ?? "background",
      task: task.id,
      output: task.logPath ?? shell.call.file,
      seconds: (Date.now() - Date.parse(task.startedAt)) / 1000,
    });
  }

  /** No event tells of a detached shell's end. */
  async function awaitDetached(id) {
    for (let cursor; known.has(id); ) {
      const read = await tasks.readOutput({ id, cursor, waitMs: DETACHED_MS });
      cursor = read.cursor;
      if (!read.exit) continue;
      if (read.exit.status !== "cancelled") noteExit({ shellId: id, ...read.exit });
      return tasks.refresh().then(look);
    }
  }

  async function move(id, origin) {
    const shell = known.get(id);
    if (!shell || shell.job) return;
    shell.origin = origin ?? shell.origin;
    await tasks.promoteToBackground({ id });
    await look();
  }

  function end(id) {
    const shell = known.get(id);
    if (!known.delete(id)) return;
    clearTimeout(shell.timer);
    if (!shell.job) return;
    calls.delete(shell.call.id);
    mailbox.tell("job_ended", { id: shell.job, ok: !shell.cancelled, status: shell.exitCode });
  }

  function noteExit({ shellId, exitCode }) {
    if (known.has(shellId)) Object.assign(known.get(shellId), { exitCode, exited: true });
  }

  const events = {
    joined: look,
    "session.background_tasks_changed"() {
      if (gathering) return;
      gathering = setTimeout(() => {
        gathering = undefined;
        look();
      }, GATHER_MS);
    },
    "tool.execution_start"({ toolCallId: id, toolName, arguments: given }) {
      if (toolName === "bash")
        calls.set(id, { id, command: given?.command, output: "", written: 0, began: Date.now() });
    },
    "permission.completed"({ toolCallId }) {
      if (calls.has(toolCallId)) calls.get(toolCallId).began = Date.now();
    },
    "tool.shell_output"({ toolCallId, text }) {
      const call = calls.get(toolCallId);
      if (!call) return;
      if (!call.file) call.output = (call.output + text).slice(-HELD);
      else if (call.written < WRITTEN) {
        call.written += text.length;
        fs.appendFileSync(call.file, call.written < WRITTEN ? text : "\n(cooee keeps no more)\n");
      }
    },
    async "tool.execution_complete"({ toolCallId, shellExecution, result }) {
      for (const part of result?.contents ?? []) if (part.type === "shell_exit") noteExit(part);
      const call = calls.get(toolCallId);
      if (!call) return;
      const seconds = (Date.now() - call.began) / 1000;
      if (shellExecution?.exitCode !== undefined)
        mailbox.tell("took", { text: call.command, seconds });
      else await look();
      if (!call.file) calls.delete(toolCallId);
    },
    "system.notification": ({ kind }) => kind.shellId && noteExit(kind),
    // After the turn that its end begins, so that the session never seems to rest in between.
    "assistant.turn_start"() {
      for (const [id, shell] of known) if (shell.job && shell.exited) end(id);
    },
  };

  const orders = {
    async background({ id, origin }) {
      await look();
      for (const each of id ? [id] : [...known.keys()]) await move(each, origin);
    },
    stop_job: ({ id }) => tasks.cancel({ id }).then(look),
  };

  return { events, orders };
}
