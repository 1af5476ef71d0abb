// Moving a plain pi's conversation into cooee.
import fs from "node:fs";
import path from "node:path";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { run, type Session, takeOver } from "./cooee.ts";
import { type Config, type Current, modelFlags } from "./shared.ts";
import { isScratch, SCRATCH } from "./writer.ts";

const TOOL_WAIT_MS = 10_000;
/** A tool that the person's Esc has ended is reported just before the turn is. */
const ESCAPE_MS = 250;
const WAITING = "Moving to background after the current tool… (← again to skip)";
const CONTINUE = "Continue where you left off.";
const DIALOG = "a dialog is open; answer it first";

/** What was to be sent along goes back into the editor. */
function stay(ctx: ExtensionCommandContext, why: string, unsent: string): void {
  ctx.ui.notify(`Not moved: ${why}`, "warning");
  if (unsent) ctx.ui.setEditorText([unsent, ctx.ui.getEditorText()].filter(Boolean).join("\n\n"));
}

export class Move {
  skipped = false;
  /** Set once the running tools are done, so that no other starts only to be cut off. */
  holdsTools = false;

  constructor(
    private readonly config: Config,
    private readonly current: Current,
    private readonly status: (message: string | undefined) => void,
    private readonly byKey: boolean,
  ) {}

  async run(ctx: ExtensionCommandContext, prompt: string): Promise<void> {
    let interrupted = false;
    let refusal = this.refusal(ctx);
    try {
      if (!refusal && !ctx.isIdle()) {
        refusal = await this.letToolsFinish();
        if (this.current.gone) return;
        refusal ??= this.refusal(ctx);
        interrupted = !refusal && !ctx.isIdle();
      }
      if (interrupted) {
        prompt = [this.abort(ctx), prompt].filter(Boolean).join("\n\n");
      }
    } finally {
      this.holdsTools = false;
      this.current.changed();
      this.status(undefined);
    }
    if (refusal) return stay(ctx, refusal, prompt);
    if (interrupted) await this.current.until(() => this.current.aborted !== undefined);
    if (!this.current.gone) await this.handOff(ctx, prompt, interrupted);
  }

  private refusal(ctx: ExtensionCommandContext): string | undefined {
    const file = ctx.sessionManager.getSessionFile();
    if (this.current.dialogs) return DIALOG;
    if (!file) return "this session is not being saved";
    if (this.current.compacting) return "it is being compacted; try again when that is done";
    if (isScratch(file)) return "this is the empty hand-off session; use /new";
    return fs.existsSync(file)
      ? undefined
      : "there is no session file yet; wait for the first reply";
  }

  private async letToolsFinish(): Promise<string | undefined> {
    const { current } = this;
    const signal = current.ctx.signal;
    const free = () => !current.tools || this.skipped;
    if (!free()) this.status(WAITING);
    do {
      await current.until(() => free() || current.dialogs > 0, TOOL_WAIT_MS);
      if (!current.dialogs) break;
      if (!this.byKey) return DIALOG;
      await current.until(() => !current.dialogs);
    } while (!current.gone);
    this.holdsTools = true;
    this.status("Moving to background…");
    await current.until(() => current.aborted !== undefined, ESCAPE_MS);
    return current.aborted || signal?.aborted
      ? "you stopped the turn; the conversation stays here"
      : undefined;
  }

  /** pi puts its queued messages back into the editor. They go along, and a draft stays. */
  private abort(ctx: ExtensionCommandContext): string {
    const draft = ctx.ui.getEditorText();
    ctx.ui.setEditorText("");
    ctx.abort();
    const queued = ctx.ui.getEditorText();
    ctx.ui.setEditorText(draft);
    return queued;
  }

  private async handOff(
    ctx: ExtensionCommandContext,
    prompt: string,
    interrupted: boolean,
  ): Promise<void> {
    const config = this.config;
    const file = ctx.sessionManager.getSessionFile() as string;
    const request = {
      conversation: file,
      prompt: [interrupted && CONTINUE, prompt].filter(Boolean).join("\n\n") || undefined,
      flags: [...ownFlags(), ...modelFlags(this.current.pi, ctx)],
      env: process.env,
      size: [process.stdout.columns || 120, process.stdout.rows || 40].map((cells) =>
        Math.min(cells, 1000),
      ),
    };
    const stopped = interrupted ? " (the turn was stopped for the move)" : "";
    // Entering the scratch session releases the lock.
    const { cancelled } = await ctx.switchSession(path.join(SCRATCH, `${process.pid}.jsonl`), {
      withSession: async (scratch) => {
        let session: Session;
        try {
          session = await run<Session>(
            config,
            ["api", "session/adopt", "-"],
            "/",
            JSON.stringify(request),
          );
        } catch (error) {
          const why = (error as Error).message + stopped;
          const back = await scratch.switchSession(file, {
            withSession: async (it) => stay(it, why, prompt),
          });
          if (back.cancelled) stay(scratch, `${why}. Use /resume or /new`, prompt);
          return;
        }
        await takeOver(config, scratch, ["--moved", session.id]);
        if ((await scratch.newSession()).cancelled) {
          scratch.ui.notify("This is the empty hand-off session; use /new", "warning");
        }
      },
    });
    if (cancelled) stay(ctx, `another extension cancelled the switch${stopped}`, prompt);
  }
}

const SWITCHES =
  /^(--no-[\w-]+|-n[a-z]+|--verbose|--approve|-a|--offline|--continue|-c|--resume|-r)$/;
const LEFT_BEHIND =
  /^(--continue|-c|--resume|-r|--session|--session-id|--fork|--name|-n|--provider|--model|--thinking)(=|$)/;
const TAKES_A_PATH =
  /^(--extension|-e|--skill|--prompt-template|--theme|--session-dir|--agent-dir)$/;

/** This pi's flags, so that the worker has the same tools and guards; not its choice of session. */
function ownFlags(): string[] {
  const words = process.argv.slice(2);
  const kept: string[] = [];
  for (let at = 0; at < words.length && words[at] !== "--"; at++) {
    const flag = words[at];
    if (!flag.startsWith("-")) continue;
    const hasValue =
      !SWITCHES.test(flag) && !flag.includes("=") && /^[^-@]/.test(words[at + 1] ?? "");
    const value = hasValue ? words[++at] : undefined;
    if (LEFT_BEHIND.test(flag)) continue;
    kept.push(flag);
    if (value)
      kept.push(TAKES_A_PATH.test(flag) && fs.existsSync(value) ? path.resolve(value) : value);
  }
  return kept;
}
