// Reaching cooee from a plain pi.
import { execFile, spawn } from "node:child_process";
import net from "node:net";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Config, processWide } from "./shared.ts";

/** What `cooee pi-context` prints. */
export interface Context {
  api_socket: string;
  wire_socket: string;
  left_arrow: boolean;
}

export interface Session {
  id: string;
  state: string;
  pid: number | null;
  conversation: string | null;
  changed_at: number;
}

export const view = processWide("view", () => ({ open: false, openedAt: 0 }));

/** Runs a command that prints JSON. Rejects with its one-line error. */
export function run<T>(config: Config, args: string[], cwd: string, input = ""): Promise<T> {
  const [program, ...lead] = config.command;
  return new Promise((resolve, reject) => {
    const child = execFile(program, [...lead, ...args], { cwd }, (error, stdout, stderr) => {
      try {
        if (error)
          throw new Error(
            stderr.trim().replace(/^cooee: /, "") ||
              `cannot run ${program}; run \`cooee setup pi\` again`,
          );
        resolve(JSON.parse(stdout));
      } catch (failure) {
        reject(failure);
      }
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Calls the daemon if it runs, and never starts it. */
export function peek<T>(context: Context, method: string): Promise<T | undefined> {
  return new Promise((resolve) => {
    let reply = "";
    const socket = net.connect(context.api_socket).setEncoding("utf8");
    socket.on("data", (data) => (reply += data)).on("error", () => {});
    socket.on("close", () => {
      try {
        resolve(JSON.parse(reply).result);
      } catch {
        resolve(undefined);
      }
    });
    socket.end(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method })}\n`);
  });
}

/** Gives the terminal to a cooee command until that ends. */
export async function takeOver(
  config: Config,
  ctx: ExtensionContext,
  args: string[],
): Promise<void> {
  const [program, ...lead] = config.command;
  // Until the child has the terminal in raw mode, Ctrl-C would end pi too.
  const ignore = () => {};
  let failure: Error | undefined;
  view.open = true;
  process.on("SIGINT", ignore);
  try {
    await ctx.ui.custom<void>((tui, _theme, _keys, done) => {
      tui.stop({ preserveScreen: true });
      spawn(program, [...lead, ...args], { stdio: "inherit", cwd: ctx.cwd })
        .on("error", (error) => (failure = error))
        .on("close", () => {
          try {
            tui.start();
            tui.requestRender(true);
          } finally {
            done();
          }
        });
      return { render: () => [], invalidate() {} };
    });
  } finally {
    process.off("SIGINT", ignore);
    Object.assign(view, { open: false, openedAt: Date.now() });
  }
  if (failure) ctx.ui.notify(`cooee: ${failure.message}; run \`cooee setup pi\` again`, "error");
}
