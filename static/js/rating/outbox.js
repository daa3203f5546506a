/** Sends answers to the server, and keeps them across reloads and crashes until it has them. */

import { RequestError, request } from "../http.js";
import { forgetRater, prefixOf } from "./kept.js";

/** @typedef {import("./types.js").Submission} Submission */
/** @typedef {import("./types.js").Reply} Reply */

const RETRY_MS = 2000;
// The server takes 4 MB at once, and an item with free text can come to a quarter of that.
const BATCH_CHARACTERS = 500_000;

export class Outbox {
  /** @type {Submission[]} Oldest first. */
  waiting = [];
  #busy = false;
  #retry = 0;
  #prefix;

  /**
   * @param {DOMStringMap} data `address`, and `outbox`: a name of this rater's own, so that people
   *   who share a browser keep their answers apart. A preview has none, and keeps nothing.
   * @param {object} page
   * @param {() => number} page.have
   * @param {(reply: Reply) => void} page.onReply
   * @param {(trouble: string) => void} page.onChange
   * @param {(cause: string) => void} page.onRefusal Sending again would not help.
   */
  constructor({ address, outbox }, page) {
    this.address = `${address}/answers`;
    this.page = page;
    this.name = outbox;
    this.#prefix = outbox && prefixOf(outbox);
    addEventListener("online", () => this.send());
    // An entry each, so that two tabs never write over one another.
    for (const [name, entry] of Object.entries(localStorage)) {
      if (this.#prefix && name.startsWith(this.#prefix)) this.waiting.push(JSON.parse(entry));
    }
    this.waiting.sort((a, b) => a.position - b.position || a.revision - b.revision);
  }

  /** @param {Submission} submission */
  add(submission) {
    if (this.#prefix) localStorage[this.#prefix + submission.key] = JSON.stringify(submission);
    this.waiting.push(submission);
    this.send();
  }

  /** Send what waits, one request at a time so that answers arrive in order. */
  async send() {
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#retry);
    let size = 0;
    const submissions = this.waiting.filter((submission, place) => {
      size += JSON.stringify(submission).length;
      return place === 0 || size < BATCH_CHARACTERS;
    });
    /** @type {Reply} */
    let reply;
    try {
      reply = await request(this.address, { submissions, have: this.page.have() });
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (error.isGone) {
        forgetRater(this.name);
        this.waiting = [];
      }
      if (!error.isPassing) return this.page.onRefusal(error.message);
      this.#retry = setTimeout(() => this.send(), RETRY_MS);
      return this.page.onChange(error.message);
    } finally {
      this.#busy = false;
    }
    const settled = this.waiting.filter(
      (submission) => submissions.includes(submission) || reply.stale.includes(submission.token),
    );
    this.#forget(settled);
    this.page.onReply(reply);
    this.page.onChange("");
    if (this.waiting.length) this.send();
  }

  /** @param {Submission[]} submissions */
  #forget(submissions) {
    for (const { key } of submissions) localStorage.removeItem(this.#prefix + key);
    this.waiting = this.waiting.filter((submission) => !submissions.includes(submission));
  }
}
