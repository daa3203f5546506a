/** Turns clicks, drags and arrow keys on the page into changes to the work. */

import { clamp } from "../viewport.js";
import { between, boxOf, distance, range, wordAt, wordOnNextLine, wordsIn } from "./geometry.js";
import { pickEnd } from "./links.js";
import { startFromShared } from "./offers.js";

/** @import { Point } from "./geometry.js" */
/** @import { Box, Word } from "./types.js" */
/** @import { Overlay } from "./overlay.js" */
/** @import { Viewport } from "../viewport.js" */
/** @import { Work } from "./work.js" */
/** @typedef {{start: Point, moved: boolean, drawn?: Word, corner?: Point}} Drag */

// In screen pixels: how far a click may slip, and how near counts as on a word or a corner.
const SLIP = 4;
const REACH = 6;

export class Selection {
  /** Whether the next drag draws a box. */
  drawing = false;
  /** @type {Drag | null} */
  #drag = null;
  /** @type {number | null} The word that a range starts from. */
  #anchor = null;
  #view;
  #overlay;
  #current;
  #onBox;

  /**
   * @param {Viewport} view
   * @param {Overlay} overlay
   * @param {() => Work | null} current The work, unless it is being saved.
   * @param {(drawn: Word) => void} onBox Called when a drawn box is made or clicked.
   */
  constructor(view, overlay, current, onBox) {
    this.#view = view;
    this.#overlay = overlay;
    this.#current = current;
    this.#onBox = onBox;
    view.frame.addEventListener("pointerdown", (event) => this.#press(event));
    view.frame.addEventListener("pointermove", (event) => this.#move(event));
    view.frame.addEventListener("pointerup", (event) => this.#release(event));
    view.frame.addEventListener("pointercancel", () => this.cancel());
    view.frame.addEventListener("pointerleave", () => this.#hint({ hover: null }));
  }

  cancel() {
    this.#drag = null;
    this.#hint({ band: null, swept: [], arrow: null });
  }

  /** Start afresh, for another field or page. */
  reset() {
    this.drawing = false;
    this.#anchor = null;
    this.#hint({ drawn: null });
    this.cancel();
  }

  /**
   * Move the keyboard's cursor along the reading order (`dx`) or to another line (`dy`).
   * @type {(work: Work, dx: number, dy: number, options: {extend: boolean}) => void}
   */
  step(work, dx, dy, { extend }) {
    const { page } = work;
    if (page.words.length === 0) return;
    const from = this.#overlay.gesture.cursor;
    let to = this.#start(work) ?? page.start;
    if (from !== null) {
      to = dy
        ? (wordOnNextLine(page, from, dy) ?? from)
        : clamp(from + dx, page.start, page.end - 1);
    }
    if (extend && !work.field.isLink) {
      startFromShared(work);
      work.select(range(from ?? to, to), "add");
    }
    this.#hint({ cursor: to, hover: null });
    this.#view.reveal(work.sheet.words[to].box);
  }

  /** @param {Work} work Where a range starts, if anywhere on the page in view. */
  #start(work) {
    return this.#anchor ?? work.selected.find((word) => boxOf(work.page, word));
  }

  /** @param {Work} work Act on the word under the keyboard's cursor. */
  choose(work) {
    const { cursor } = this.#overlay.gesture;
    if (cursor === null) return;
    startFromShared(work);
    if (work.field.isLink) pickEnd(work, (span) => span.words.includes(cursor));
    else work.toggle(cursor);
  }

  /** @param {Work} work Draw a box without a pointer: beside the cursor, or mid-frame. */
  placeBox(work) {
    const { cursor } = this.#overlay.gesture;
    const { x, y, width, height } = this.#view.frame.getBoundingClientRect();
    let corner = this.#view.toPage({ clientX: x + width / 2, clientY: y + height / 2 });
    let size = work.page.width / 40;
    if (cursor !== null) {
      const [, top, right, bottom] = work.sheet.words[cursor].box;
      [corner, size] = [{ x: right, y: top }, bottom - top];
    }
    startFromShared(work);
    const box = this.#slid([corner.x, corner.y, corner.x + size, corner.y + size], 0, 0);
    this.#finishBox(work.drawBox(box, "add"));
  }

  /**
   * Move the drawn box in hand, or its lower right corner.
   * @type {(work: Work, drawn: Word, dx: number, dy: number, options: {extend: boolean}) => void}
   */
  nudge(work, drawn, dx, dy, { extend }) {
    const step = 2 / this.#view.scale;
    const [left, top, right, bottom] = drawn.box;
    const corner = this.#onPage({ x: right + dx * step, y: bottom + dy * step });
    const resized = between({ x: left, y: top }, corner);
    this.#reshape(work, drawn, extend ? resized : this.#slid(drawn.box, dx * step, dy * step));
  }

  /** @param {Partial<import("./overlay.js").Gesture>} parts */
  #hint(parts) {
    Object.assign(this.#overlay.gesture, parts);
    this.#overlay.repaint();
  }

  /** @param {Point} point */
  #onPage({ x, y }) {
    return { x: clamp(x, 0, this.#view.width), y: clamp(y, 0, this.#view.height) };
  }

  /** @type {(box: Box, dx: number, dy: number) => Box} */
  #slid([left, top, right, bottom], dx, dy) {
    const x = clamp(dx, -left, this.#view.width - right);
    const y = clamp(dy, -top, this.#view.height - bottom);
    return between(
      this.#onPage({ x: left + x, y: top + y }),
      this.#onPage({ x: right + x, y: bottom + y }),
    );
  }

  /** @type {(box: Box) => boolean} */
  #isVisible([left, top, right, bottom]) {
    return Math.min(right - left, bottom - top) >= Math.max(1, 2 / this.#view.scale);
  }

  /** @type {(work: Work, drawn: Word, box: Box) => void} */
  #reshape(work, drawn, box) {
    if (!this.#isVisible(box)) return;
    const successor = { ...drawn, box };
    this.#hint({ drawn: successor });
    work.replaceBox(drawn, successor);
  }

  /** @param {Word} drawn */
  #finishBox(drawn) {
    this.drawing = false;
    this.#hint({ drawn });
    this.#onBox(drawn);
  }

  /** @type {(work: Work, point: Point) => number | null} */
  #wordAt(work, point) {
    return wordAt(work.page, point, REACH / this.#view.scale);
  }

  /** @type {(work: Work, point: Point) => (drawn: Word) => boolean} */
  #isUnder(work, point) {
    return ({ box, page = 0 }) =>
      page === work.page.place && distance(box, point) * this.#view.scale <= SLIP;
  }

  /** @type {(work: Work, point: Point) => void} */
  #pickEnd(work, point) {
    const word = this.#wordAt(work, point) ?? -1;
    pickEnd(
      work,
      ({ words, boxes }) => words.includes(word) || boxes.some(this.#isUnder(work, point)),
    );
  }

  /** @type {(work: Work, point: Point) => Word | undefined} Takes the box's span in hand. */
  #grabBox(work, point) {
    const isUnder = this.#isUnder(work, point);
    work.aimAtSpan((span) => span.boxes.some(isUnder));
    return work.span.boxes.find(isUnder);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const work = this.#current();
    if (!work || event.button !== 0 || this.#view.gesturing) return this.cancel();
    const start = this.#view.toPage(event);
    const drawn = this.drawing || work.citing ? undefined : this.#grabBox(work, start);
    this.#drag = { start, moved: false, drawn };
    this.#hint({ cursor: null, drawn: drawn ?? null });
    if (!drawn) return;
    const [left, top, right, bottom] = drawn.box;
    const [nearX, x] = start.x < (left + right) / 2 ? [left, right] : [right, left];
    const [nearY, y] = start.y < (top + bottom) / 2 ? [top, bottom] : [bottom, top];
    const onCorner = Math.hypot(start.x - nearX, start.y - nearY) * this.#view.scale <= REACH;
    if (onCorner) this.#drag.corner = { x, y };
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const work = this.#current();
    if (!work || this.#view.gesturing) return;
    const point = this.#view.toPage(event);
    const drag = this.#drag;
    if (!drag) {
      const hover = this.drawing ? null : this.#wordAt(work, point);
      if (hover !== this.#overlay.gesture.hover) this.#hint({ hover, cursor: null });
      return;
    }
    const [dx, dy] = [point.x - drag.start.x, point.y - drag.start.y];
    drag.moved ||= Math.hypot(dx, dy) * this.#view.scale > SLIP;
    if (!drag.moved) return;
    if (work.field.isLink) return this.#hint({ arrow: [drag.start, point], hover: null });
    const band =
      drag.drawn && !drag.corner
        ? this.#slid(drag.drawn.box, dx, dy)
        : between(this.#onPage(drag.corner ?? drag.start), this.#onPage(point));
    const swept = this.drawing || drag.drawn ? [] : wordsIn(work.page, band);
    this.#hint({ band, swept, hover: null });
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const [work, drag] = [this.#current(), this.#drag];
    const { band, swept } = this.#overlay.gesture;
    this.cancel();
    if (!work || !drag) return;
    const isOnWords = swept.length > 0 || this.#wordAt(work, drag.start) !== null;
    if (isOnWords || this.drawing) startFromShared(work);
    if (work.field.isLink) {
      // A drag picks both ends.
      if (drag.moved) work.linkFrom = null;
      this.#pickEnd(work, drag.start);
      if (drag.moved && work.linkFrom) this.#pickEnd(work, this.#view.toPage(event));
    } else if (drag.drawn) {
      if (band) this.#reshape(work, drag.drawn, band);
      else this.#finishBox(drag.drawn);
    } else if (this.drawing) {
      const change = event.shiftKey ? "add" : "replace";
      if (band && this.#isVisible(band)) this.#finishBox(work.drawBox(band, change));
    } else if (!band) {
      this.#click(work, drag.start, event.shiftKey);
    } else if (swept.length > 0) {
      if (event.altKey) work.select(swept, "remove");
      else if (event.shiftKey) work.select(swept, "add");
      else work.sweep(swept);
      this.#anchor = swept[0];
    }
  }

  /** @type {(work: Work, point: Point, extend: boolean) => void} */
  #click(work, point, extend) {
    const word = this.#wordAt(work, point);
    if (word === null) return;
    if (extend) work.select(range(this.#start(work) ?? word, word), "add");
    else work.toggle(word);
    this.#anchor = word;
  }
}
