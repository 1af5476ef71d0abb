import { isKeyRelease, isKeyRepeat, matchesKey } from "@earendil-works/pi-tui";
import { type Current, safely } from "./shared.ts";

/** Calls `act` for ← on the empty prompt. If that returns true, pi does not get the key. */
export function onLeft(current: Current, act: () => boolean): void {
  current.ctx.ui.onTerminalInput(
    safely((data: string) => {
      // With kitty's protocol, the release matches too.
      if (!matchesKey(data, "left") || isKeyRelease(data) || isKeyRepeat(data)) return undefined;
      return !current.gone && current.editor()?.getText() === "" && act()
        ? { consume: true }
        : undefined;
    }),
  );
}
