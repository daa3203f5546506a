/** The page in hand: opening it, keeping its unsaved work, saving it and going on to the next. */

import { element, sentence, write } from "../elements.js";
import { RequestError, submissionKey } from "../http.js";
import { Stopwatch } from "../stopwatch.js";
import { ABSENT } from "./rows.js";
import { Stack } from "./stack.js";
import { forget, keep, recall } from "./unsaved.js";
import { Work } from "./work.js";

/** @import { Field, Submission } from "./types.js" */

const RETRY_MS = 3000;
const OFFERS = ["restore", "discard", "reload"];

export class Desk {
  /** @type {Work | null} */
  work = null;
  /** Whether a page is being saved or opened, during which nothing can be changed. */
  busy = false;
  edited = false;
  flagged = false;
  note = "";
  #key = "";
  #stopwatch = new Stopwatch();
  /** Time that the unsaved work took before a reload. */
  #seconds = 0;
  #retry = 0;
  /** Whether unsaved work waits for the server to come back. */
  #isWaiting = false;
  #setup;

  /**
   * @param {object} setup
   * @param {string} setup.url
   * @param {Field[]} setup.fields
   * @param {number} setup.guideline The version beside the page.
   * @param {(work: Work | null, scan?: import("./scan.js").Scan) => void} setup.onOpen
   * @param {import("./stack.js").ScanLoader} setup.loadScan
   * @param {() => void} setup.onChange
   */
  constructor(setup) {
    this.#setup = setup;
    this.stack = new Stack(setup.url, setup.loadScan);
  }

