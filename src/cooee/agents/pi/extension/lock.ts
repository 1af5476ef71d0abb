// `<session file>.lock`, in pi-roost's format: one JSON line with a pid and its start time.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

/** A lock that cannot be read may still be being written. */
const UNREADABLE_GRACE_MS = 2000;
const ATTEMPTS = 20;
let ownToken: string | undefined;

function startTime(pid: number): string {
  try {
    const options = { env: { ...process.env, LC_ALL: "C" }, stdio: "pipe" } as const;
    return execFileSync("ps", ["-o", "lstart=", "-p", String(pid)], options)
      .toString()
      .trim();
  } catch {
    return "";
  }
}

/** `ps` prints local time, and the lock may have been written in another time zone. */
function sameMoment(one: string, other: string): boolean {
  const minutes = Math.abs(Date.parse(`${one} UTC`) - Date.parse(`${other} UTC`)) / 60_000;
  return minutes % 15 === 0 && minutes <= 26 * 60;
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function read(lock: string): string | undefined {
  try {
    return fs.readFileSync(lock, "utf8");
  } catch {
    return undefined;
  }
}

/** The pid of the live process that wrote `content`, or 0 if that cannot be told yet. */
function owner(lock: string, content: string): number | undefined {
  try {
    const { pid, token } = JSON.parse(content);
    if (!Number.isInteger(pid) || pid <= 0) throw new Error("no pid");
    if (pid === process.pid && token === ownToken) return pid;
    const started = exists(pid) ? startTime(pid) : undefined;
    // Where there is no `ps`, a live pid has to do.
    return started === "" || (started && (!token || sameMoment(started, token.trim())))
      ? pid
      : undefined;
  } catch {
    const changed = fs.statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return Date.now() - changed < UNREADABLE_GRACE_MS ? 0 : undefined;
  }
}

function take(lock: string): number | undefined {
  ownToken ??= startTime(process.pid);
  const mine = `${JSON.stringify({ pid: process.pid, token: ownToken, at: Date.now() })}\n`;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    try {
      fs.writeFileSync(lock, mine, { flag: "wx", mode: 0o600 });
      return undefined;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    const content = read(lock);
    if (content === undefined) continue;
    const pid = owner(lock, content);
    if (pid !== undefined) return pid === process.pid ? undefined : pid;
    // Only the holder of a second lock may remove a stale one, and only if it is still that one.
    const rival = take(`${lock}.stale`);
    if (rival !== undefined) return rival;
    if (read(lock) === content) fs.rmSync(lock, { force: true });
    fs.rmSync(`${lock}.stale`, { force: true });
  }
  return 0;
}

/** Undefined once this process has the lock; otherwise whose it is. */
export function acquire(file: string): number | undefined {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  return take(`${file}.lock`);
}

/** Another live process that has the lock. */
export function heldBy(file: string): number | undefined {
  const content = read(`${file}.lock`);
  const pid = content === undefined ? undefined : owner(`${file}.lock`, content);
  return pid === process.pid ? undefined : pid;
}

export function release(file: string): void {
  if (read(`${file}.lock`)?.includes(`"pid":${process.pid},`))
    fs.rmSync(`${file}.lock`, { force: true });
}

/** One name for a file, however it was reached and whether or not it exists. */
export function resolved(file: string): string {
  try {
    return fs.realpathSync(file);
  } catch {
    const parent = path.dirname(path.resolve(file));
    return parent === file ? file : path.join(resolved(parent), path.basename(file));
  }
}
