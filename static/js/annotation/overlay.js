/**
 * Draws words and spans over the page, on two canvases the size of the frame. The thousands of
 * word outlines lie on the lower one, which a selection never repaints.
 */

import { boxesOf, readBefore } from "./geometry.js";
import { own, pseudonym } from "./work.js";

/** @import { Box, Field, FieldAnswer, Word } from "./types.js" */
/** @import { Viewport } from "../viewport.js" */
/** @import { Work } from "./work.js" */

/**
 * @typedef {object} Gesture What the pointer or the keyboard is about to do.
 * @property {number | null} cursor
 * @property {number | null} hover
 * @property {Box | null} band The rectangle being dragged.
 * @property {number[]} swept The words in it.
 * @property {Word | null} drawn The drawn box in hand.
 */

// Pages are paper in both themes, so these inks do not follow the theme.
const INK = "#1c2430";
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]];
const TAG_HEIGHT = 14;

export class Overlay {
  /** @type {Gesture} */
  gesture = { cursor: null, hover: null, band: null, swept: [], drawn: null };
  /** @type {Work | null} */
  #work = null;
  #view;
  #fields;
  #inkOf;
  /** @type {CanvasRenderingContext2D} */
  #outlines;
  /** @type {CanvasRenderingContext2D} */
  #pen;
  #moved = true;
  #requested = false;

  /**
   * @param {Viewport} view
   * @param {Field[]} fields
   * @param {(place: number) => string} inkOf
   */
  constructor(view, fields, inkOf) {
    this.#view = view;
    this.#fields = fields;
    this.#inkOf = inkOf;
    [this.#outlines, this.#pen] = [...view.frame.querySelectorAll(":scope > canvas")].map(
      (canvas) =>
        /** @type {CanvasRenderingContext2D} */ (
          /** @type {HTMLCanvasElement} */ (canvas).getContext("2d")
        ),
    );
  }

  /** @param {Work} work */
  show(work) {
    this.#work = work;
    this.gesture = { cursor: null, hover: null, band: null, swept: [], drawn: null };
    this.repaint({ moved: true });
  }

  repaint({ moved = false } = {}) {
    this.#moved ||= moved;
    if (this.#requested) return;
    this.#requested = true;
    requestAnimationFrame(() => {
      this.#requested = false;
      if (!this.#work) return;
      if (this.#moved) this.#paintOutlines(this.#work.sheet.words);
      this.#moved = false;
      this.#paintMarks(this.#work);
    });
  }

  /** @param {CanvasRenderingContext2D} pen */
  #wipe(pen) {
    const width = Math.round(this.#view.frame.clientWidth * devicePixelRatio);
    const height = Math.round(this.#view.frame.clientHeight * devicePixelRatio);
    if (pen.canvas.width !== width) pen.canvas.width = width;
    if (pen.canvas.height !== height) pen.canvas.height = height;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
  }

  /** @type {(box: Box, grow?: number) => Box} Left, top, width and height in the frame. */
  #rectangle([left, top, right, bottom], grow = 0) {
    const { x, y, scale } = this.#view;
    const [width, height] = [(right - left) * scale, (bottom - top) * scale];
    return [x + left * scale - grow, y + top * scale - grow, width + 2 * grow, height + 2 * grow];
  }

  /** @param {Word[]} words */
  #paintOutlines(words) {
    const pen = this.#outlines;
    this.#wipe(pen);
    pen.strokeStyle = "rgb(70 100 150 / 0.22)";
    for (const { box } of words) pen.strokeRect(...this.#rectangle(box));
  }

  /** @param {Work} work */
  #paintMarks(work) {
    this.#wipe(this.#pen);
    const { words, hints, candidates } = work.sheet;
    const { field } = work.target;
    const contested = candidates.some((candidate) => own(candidate, field));
    for (const [place, { name }] of this.#fields.entries()) {
      const entry = work.answer.get(name);
      const shown = name === field || (!contested && !work.citing);
      if (entry && shown) this.#paintField(work, entry, place, name === field);
    }
    for (const [place, candidate] of candidates.entries()) {
      const entry = own(candidate, field);
      if (entry) this.#paintCandidate(entry, words, pseudonym(place), place);
    }
    // A model's evidence stays out of sight while the person marks their own.
    const cited = work.citing ? work.selected : (own(hints, field)?.cues ?? []);
    for (const index of cited) this.#underline(words[index].box);
    this.#paintGesture(words);
  }

  /** @type {(work: Work, entry: FieldAnswer, place: number, active: boolean) => void} */
  #paintField(work, entry, place, active) {
    const ink = this.#inkOf(place);
    for (const span of [...entry.spans, ...entry.secondary]) {
      const secondary = entry.secondary.includes(span);
      const inHand = active && span === work.span;
      const boxes = boxesOf(span, work.sheet.words);
      for (const box of boxes) {
        this.#fill(box, ink, (active ? 0.2 : 0.11) / (secondary ? 2 : 1));
        this.#stroke(box, ink, { width: inHand ? 2 : 1, dash: secondary ? [4, 3] : [], grow: 1 });
      }
      this.#tag(boxes, `${place + 1}${secondary ? "′" : ""}`, ink);
    }
  }

  /** @type {(entry: FieldAnswer, words: Word[], name: string, place: number) => void} */
  #paintCandidate(entry, words, name, place) {
    const ink = this.#inkOf(place);
    for (const span of [...entry.spans, ...entry.secondary]) {
      const boxes = boxesOf(span, words);
      const style = { width: 2, dash: DASHES[place % DASHES.length], grow: 3 + 4 * place };
      for (const box of boxes) this.#stroke(box, ink, style);
      const label = `${name}${entry.secondary.includes(span) ? "′" : ""}`;
      this.#tag(boxes, label, ink, 24 + 22 * place);
    }
  }