  /** Open the page in the address, as after a reload, or else the next one to do. */
  start() {
    return this.#attempt(async () => {
      await this.stack.claim();
      try {
        await this.#open(new URLSearchParams(location.search).get("page") ?? this.next);
      } catch (error) {
        if (!(error instanceof RequestError && error.status === 404)) throw error;
        await this.#open(this.next);
      }
    });
  }

  get next() {
    return this.stack.queue.current;
  }

  /** @param {string | null} token */
  async go(token) {
    if (this.#isWaiting) return;
    // An unanswered page comes round again, but changes to an answered one would be forgotten.
    const answered = this.work && ["saved", "skipped"].includes(this.work.sheet.state);
    if (this.edited && answered) this.warn(sentence("leaving"), ["discard"]);
    else await this.#attempt(() => this.#open(token));
  }

  async save({ skipped = false } = {}) {
    if (!this.work) return;
    const { token } = this.work.sheet;
    const submission = this.#keep();
    const { guideline } = this.#setup;
    await this.#attempt(async () => {
      await this.stack.save(token, { ...submission, skipped, guideline });
      forget(token);
      this.edited = false;
      await this.#open(this.next);
    });
  }

  /** @type {(flagged: boolean, note: string) => void} */
  remark(flagged, note) {
    [this.flagged, this.note] = [flagged, note];
    this.#changed(true);
  }

  /**
   * Take up this browser's unsaved work, over whatever has been saved since.
   * @param {import("./work.js").Step} [step]
   */
  restore(step) {
    const kept = this.work && recall(this.work.sheet.token);
    if (!this.work || !kept) return;
    [this.flagged, this.note, this.#seconds] = [kept.flagged, kept.note, kept.seconds];
    const { answer, editable } = this.work.sheet;
    // The work says nothing of a field that has been disputed or reopened since.
    const own = editable.filter((name) => kept.editable?.includes(name) ?? true);
    const restored = new Map(Object.entries(answer).filter(([name]) => !own.includes(name)));
    for (const [name, entry] of Object.entries(kept.answer)) {
      if (own.includes(name)) restored.set(name, { ...ABSENT, ...entry });
    }
    this.work.replace(restored, step);
    this.work.aimAtRow(this.work.rows[0]?.number ?? 1);
    if (kept.revision !== this.work.sheet.revision) return;
    // It may have arrived without its reply, and the same key stores it only once.
    this.#key = kept.key;
    keep(this.work.sheet.token, kept);
  }

  /** Give up this browser's unsaved work for what the server holds. */
  async discard() {
    if (!this.work) return;
    forget(this.work.sheet.token);
    this.edited = false;
    await this.go(this.work.sheet.token);
  }

  /** @type {(message: string, offers?: string[]) => void} `offers` are buttons to show with it. */
  warn(message, offers = []) {
    write(element("#problem span"), message);
    element("#problem").hidden = !message;
    for (const id of OFFERS) element(`#${id}`).hidden = !offers.includes(id);
  }

  /** @type {(error: Error, ...more: (string | false)[]) => void} */
  report(error, ...more) {
    const isConflict = error instanceof RequestError && error.status === 409;
    this.warn([error.message, ...more].filter(Boolean).join(" "), isConflict ? ["reload"] : []);
  }

  /** Keep the work in this browser, and return it as it is sent. */
  #keep() {
    const { token, editable } = /** @type {Work} */ (this.work).sheet;
    const submission = this.#submission();
    keep(token, { ...submission, editable });
    return submission;
  }

  /** @returns {Submission} */
  #submission() {
    const { sheet, completed } = /** @type {Work} */ (this.work);
    return {
      key: this.#key,
      revision: sheet.revision,
      answer: Object.fromEntries(completed),
      seconds: this.#seconds + this.#stopwatch.seconds,
      flagged: this.flagged,
      note: this.note,
    };
  }

  /** @param {boolean} edited */
  #changed(edited) {
    if (edited && this.work) {
      this.#stopTrying();
      this.warn("");
      [this.edited, this.#key] = [true, submissionKey()];
      this.#keep();
    }
    this.#setup.onChange();
  }

  /** @param {string | null} token None once there is nothing left to do. */
  async #open(token) {
    const loaded = token === null ? null : await this.stack.load(token);
    history.replaceState(null, "", token ? `?page=${token}` : location.pathname);
    const inForce = Math.max(this.stack.queue.guideline, loaded?.sheet.guideline ?? 0);
    if (inForce > this.#setup.guideline) return new Promise(() => location.reload());
    this.work = loaded && new Work(loaded.sheet, this.#setup.fields, (e) => this.#changed(e));
    [this.edited, this.#key] = [false, submissionKey()];
    this.#seconds = 0;
    this.#stopwatch.restart();
    [this.flagged, this.note] = [loaded?.sheet.flagged ?? false, loaded?.sheet.note ?? ""];
    this.warn("");
    this.#setup.onOpen(this.work, loaded?.scan);
    if (!loaded) return;
    const kept = recall(loaded.sheet.token);
    // As a step of its own, one undo and one click would lose all of the work.
    if (kept?.revision === loaded.sheet.revision) this.restore({ merge: true });
    else if (kept) this.warn(sentence("stale"), ["restore", "discard"]);
    // After the paint, which loading ahead would otherwise delay.
    requestAnimationFrame(() => setTimeout(() => this.stack.loadAhead(loaded.sheet.token)));
  }

  /** @param {() => Promise<void>} action It may turn the page, so it waits while a note is typed. */
  #tryLater(action) {
    this.#retry = setTimeout(() => {
      if (document.querySelector("#flag-dialog[open], #skip-dialog[open]")) this.#tryLater(action);
      else this.#attempt(action);
    }, RETRY_MS);
  }

  #stopTrying() {
    clearTimeout(this.#retry);
    this.#isWaiting = false;
  }

  /** @param {() => Promise<void>} action Tried again for as long as the failure may pass. */
  async #attempt(action) {
    if (this.busy) return;
    this.#stopTrying();
    this.busy = true;
    this.#setup.onChange();
    try {
      await action();
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      await this.#failed(error, action);
    } finally {
      this.busy = false;
      this.#setup.onChange();
    }
  }

  /** @type {(error: RequestError, action: () => Promise<void>) => Promise<void>} */
  async #failed(error, action) {
    const token = this.work?.sheet.token;
    if (error.isGone) {
      if (token) forget(token);
      return new Promise(() => location.reload());
    }
    const unsaved = Boolean(token && recall(token));
    this.#isWaiting = unsaved && error.isPassing;
    this.edited ||= unsaved;
    this.report(error, unsaved && sentence("kept"), error.isPassing && sentence("retrying"));
    if (error.isPassing) this.#tryLater(action);
    // Show what was saved elsewhere. If the study has closed instead, the message stands.
    if (error.status === 409 && token) await this.#open(token).catch(() => {});
  }
}
