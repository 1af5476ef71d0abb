// The WebSocket that carries the wire. It comes back by itself, and goes on where it left off.

import { token, unpaired } from "./api.js";
import { Decoder, hello, ping, subscribe } from "./wire.js";

const REVOKED = 4401;
const REPLY_WAIT = 5000;
const FIRST_RETRY = 250;
const LAST_RETRY = 8000;

/**
 * @typedef {object} Listener
 * @property {() => Promise<void>} prepare runs before each try, and may fail it
 * @property {() => void} up from now on no event is missed
 * @property {() => void} down
 * @property {(event: import("./wire.js").WireEvent) => void} event
 */

export class Link {
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {number | null} */
  #after = null;
  #server = "";
  isUp = false;
  #preparing = false;
  #delay = FIRST_RETRY;
  #retry = 0;
  #deadline = 0;
  #listener;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  /** Connects if need be. After sleep a socket can look open and be dead, which a ping shows. */
  check() {
    if (!this.#socket) this.#connect();
    else if (this.isUp && !this.#deadline) {
      this.#socket.send(ping());
      this.#expectReply();
    }
  }

  /** The link has proved useful, so the next loss is retried at once. */
  trust() {
    this.#delay = FIRST_RETRY;
  }

  drop() {
    const socket = this.#socket;
    this.#socket = null;
    this.isUp = false;
    socket?.close();
    this.#stopWaiting();
    clearTimeout(this.#retry);
    // Nobody is waiting for a hidden page, and showing it tries at once.
    const delay = document.hidden ? Math.max(this.#delay, LAST_RETRY) : this.#delay;
    this.#retry = setTimeout(() => this.check(), delay);
    this.#delay = Math.min(2 * this.#delay, LAST_RETRY);
    this.#listener.down();
  }

  #expectReply() {
    this.#deadline = setTimeout(() => this.drop(), REPLY_WAIT);
  }

  #stopWaiting() {
    clearTimeout(this.#deadline);
    this.#deadline = 0;
  }

  async #connect() {
    if (this.#preparing) return;
    this.#preparing = true;
    try {
      await this.#listener.prepare();
      this.#open();
    } catch {
      this.drop();
    } finally {
      this.#preparing = false;
    }
  }

  #open() {
    const url = new URL("wire", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const bearer = token();
    const socket = new WebSocket(url, ["cooee", `token.${bearer}`]);
    const decoder = new Decoder();
    this.#socket = socket;
    this.#expectReply();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(hello("cooee page"));
    socket.onclose = ({ code }) => {
      if (code === REVOKED) unpaired(bearer);
      else if (socket === this.#socket) this.drop();
    };
    socket.onmessage = ({ data }) => {
      if (socket !== this.#socket) return;
      let frames;
      try {
        frames = decoder.feed(new Uint8Array(data));
      } catch {
        this.#after = null; // or the same frame would come again
        return this.drop();
      }
      for (const frame of frames) this.#receive(socket, frame);
    };
  }

  /** @param {WebSocket} socket @param {import("./wire.js").Frame} frame */
  #receive(socket, frame) {
    if (frame.type === "hello_ok") {
      if (frame.server !== this.#server) this.#after = null; // the numbers of another store
      this.#server = frame.server;
      socket.send(subscribe(this.#after));
      socket.send(ping()); // its reply shows that the subscription stands
    } else if (frame.type === "pong") {
      this.#stopWaiting();
      if (this.isUp) return;
      this.isUp = true;
      this.#listener.up();
    } else if (frame.type === "event") {
      this.#after = frame.event.seq ?? this.#after;
      if (this.isUp) this.#listener.event(frame.event);
    }
  }
}
