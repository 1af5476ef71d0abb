// The wire's frames, as docs/wire.md describes them. Bytes in, frames out, and no I/O.

const MAX_FRAME = 16 * 1024 * 1024;
const VARINT_BYTES = 10;
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/**
 * An event has the fields that `cooee events --json` prints. The page refetches rather than
 * applies changes, so other bodies than Asked's are left unread.
 * @typedef {{event: string, terminal: number | null, host?: string, seq?: number}} WireEvent
 * @typedef {{type: "event", event: WireEvent} | {type: "hello_ok", server: string}
 *   | {type: "hello", client: string} | {type: "subscribe", after: number | null}
 *   | {type: "ping" | "pong"} | {type: "error", message: string} | {type: "unknown"}} Frame
 */

/** @type {Record<number, string>} */
const EVENTS = { 6: "dirty", 7: "idle", 9: "asked", 11: "gap", 198: "stepped" };

class Reader {
  at = 0;

  /** @param {Uint8Array} data */
  constructor(data) {
    this.data = data;
  }

  /** @param {number} size */
  take(size) {
    this.at += size;
    if (this.at > this.data.length) throw new Error("a length runs past the end");
    return this.data.subarray(this.at - size, this.at);
  }

  /** @param {number} size */
  integer(size) {
    return this.take(size).reduce((value, byte) => value * 256 + byte, 0);
  }

  varint() {
    let value = 0;
    for (let index = 0; index < VARINT_BYTES; index++) {
      const byte = this.integer(1);
      value += (byte & 0x7f) * 128 ** index;
      if (byte < 0x80) return value;
    }
    throw new Error(`a varint is longer than ${VARINT_BYTES} bytes`);
  }
}

class Fields {
  /** @type {[number, Uint8Array][]} */
  list = [];

  /** @param {Uint8Array} data */
  constructor(data) {
    for (const reader = new Reader(data); reader.at < data.length; ) {
      const id = reader.varint();
      reader.take(1);
      this.list.push([id, reader.take(reader.varint())]);
    }
  }

  /** @param {number} id */
  all(id) {
    return this.list.filter(([key]) => key === id).map(([, value]) => value);
  }

  /** @param {number} id */
  last(id) {
    return this.all(id).at(-1);
  }

  /** @param {number} id */
  text(id) {
    return UTF8.decode(this.last(id));
  }

  /** @param {number} id */
  u64(id) {
    const value = this.last(id);
    return value ? new Reader(value).integer(8) : null;
  }
}

function hex(data = /** @type {Uint8Array} */ (new Uint8Array())) {
  return Array.from(data, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {Uint8Array | undefined} data */
function terminal(data) {
  if (!data) return { terminal: null };
  const reader = new Reader(data);
  const form = reader.integer(1);
  if (form > 1) throw new Error(`a terminal id starts with ${form}`);
  const place = form ? { host: UTF8.decode(reader.take(reader.integer(4))) } : {};
  return { ...place, terminal: reader.integer(4) };
}

/** @param {Fields} fields */
function asked(fields) {
  return {
    id: fields.text(1),
    question: fields.text(2),
    suggestions: fields.all(3).map((each) => UTF8.decode(each)),
    elapsed_seconds: fields.u64(4),
    ...(fields.last(16) && { ask_id: fields.text(16) }),
  };
}

/** @param {Fields} fields @returns {WireEvent} */
function event(fields) {
  const reader = new Reader(fields.last(2) ?? new Uint8Array());
  const tag = reader.integer(1);
  const body = reader.take(reader.integer(4));
  const seq = fields.u64(3);
  return {
    event: EVENTS[tag] ?? "unknown",
    ...terminal(fields.last(1)),
    ...(EVENTS[tag] === "asked" && asked(new Fields(body))),
    ...(!EVENTS[tag] && { tag, body: hex(body) }),
    ...(seq !== null && { seq }),
  };
}

/** @param {number | undefined} type @param {Uint8Array} body @returns {Frame} */
function decode(type, body) {
  switch (type) {
    case 0x01:
      return { type: "hello", client: new Fields(body).text(1) };
    case 0x80:
      return { type: "hello_ok", server: hex(new Fields(body).last(5)) };
    case 0x41:
      return { type: "subscribe", after: new Fields(body).u64(2) };
    case 0xb3:
      return { type: "event", event: event(new Fields(body)) };
    case 0x7f:
      return { type: "ping" };
    case 0xff:
      return { type: "pong" };
    case 0xc1:
      return { type: "error", message: new Fields(body).text(3) };
    default:
      return { type: "unknown" };
  }
}

/** Once `feed` has thrown, the stream cannot be read further. */
export class Decoder {
  #rest = new Uint8Array();

  /** @param {Uint8Array} data */
  feed(data) {
    let buffer = new Uint8Array(this.#rest.length + data.length);
    buffer.set(this.#rest);
    buffer.set(data, this.#rest.length);
    const frames = [];
    while (buffer.length >= 4) {
      const length = new Reader(buffer).integer(4);
      if (length === 0 || length > MAX_FRAME) throw new Error(`a frame has ${length} bytes`);
      if (buffer.length < 4 + length) break;
      frames.push(decode(buffer[4], buffer.subarray(5, 4 + length)));
      buffer = buffer.subarray(4 + length);
    }
    this.#rest = buffer;
    return frames;
  }
}

/** @param {number} value @param {number} size */
function integer(value, size) {
  return Array.from({ length: size }, (_, at) => Math.floor(value / 256 ** (size - 1 - at)) % 256);
}

/**
 * All that the page sends has ids and lengths under 128, which are one byte as varints.
 * @param {number} type @param {Record<number, number[]>} fields
 */
function encode(type, fields) {
  const body = Object.entries(fields).flatMap(([id, value]) => [+id, 4, value.length, ...value]);
  return new Uint8Array([...integer(body.length + 1, 4), type, ...body]);
}

/** @param {string} client */
export function hello(client) {
  const name = [...new TextEncoder().encode(client)];
  return encode(0x01, { 1: name, 2: [0, 0], 3: [0, 5], 4: [0, 0], 5: [0, 1, 0, 0, 0, 0] });
}

/** @param {number | null} after */
export function subscribe(after) {
  return encode(0x41, after === null ? {} : { 2: integer(after, 8) });
}

export function ping() {
  return encode(0x7f, { 1: integer(0, 8) });
}
