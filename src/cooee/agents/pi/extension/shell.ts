// Runs a command as pi's own bash tool does, but so that a keeper can take it over while it runs.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Readable } from "node:stream";
import type { BashOperations } from "@earendil-works/pi-coding-agent";
import { type Jobs, processWide, safely } from "./shared.ts";

type Options = Parameters<BashOperations["exec"]>[2];

/** Once pi is gone, only a parent of the command's own can learn its exit status. */
const REPORTER = '"$@" 2>&1 3>&-; status=$?; echo $status >&3; exit $status';
/** How long pi's own tool waits on a pipe that `cmd &` keeps open. */
const LINGER_MS = 100;
const CARRIED_BYTES = 512 * 1024;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The commands in the foreground. As with pi's own tool, they end when pi does. */
export const foreground = processWide("shells", () => {
  const running = new Set<Run>();
  process.on("exit", () => {
    for (const run of running) run.kill();
  });
  return running;
});

export class Run {
  readonly id = randomBytes(4).toString("hex");
  readonly began = Date.now();
  readonly result: Promise<{ exitCode: number | null }>;
  /** In seconds since 1970, if the call has a timeout. */
  readonly deadline?: number;
  moved = false;
  private readonly child;
  private readonly output: Readable;
  private carried = Buffer.alloc(0);
  private ending?: Error;
  private timers: NodeJS.Timeout[] = [];
  private linger?: NodeJS.Timeout;
  private settle: (exitCode: number | null, error?: Error) => void = () => {};

  constructor(
    argv: string[],
    cwd: string,
    private readonly options: Options,
    private readonly onMoved: (run: Run, origin: string) => void,
    private readonly jobs: Jobs,
  ) {
    const env = { ...(options.env ?? process.env), COOEE_JOB: this.id };
    this.child = spawn("/bin/sh", ["-c", `${jobs.mark}; ${REPORTER}`, "sh", ...argv], {
      cwd,
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore", "pipe"],
    });
    this.output = this.child.stdout as Readable;
    const abort = () => this.kill(new Error("aborted"));
    this.result = new Promise((resolve, reject) => {
      this.settle = (exitCode, error) => {
        for (const timer of [...this.timers, this.linger]) clearTimeout(timer);
        options.signal?.removeEventListener("abort", abort);
        foreground.delete(this);
        for (const stream of this.child.stdio ?? []) stream?.destroy();
        if (error) reject(error);
        else resolve({ exitCode });
      };
    });
    foreground.add(this);
    this.child.on("error", (error) => this.settle(null, error));
    this.child.on(
      "exit",
      safely(() => this.wind()),
    );
    this.output?.on(
      "data",
      safely((data: Buffer) => this.take(data)),
    );
    this.output
      ?.on(
        "end",
        safely(() => this.wind()),
      )
      .on("error", () => {});
    // The keeper must find the status unread, and Node would read ahead.
    (
      this.child.stdio?.[3] as { _handle?: { readStop?(): void } } | undefined
    )?._handle?.readStop?.();
    options.signal?.addEventListener("abort", abort, { once: true });
    const { timeout } = options;
    this.deadline = timeout && this.began / 1000 + timeout;
    if (timeout) this.after(timeout, () => this.kill(new Error(`timeout:${timeout}`)));
  }

  after(seconds: number, action: () => void): void {
    this.timers.push(setTimeout(safely(action), Math.min(seconds * 1000, LONGEST_TIMER_MS)));
  }

  kill(why?: Error): void {
    this.ending ??= why;
    try {
      if (this.child.pid) process.kill(-this.child.pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  }

  /** All in one tick, so that no output falls between us and the keeper. */
  move(origin: string): void {
    if (!foreground.has(this) || this.ending || this.exited()) return;
    while (this.output.read() !== null);
    const folder = path.join(this.jobs.folder, this.id);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(path.join(folder, "output.0"), this.carried, { mode: 0o600 });
    const [program, ...args] = this.jobs.keeper;
    const source = this.output.destroyed ? "ignore" : this.output;
    const keeper = spawn(
      program,
      [...args, folder, String(this.child.pid), String(this.deadline ?? 0)],
      {
        cwd: "/",
        detached: true,
        stdio: [source, "ignore", "ignore", this.child.stdio[3] as Readable],
      },
    );
    keeper.on("error", () => {}).unref();
    if (!keeper.pid) {
      this.output.resume();
      throw new Error("the command could not be moved to the background");
    }
    fs.writeFileSync(path.join(folder, "pid"), String(keeper.pid), { mode: 0o600 });
    this.child.unref();
    this.moved = true;
    this.onMoved(this, origin);
    const seconds = Math.round((Date.now() - this.began) / 1000);
    this.options.onData(
      Buffer.from(
        `\n[Still running after ${seconds} s, now in the background as job ${this.id}. You will be told when it ends.]`,
      ),
    );
    this.settle(0);
  }

  private exited(): boolean {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  private take(data: Buffer): void {
    this.carried = Buffer.concat([this.carried, data]).subarray(-CARRIED_BYTES);
    this.options.onData(data);
    this.linger?.refresh();
  }

  private wind(): void {
    if (this.moved || !this.exited()) return;
    const finish = () => this.settle(this.child.exitCode ?? 137, this.ending);
    if (this.output.readableEnded) finish();
    else this.linger ??= setTimeout(safely(finish), LINGER_MS);
  }
}
