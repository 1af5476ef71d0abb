// Keeps this pi from writing to a conversation that another process has open.
import os from "node:os";
import path from "node:path";
import { type ExtensionAPI, SessionManager } from "@earendil-works/pi-coding-agent";
import { acquire, heldBy, release, resolved } from "./lock.ts";
import { processWide, safely } from "./shared.ts";

/** Where the hand-off session claims to be. Nothing is ever written there. */
export const SCRATCH = resolved(path.join(os.tmpdir(), `cooee-scratch-${process.getuid?.()}`));

const state = processWide("writer", () => {
  const it = { locked: undefined as string | undefined, barred: new WeakSet<object>() };
  process.on(
    "exit",
    safely(() => it.locked && release(it.locked)),
  );
  // Private to pi, but the only place that also stops other extensions and the picker's rename.
  const prototype = SessionManager.prototype as unknown as { _persist?(entry: unknown): void };
  const persist = prototype._persist;
  if (persist) {
    let last = { name: "", file: "" }; // pi writes several entries for each call
    const mayWrite = safely((manager: SessionManager) => {
      const name = manager.getSessionFile();
      if (!name) return true;
      if (name !== last.name) last = { name, file: resolved(name) };
      const { file } = last;
      // Once it has missed the other's entries, it must never write, even after the other has left.
      if (isResolvedScratch(file) || heldBy(file) !== undefined) it.barred.add(manager);
      return true;
    });
    prototype._persist = function (this: SessionManager, entry) {
      mayWrite(this);
      if (!it.barred.has(this)) persist.call(this, entry);
    };
  }
  return it;
});

function isResolvedScratch(file: string): boolean {
  return path.dirname(file) === SCRATCH;
}

export function isScratch(file: string | undefined): boolean {
  return file !== undefined && isResolvedScratch(resolved(file));
}

export function inUse(pid: number): string {
  return `session is in use by ${pid ? `pid ${pid}` : "another process"}`;
}

/** `onHeld` offers a way on. `opened`: the file is this pi's session now, rather than refused. */
export function guard(
  pi: ExtensionAPI,
  onHeld: (file: string, pid: number, opened: boolean) => void,
  canOffer: boolean,
): void {
  let refusal: string | undefined;

  pi.on("session_start", (_event, ctx) => {
    const name = ctx.sessionManager.getSessionFile();
    const file = name && !isScratch(name) ? resolved(name) : undefined;
    // Released only now, since other extensions may write as the old session shuts down.
    if (state.locked && state.locked !== file) release(state.locked);
    state.locked = undefined;
    if (isScratch(name)) refusal = "this is the empty hand-off session; use /new";
    if (!file) return;
    const pid = acquire(file) ?? (state.barred.has(ctx.sessionManager) ? 0 : undefined);
    if (pid === undefined) {
      state.locked = file;
      return;
    }
    release(file);
    state.barred.add(ctx.sessionManager);
    refusal = `${inUse(pid)}; use /new`;
    if (ctx.mode === "tui" && canOffer) return onHeld(file, pid, true);
    process.on("exit", () => process.stderr.write(`cooee: ${inUse(pid)}\n`));
    process.exit(1);
  });

  pi.on("session_before_switch", ({ targetSessionFile }) => {
    const file = targetSessionFile && resolved(targetSessionFile);
    const pid = file ? heldBy(file) : undefined;
    if (!file || pid === undefined) return undefined;
    onHeld(file, pid, false);
    return { cancel: true };
  });

  pi.on("input", (_event, ctx) => {
    if (!refusal) return undefined;
    ctx.ui.notify(`Not sent: ${refusal}`, "warning");
    return { action: "handled" };
  });
}
