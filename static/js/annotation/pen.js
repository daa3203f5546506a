/** Draws, on a canvas the size of the frame, what is given in pixels of the page. */

import { centre, readBefore } from "./geometry.js";

/** @import { Box, Word } from "./types.js" */
/** @import { Viewport } from "../viewport.js" */
/** @typedef {{width?: number, dash?: number[], grow?: number}} Style */

const TAG_HEIGHT = 14;
const HEAD = 8;

export class Pen {
  #view;
  #context;

  /**
   * @param {Viewport} view
   * @param {HTMLCanvasElement} canvas
   */
  constructor(view, canvas) {
    this.#view = view;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  wipe() {
    const context = this.#context;
    const width = Math.round(this.#view.frame.clientWidth * devicePixelRatio);
    const height = Math.round(this.#view.frame.clientHeight * devicePixelRatio);
    if (context.canvas.width !== width) context.canvas.width = width;
    if (context.canvas.height !== height) context.canvas.height = height;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
  }

  /** @type {(box: Box, grow?: number) => Box} Left, top, width and height in the frame. */
  #rectangle([left, top, right, bottom], grow = 0) {
    const { x, y, scale } = this.#view;
    const [width, height] = [(right - left) * scale, (bottom - top) * scale];
    return [x + left * scale - grow, y + top * scale - grow, width + 2 * grow, height + 2 * grow];
  }

  /** @type {(words: Word[], ink: string) => void} */
  outline(words, ink) {
    this.#context.strokeStyle = ink;
    for (const { box } of words) this.#context.strokeRect(...this.#rectangle(box));
  }

  /** @type {(box: Box, ink: string, opacity: number) => void} */
  fill(box, ink, opacity) {
    this.#context.globalAlpha = opacity;
    this.#context.fillStyle = ink;
    this.#context.fillRect(...this.#rectangle(box));
    this.#context.globalAlpha = 1;
  }

  /** @type {(ink: string, style: Style) => void} */
  #take(ink, { width = 1, dash = [] }) {
    this.#context.strokeStyle = ink;
    this.#context.fillStyle = ink;
    this.#context.lineWidth = width;
    this.#context.setLineDash(dash);
  }

  /** @type {(box: Box, ink: string, style: Style) => void} */
  stroke(box, ink, style) {
    this.#take(ink, style);
    this.#context.strokeRect(...this.#rectangle(box, style.grow));
  }

  /** @type {(box: Box, ink: string) => void} */
  handles(box, ink) {
    const [left, top, width, height] = this.#rectangle(box);
    this.#context.fillStyle = ink;
    for (const x of [left, left + width]) {
      for (const y of [top, top + height]) this.#context.fillRect(x - 3, y - 3, 6, 6);
    }
  }

  /** @type {(box: Box, ink: string) => void} */
  underline(box, ink) {
    const [left, top, width, height] = this.#rectangle(box);
    this.fill(box, ink, 0.1);
    this.#context.fillRect(left, top + height + 1, width, 3);
  }

  /** @type {(from: Box, to: Box, ink: string, style: Style) => void} Between their nearest edges. */
  arrow(from, to, ink, style) {
    /** @type {(box: Box, other: Box) => number[]} */
    const edge = (box, other) => {
      const [left, top, width, height] = this.#rectangle(box);
      const [own, far] = [centre(box), centre(other)];
      if (Math.abs(far.y - own.y) < (box[3] - box[1] + other[3] - other[1]) / 2) {
        return [far.x > own.x ? left + width : left, top + height / 2];
      }
      return [left + width / 2, far.y > own.y ? top + height : top];
    };
    const [[x0, y0], [x, y]] = [edge(from, to), edge(to, from)];
    const angle = Math.atan2(y - y0, x - x0);
    const context = this.#context;
    this.#take(ink, style);
    context.stroke(new Path2D(`M${x0} ${y0}L${x} ${y}`));
    const [a, b] = [angle - 0.45, angle + 0.45].map(
      (side) => `${x - HEAD * Math.cos(side)} ${y - HEAD * Math.sin(side)}`,
    );
    context.fill(new Path2D(`M${x} ${y}L${a}L${b}Z`));
  }

  /** @type {(boxes: Box[], label: string, ink: string, words: Word[], gap?: number) => void} Beside the boxes, clear of the words. */
  tag(boxes, label, ink, words, gap = 3) {
    if (boxes.length === 0) return;
    const wide = this.#measure(label);
    const first = this.#rectangle(boxes.reduce((a, b) => (readBefore(a, b) ? a : b)));
    const last = this.#rectangle(boxes.reduce((a, b) => (readBefore(a, b) ? b : a)));
    const places = [
      [last[0] + last[2] + gap, last[1] + (last[3] - TAG_HEIGHT) / 2],
      [first[0] + gap - 3, first[1] - TAG_HEIGHT - 2],
      [last[0] + gap - 3, last[1] + last[3] + 2],
      [first[0] - gap - wide, first[1] + (first[3] - TAG_HEIGHT) / 2],
    ];
    const free = places.find(([x, y]) => !this.#covers(words, x, y, wide));
    // With words all round, it goes to the margin of the page.
    const [x, y] = free ?? [Math.max(0, this.#view.x - gap - wide), places[3][1]];
    this.#label(label, ink, x, y, wide);
  }

  /** @type {(box: Box, label: string, ink: string, gap?: number) => void} */
  tagBefore(box, label, ink, gap = 6) {
    const [left, top, , height] = this.#rectangle(box);
    const wide = this.#measure(label);
    this.#label(label, ink, Math.max(0, left - gap - wide), top + (height - TAG_HEIGHT) / 2, wide);
  }

  /** @param {string} label */
  #measure(label) {
    this.#context.font = "600 11px system-ui, sans-serif";
    return this.#context.measureText(label).width + 7;
  }

  /** @type {(label: string, ink: string, x: number, y: number, wide: number) => void} */
  #label(label, ink, x, y, wide) {
    this.#context.fillStyle = ink;
    this.#context.fillRect(x, y, wide, TAG_HEIGHT);
    this.#context.fillStyle = "#fff";
    this.#context.fillText(label, x + 3.5, y + 11);
  }

  /** @type {(words: Word[], left: number, top: number, wide: number) => boolean} A tag at this place in the frame. */
  #covers(words, left, top, wide) {
    const { x, y, scale } = this.#view;
    const [x0, x1] = [(left - x) / scale, (left + wide - x) / scale];
    const [y0, y1] = [(top - y) / scale, (top + TAG_HEIGHT - y) / scale];
    return words.some(({ box }) => box[0] < x1 && box[2] > x0 && box[1] < y1 && box[3] > y0);
  }
}
