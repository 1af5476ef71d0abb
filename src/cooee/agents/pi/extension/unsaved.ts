// What lives only in this process, so that a pi that resumed its conversation would lack it.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processWide } from "./shared.ts";

/** With one of these, pi does not take the active tools from the conversation. */
const PICKS_TOOLS = /^(--tools|-t|--no-tools|-nt|--no-builtin-tools|-nbt)(=|$)/;

const scope = (ctx: ExtensionContext) =>
  ctx.scopedModels.map(({ model }) => `${model.provider}/${model.id}`).join();

/** Gives a test for whether there is any such thing now. */
export function watchUnsaved(pi: ExtensionAPI): (ctx: ExtensionContext) => boolean {
  let savedTools = new Map<string, boolean>();
  let firstScope = "";
  let leafAtShell: string | null | undefined;

  /** Whether each is active. One that is registered later will be so again after a resume. */
  function tools(): Map<string, boolean> {
    const active = new Set(pi.getActiveTools());
    return new Map(pi.getAllTools().map(({ name }) => [name, active.has(name)]));
  }

  pi.on("session_start", (_event, ctx) => {
    savedTools = tools();
    firstScope = processWide("scope", () => scope(ctx));
  });
  // pi writes the active tools into the conversation with each request to the model.
  if (!process.argv.some((word) => PICKS_TOOLS.test(word)))
    pi.on("turn_start", () => {
      savedTools = tools();
    });
  // No event ends a `!` command, but its result then becomes the newest entry.
  pi.on("user_bash", (_event, ctx) => {
    leafAtShell = ctx.sessionManager.getLeafId();
  });

  return (ctx) => {
    const now = tools();
    const leaf = ctx.sessionManager.getLeafId();
    return (
      [...savedTools].some(([name, active]) => now.has(name) && now.get(name) !== active) ||
      scope(ctx) !== firstScope ||
      ctx.hasPendingMessages() ||
      leaf === leafAtShell ||
      leaf !== (ctx.sessionManager.getEntries().at(-1)?.id ?? null) // /tree has moved it
    );
  };
}
