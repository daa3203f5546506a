/**
 * One gesture is one act: no click or key answers what has only just appeared. So the second half
 * of a double click, or a key that bounces, cannot answer the next page or question unseen.
 */

import { element } from "./elements.js";

const DOUBLE_CLICK_MS = 400;
const NOTICE_MS = 1500;

/** The key or click that is being handled, timed as it was made rather than as it is handled. */
let gesture = { time: 0, isSecondClick: false };
let noticeTimer = 0;

for (const kind of /** @type {const} */ (["keydown", "click"])) {
  /** @param {UIEvent} event */
  const note = ({ timeStamp, detail }) => {
    gesture = { time: timeStamp, isSecondClick: detail > 1 };
  };
  addEventListener(kind, note, { capture: true });
}

export class Sight {
  #since = 0;
  #ms;

  /** @param {number} ms The least time that it takes to see one. */
  constructor(ms) {
    this.#ms = ms;
  }

  /** Something new is on screen. */
  begin() {
    this.#since = performance.now();
  }

  /** Whether the present gesture may answer it. If not, the person is told. */
  admits() {
    const seen = gesture.time - this.#since;
    if (seen >= Math.max(this.#ms, gesture.isSecondClick ? DOUBLE_CLICK_MS : 0)) return true;
    // The keys that follow in a burst were meant for later questions, so they must fail too.
    if (!gesture.isSecondClick) this.#since = Math.max(this.#since, gesture.time);
    element("#hasty").hidden = false;
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => element("#hasty").setAttribute("hidden", ""), NOTICE_MS);
    return false;
  }
}