  /** @param {Word[]} words */
  #paintGesture(words) {
    const { cursor, hover, band, swept, drawn } = this.gesture;
    for (const index of swept) this.#fill(words[index].box, INK, 0.18);
    if (hover !== null) this.#stroke(words[hover].box, INK, { grow: 1 });
    if (cursor !== null) this.#stroke(words[cursor].box, INK, { width: 2, grow: 3 });
    if (band) this.#stroke(band, INK, { dash: [4, 3] });
    if (!drawn) return;
    const [left, top, width, height] = this.#rectangle(drawn.box);
    this.#pen.fillStyle = INK;
    for (const x of [left, left + width]) {
      for (const y of [top, top + height]) this.#pen.fillRect(x - 3, y - 3, 6, 6);
    }
  }

  /** @type {(box: Box, ink: string, opacity: number) => void} */
  #fill(box, ink, opacity) {
    this.#pen.globalAlpha = opacity;
    this.#pen.fillStyle = ink;
    this.#pen.fillRect(...this.#rectangle(box));
    this.#pen.globalAlpha = 1;
  }

  /** @type {(box: Box, ink: string, style: {width?: number, dash?: number[], grow?: number}) => void} */
  #stroke(box, ink, { width = 1, dash = [], grow = 0 }) {
    this.#pen.strokeStyle = ink;
    this.#pen.lineWidth = width;
    this.#pen.setLineDash(dash);
    this.#pen.strokeRect(...this.#rectangle(box, grow));
  }

  /** @param {Box} box */
  #underline(box) {
    const [left, top, width, height] = this.#rectangle(box);
    // In no field's ink, so that evidence is never taken for a span.
    this.#fill(box, INK, 0.1);
    this.#pen.fillRect(left, top + height + 1, width, 3);
  }

  /** @type {(boxes: Box[], label: string, ink: string, gap?: number) => void} Beside the span. */
  #tag(boxes, label, ink, gap = 3) {
    const pen = this.#pen;
    pen.font = "600 11px system-ui, sans-serif";
    const wide = pen.measureText(label).width + 7;
    const first = this.#rectangle(boxes.reduce((a, b) => (readBefore(a, b) ? a : b)));
    const last = this.#rectangle(boxes.reduce((a, b) => (readBefore(a, b) ? b : a)));
    const places = [
      [last[0] + last[2] + gap, last[1] + (last[3] - TAG_HEIGHT) / 2],
      [first[0] + gap - 3, first[1] - TAG_HEIGHT - 2],
      [last[0] + gap - 3, last[1] + last[3] + 2],
      [first[0] - gap - wide, first[1] + (first[3] - TAG_HEIGHT) / 2],
    ];
    const free = places.find(([x, y]) => !this.#coversWord(x, y, wide));
    // With words all round, it goes to the margin of the page.
    const [x, y] = free ?? [Math.max(0, this.#view.x - gap - wide), places[3][1]];
    pen.fillStyle = ink;
    pen.fillRect(x, y, wide, TAG_HEIGHT);
    pen.fillStyle = "#fff";
    pen.fillText(label, x + 3.5, y + 11);
  }

  /** @type {(left: number, top: number, wide: number) => boolean} A tag at this place in the frame. */
  #coversWord(left, top, wide) {
    const { x, y, scale } = this.#view;
    const [x0, x1] = [(left - x) / scale, (left + wide - x) / scale];
    const [y0, y1] = [(top - y) / scale, (top + TAG_HEIGHT - y) / scale];
    const words = this.#work?.sheet.words ?? [];
    return words.some(({ box }) => box[0] < x1 && box[2] > x0 && box[1] < y1 && box[3] > y0);
  }
}
