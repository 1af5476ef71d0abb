// Other extensions' dialogs, made answerable from outside. pi has no API for that, but all
// extensions share one `ctx.ui`, and a dialog closes when its signal aborts.
import { randomUUID } from "node:crypto";
import type { ExtensionUIContext, ExtensionUIDialogOptions } from "@earendil-works/pi-coding-agent";
import type { Mailbox } from "./mailbox.ts";
import { processWide, shared } from "./shared.ts";

const state = processWide("dialogs", () => ({
  wrapped: new WeakSet<object>(),
  open: new Map<string, (answer?: { value: unknown }) => void>(),
}));

export function answer(id: string, value: unknown): void {
  state.open.get(id)?.({ value });
}

export function cancel(id: string): void {
  state.open.get(id)?.();
}

export function cancelAll(): void {
  for (const close of state.open.values()) close();
}

export function expose(ui: ExtensionUIContext, mailbox: Mailbox): void {
  if (state.wrapped.has(ui)) return;
  state.wrapped.add(ui);

  async function race<T>(
    about: object,
    options: ExtensionUIDialogOptions | undefined,
    show: (options: ExtensionUIDialogOptions) => Promise<T>,
  ): Promise<T> {
    const id = randomUUID();
    const closer = new AbortController();
    const began = Date.now();
    let outside: { value: T } | undefined;
    let value: T | undefined;
    state.open.set(id, (given) => {
      outside ??= given as { value: T } | undefined;
      closer.abort();
    });
    mailbox.tell("dialog", {
      id,
      in_tool: shared.current?.calling,
      ...shared.current?.call,
      ...about,
    });
    try {
      const signal = options?.signal
        ? AbortSignal.any([closer.signal, options.signal])
        : closer.signal;
      const shown = await show({ ...options, signal });
      value = outside ? outside.value : shown;
      return value;
    } finally {
      state.open.delete(id);
      const expired =
        closer.signal.aborted ||
        options?.signal?.aborted ||
        Date.now() - began >= (options?.timeout ?? Number.POSITIVE_INFINITY);
      mailbox.tell("closed", {
        id,
        ours: outside !== undefined,
        value: expired && !outside ? undefined : value,
      });
    }
  }

  const { confirm, select, input } = ui;
  ui.confirm = (text, detail, options) =>
    race({ kind: "confirm", text, detail }, options, (it) => confirm(text, detail, it));
  ui.select = (text, choices, options) =>
    race({ kind: "select", text, options: choices }, options, (it) => select(text, choices, it));
  ui.input = (text, hint, options) =>
    race({ kind: "input", text }, options, (it) => input(text, hint, it));
}
