// What a pi that runs outside cooee gains: ←, /bg, /agents and the footer.
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { type Context, peek, run, type Session, takeOver, view } from "./cooee.ts";
import { Footer } from "./footer.ts";
import { onLeft } from "./keys.ts";
import { Move } from "./move.ts";
import { type Config, processWide, safely, shared } from "./shared.ts";
import { guard, inUse, isScratch } from "./writer.ts";

interface Held {
  file: string;
  pid: number;
  opened: boolean;
}

// Only a command's context can switch sessions, so keys and events leave word here and run one.
const state = processWide("plain", () => ({
  move: undefined as Move | undefined,
  leftPressed: false,
  held: undefined as Held | undefined,
}));

export function plain(pi: ExtensionAPI, config: Config): void {
  let footer: Footer | undefined;
  let context: Promise<Context> | undefined;
  let leftArrow = false;
  const command = (name: string) => pi.sendUserMessage(`/${name}`, { expandPromptTemplates: true });
  const onHeld = (file: string, pid: number, opened: boolean) => {
    state.held = { file, pid, opened };
    setTimeout(safely(() => shared.current?.pi === pi && command("agents")));
  };
  guard(pi, onHeld, true);

  pi.on("session_start", (_event, ctx) => {
    const current = shared.current;
    // Inside a session, the terminal is cooee's already.
    if (ctx.mode !== "tui" || !current || process.env.COOEE_SESSION) return;
    context = run<Context>(config, ["pi-context"], ctx.cwd);
    safely(async () => {
      const found = await context;
      if (!found || current.gone) return;
      leftArrow = found.left_arrow;
      if (!isScratch(ctx.sessionManager.getSessionFile())) footer = new Footer(current, found);
    })();
    onLeft(current, () => {
      if (!leftArrow || view.open) return false;
      if (state.move) {
        state.move.skipped = true;
        current.changed();
      } else if (!state.leftPressed) {
        state.leftPressed = true;
        command("bg");
      }
      return true;
    });
  });
  pi.on("session_shutdown", () => footer?.close());
  pi.on("tool_call", async () => {
    await shared.current?.until(() => !state.move?.holdsTools);
  });

  const openView = async (ctx: ExtensionCommandContext) => {
    await takeOver(config, ctx, []);
    footer?.connect();
    footer?.refresh();
  };

  const background = async (prompt: string, ctx: ExtensionCommandContext) => {
    const byKey = state.leftPressed;
    const current = shared.current;
    state.leftPressed = false;
    if (state.move || !current) return;
    if (!context) return ctx.ui.notify("Not moved: that needs pi's TUI, outside cooee", "warning");
    const spoken =
      current.prompted || ctx.sessionManager.getEntries().some((entry) => entry.type === "message");
    if (byKey && !spoken && ctx.isIdle() && !isScratch(ctx.sessionManager.getSessionFile()))
      return openView(ctx);
    state.move = new Move(config, current, (message) => footer?.showMoving(message), byKey);
    try {
      await state.move.run(ctx, prompt.trim());
    } finally {
      state.move = undefined;
    }
  };

  const agents = async (_: string, ctx: ExtensionCommandContext) => {
    const held = state.held;
    state.held = undefined;
    if (!held) return ctx.mode === "tui" ? openView(ctx) : undefined;
    const found = await context?.catch(() => undefined);
    const sessions = found && (await peek<Session[]>(found, "session/list"));
    const host = sessions?.find((each) => each.pid && each.conversation === held.file);
    const offer = async (now: ExtensionCommandContext) => {
      now.ui.notify(`That ${inUse(held.pid)}, so it was not opened`, "warning");
      if (host && (await now.ui.confirm("It is running in cooee", "Attach to it?"))) {
        await takeOver(config, now, ["attach", host.id]);
      }
    };
    if (!held.opened || (await ctx.newSession({ withSession: offer })).cancelled) await offer(ctx);
  };

  for (const name of ["bg", "background"]) {
    pi.registerCommand(name, {
      description: "Move this conversation into cooee, with an optional prompt",
      handler: background,
    });
  }
  pi.registerCommand("agents", { description: "Open cooee's agent view", handler: agents });
}
