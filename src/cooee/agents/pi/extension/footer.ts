// The line under pi's footer. It listens to the daemon if one runs, and never starts one.
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { type Context, peek, type Session, view } from "./cooee.ts";
import { type Current, safely } from "./shared.ts";

const HINT_MS = 10_000;
const GATHER_MS = 200;
const SUBSCRIBE = Buffer.from("0000000141", "hex");

interface Row {
  group: string;
  session: Session | null;
}

export class Footer {
  private readonly startedAt = Date.now();
  private rows: Row[] = [];
  private hinting = true;
  private moving?: string;
  private wire?: net.Socket;
  private watcher?: fs.FSWatcher;
  private gathering?: NodeJS.Timeout;
  private readonly hintTimer: NodeJS.Timeout;

  constructor(
    private readonly current: Current,
    private readonly context: Context,
  ) {
    const endHint = () => {
      this.hinting = false;
      this.draw();
    };
    this.hintTimer = setTimeout(safely(endHint), HINT_MS).unref();
    this.connect();
    this.draw();
  }

  /** While there is such a message, nothing else is shown. */
  showMoving(message: string | undefined): void {
    this.moving = message;
    this.draw();
  }

  connect(): void {
    if (this.wire || this.current.gone) return;
    const wire = net.connect(this.context.wire_socket, () => this.refresh()).unref();
    this.wire = wire;
    wire.on("data", () => this.refresh()).on("error", () => {});
    wire
      .on(
        "close",
        safely(() => this.awaitDaemon()),
      )
      .write(SUBSCRIBE);
  }

  refresh(): void {
    const fetch = async () => {
      this.gathering = undefined;
      this.rows = (await peek<Row[]>(this.context, "view/rows")) ?? [];
      this.draw();
    };
    this.gathering ??= setTimeout(safely(fetch), GATHER_MS).unref();
  }

  close(): void {
    clearTimeout(this.hintTimer);
    clearTimeout(this.gathering);
    this.watcher?.close();
    this.wire?.destroy();
  }

  /** A starting daemon changes its socket's folder, or creates the way down to it. */
  private awaitDaemon(): void {
    this.wire = undefined;
    this.watcher?.close();
    if (this.current.gone) return;
    let folder = path.dirname(this.context.wire_socket);
    while (!fs.existsSync(folder)) folder = path.dirname(folder);
    const retry = () =>
      setTimeout(
        safely(() => this.connect()),
        GATHER_MS,
      ).unref();
    this.watcher = fs.watch(folder, { persistent: false }, retry).on("error", () => {});
  }

  private draw(): void {
    if (this.current.gone) return;
    const key = this.context.left_arrow ? "←" : "/agents";
    const since = Math.max(this.startedAt, view.openedAt) / 1000;
    const waiting = this.rows.filter((row) => row.group === "needs_input").length;
    const done = this.rows.filter(
      ({ session }) => session?.state === "done" && session.changed_at > since,
    ).length;
    let text: string | undefined;
    if (this.hinting) text = `${key} for agents`;
    else if (waiting) text = `${key} ${waiting} ${waiting === 1 ? "agent" : "agents"}`;
    else if (done) text = `${key} ${done} done`;
    this.current.ctx.ui.setStatus("cooee", this.moving ?? text);
  }
}
