/** The pages that the server holds for this person, with the next one loaded ahead. */

import { request } from "../http.js";

/** @import { Extent, Queue, Sheet } from "./types.js" */
/** @import { Scan } from "./scan.js" */
/** @typedef {(url: string, page: Extent) => Promise<Scan>} ScanLoader */
/** @typedef {{sheet: Sheet, scan: Scan}} Loaded */

export class Stack {
  /** @type {Queue} */
  queue = { current: null, upcoming: null, done: 0, left: 0, guideline: 0, ending: null };
  /** @type {{token: string, loading: Promise<Loaded | null>} | null} */
  #ahead = null;
  #url;
  #loadScan;

  /**
   * @param {string} url
   * @param {ScanLoader} loadScan
   */
  constructor(url, loadScan) {
    this.#url = url;
    this.#loadScan = loadScan;
  }

  async claim() {
    this.queue = await request(this.#url, {});
  }

  /** @type {(token: string, submission: object) => Promise<void>} Resolves once it is on disk. */
  async save(token, submission) {
    this.queue = await request(`${this.#url}/${token}`, submission);
  }

  /** @param {string} token */
  async load(token) {
    const ahead = this.#ahead?.token === token ? this.#ahead.loading : null;
    if (ahead) this.#ahead = null;
    return (await ahead) ?? this.#fetch(token);
  }

  /** @param {string} shown The token of the page in view. */
  loadAhead(shown) {
    const token = shown === this.queue.current ? this.queue.upcoming : this.queue.current;
    if (!token || token === this.#ahead?.token) return;
    this.#ahead = { token, loading: this.#fetch(token).catch(() => null) };
  }

  /** @type {(token: string) => Promise<Loaded>} */
  async #fetch(token) {
    const sheet = await request(`${this.#url}/${encodeURIComponent(token)}`);
    return { sheet, scan: await this.scan(sheet, 0) };
  }

  /** @type {(sheet: Sheet, place: number) => Promise<Scan>} */
  scan({ token, pages }, place) {
    const url = `${this.#url}/${token}/image${place ? `?place=${place}` : ""}`;
    return this.#loadScan(url, pages[place]);
  }
}
