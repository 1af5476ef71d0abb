// The holder's mailbox, and whether this process is the one that may post to it.
import fs from "node:fs";
import net from "node:net";

const REPLY_HEAD = /^\S+ (\d+) .*\r\nContent-Length: (\d+)\r\n/is;
const beside = (name) => new URL(`../${name}`, import.meta.url);
export const config = JSON.parse(fs.readFileSync(beside("config.json"), "utf8"));

/** A nested OpenCode may inherit this plugin. It starts later, and so finds the role taken. */
export function claim(role) {
  const file = beside(`${role}.pid`);
  if (!fs.readFileSync(file, "utf8")) fs.writeFileSync(file, String(process.pid));
  return fs.readFileSync(file, "utf8") === String(process.pid);
}

/** The reply, or undefined if none came. Bun's HTTP clients would go through a proxy. */
export function post(route, body) {
  const data = JSON.stringify(body, (_key, value) =>
    typeof value === "string" ? value.toWellFormed() : (value ?? undefined),
  );
  const { hostname, port, host } = new URL(config.mailbox);
  const head = [
    `POST ${route} HTTP/1.1`,
    `Host: ${host}`,
    `Authorization: Bearer ${config.token}`,
    `Content-Length: ${Buffer.byteLength(data)}`,
    "Connection: close",
  ];
  return new Promise((resolve) => {
    const chunks = [];
    const socket = net.connect(Number(port), hostname);
    socket.on("error", () => {}).on("close", () => resolve(undefined));
    socket.on("data", (chunk) => {
      chunks.push(chunk);
      const reply = Buffer.concat(chunks);
      const start = reply.indexOf("\r\n\r\n") + 4;
      const [, status, length] = REPLY_HEAD.exec(reply.toString("latin1", 0, start)) ?? [];
      if (!length || reply.length < start + Number(length)) return;
      resolve(status === "200" ? JSON.parse(reply.toString("utf8", start)) : undefined);
      socket.destroy(); // which tells the holder that the reply has been read
    });
    socket.write(`${head.join("\r\n")}\r\n\r\n${data}`);
    socket.unref(); // OpenCode must be able to exit
  });
}

let sending = Promise.resolve();

/** News goes out in order. */
export function tell(event, fields = {}) {
  sending = sending.then(() => post("/news", { event, ...fields }));
  return sending;
}
