// Sending an image file to a session, and making a small picture of it.

import { call, Refusal } from "../net/api.js";

// As in core/limits.py, so that a file that is too large is refused before it has gone out.
const MOST_MIB = 32;
export const MOST_IMAGES = 8;
const PIECE = 256 * 1024;
const PIECE_WAIT = 150_000; // the reply to the last comes once the image is converted
const PREVIEW_SIDE = 128;

/** @param {Blob} blob @returns {Promise<string>} */
function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(blob.size ? String(reader.result).replace(/^.*,/, "") : "");
    reader.onerror = () => reject(new Refusal("the file cannot be read; pick it again", 0));
    reader.readAsDataURL(blob);
  });
}

/** One that has failed for the network goes on from where it was. */
export class Upload {
  #offset = 0;
  /** @type {string | undefined} */
  #id;
  #session;
  #file;

  /** @param {string} session @param {File} file */
  constructor(session, file) {
    this.#session = session;
    this.#file = file;
  }

  get share() {
    return this.#offset / (this.#file.size || 1);
  }

  /** @returns {Promise<string | null>} the image's id, once its last piece has gone */
  async sendPiece() {
    if (this.#file.size > MOST_MIB * 2 ** 20) {
      throw new Refusal(`the image is over the limit of ${MOST_MIB} MiB; scale it down`, 0);
    }
    const offset = this.#offset;
    const data = await base64(this.#file.slice(offset, offset + PIECE));
    const more = offset + PIECE < this.#file.size;
    const params = { session: this.#session, image: this.#id, offset, data, more };
    this.#id = (await call("session/upload", params, PIECE_WAIT)).image;
    this.#offset = Math.min(offset + PIECE, this.#file.size);
    return more ? null : (this.#id ?? null);
  }
}

/**
 * A data URL that is small enough to keep with a draft. Empty if this browser cannot read the
 * file, as most cannot a HEIC.
 * @param {File} file
 */
export async function previewOf(file) {
  const image = await createImageBitmap(file).catch(() => null);
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d");
  if (!image || !context) return "";
  canvas.width = canvas.height = PREVIEW_SIDE;
  const scale = PREVIEW_SIDE / Math.min(image.width, image.height);
  const [width, height] = [image.width * scale, image.height * scale];
  context.fillStyle = "white";
  context.fillRect(0, 0, PREVIEW_SIDE, PREVIEW_SIDE);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, (PREVIEW_SIDE - width) / 2, (PREVIEW_SIDE - height) / 2, width, height);
  image.close();
  return canvas.toDataURL("image/jpeg");
}
