/**
 * A page's image. Scaling a 600 dpi scan takes longer than a page may take to turn, so a copy of
 * the size at which it will be seen is made ahead, and the full image is drawn only when zoomed in.
 */

import { requestFile } from "../http.js";

export class Scan {
  reduced = document.createElement("canvas");
  #full = new Image();
  #url;
  #scale;

  /** @type {(url: string, width: number, height: number, scale: number) => Promise<Scan>} */
  static async load(url, width, height, scale) {
    const density = Math.min(1, scale * devicePixelRatio);
    const blob = await requestFile(url);
    // An image that this browser cannot decode must not hold up the queue: the page can be skipped.
    const bitmap = await createImageBitmap(blob, {
      resizeWidth: Math.ceil(width * density),
      resizeHeight: Math.ceil(height * density),
      resizeQuality: "high",
    }).catch(() => null);
    return new Scan(url, bitmap, density === 1 ? Infinity : scale);
  }

  /**
   * @param {string} url
   * @param {ImageBitmap | null} bitmap
   * @param {number} scale The largest at which the bitmap is sharp.
   */
  constructor(url, bitmap, scale) {
    this.#url = url;
    this.#scale = bitmap ? scale : 0;
    this.reduced.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
    Object.assign(this.#full, { alt: "", decoding: "async" });
  }

  /** @param {number} scale */
  sharpenFor(scale) {
    this.#full.hidden = scale <= this.#scale * 1.05;
    if (this.#full.hidden || this.#full.isConnected) return;
    this.#full.src ||= this.#url;
    this.reduced.after(this.#full);
  }
}
