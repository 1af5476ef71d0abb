// The holder's mailbox: news goes out in order, and one request always waits for orders.
import { setTimeout as pause } from "node:timers/promises";

// An import would load all that it exports, and its WebSocket takes 3 MiB.
const http = process.getBuiltinModule("node:http");
const RETRY_MS = 1000;

export class Mailbox {
  #config;
  #conversation;
  #sending = Promise.resolve();

  constructor(config, conversation) {
    this.#config = config;
    this.#conversation = conversation;
  }

  /** `fields` may be a promise, and later news waits for it. */
  tell(event, fields = {}) {
    const known = Promise.resolve(fields).catch(() => null);
    this.#sending = this.#sending.then(async () => {
      const more = await known;
      if (more) await this.#post("/news", { event, ...more });
    });
  }

  async listen(take) {
    await this.#sending;
    for (;;) {
      const orders = await this.#post("/next", { event: "next" });
      if (orders) orders.forEach(take);
      else await pause(RETRY_MS);
    }
  }

  /** The reply, or undefined if none came. */
  async #post(route, fields) {
    const { mailbox, token } = this.#config;
    const body = JSON.stringify({ ...fields, conversation: this.#conversation }, (_key, value) =>
      typeof value === "string" ? value.toWellFormed() : (value ?? undefined),
    );
    const headers = { Authorization: `Bearer ${token}`, "Content-Length": Buffer.byteLength(body) };
    try {
      const response = await new Promise((resolve, reject) => {
        // An agent of its own, so that no proxy setting applies.
        const options = { method: "POST", headers, agent: new http.Agent() };
        http
          .request(mailbox + route, options, resolve)
          .on("error", reject)
          .end(body);
      });
      const reply = Buffer.concat(await response.toArray());
      return response.statusCode === 200 ? JSON.parse(reply) : undefined;
    } catch {
      return undefined;
    }
  }
}
