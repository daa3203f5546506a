/** Finding words on the page: under a point, in a rectangle, or in a direction. */

/** @import { Box, Field, Span, Word } from "./types.js" */
/** @typedef {{x: number, y: number}} Point */

const PUNCTUATION = /^\p{P}+$/u;

/** @type {(box: Box) => Point} */
const centre = ([left, top, right, bottom]) => ({ x: (left + right) / 2, y: (top + bottom) / 2 });

/** @type {(a: Point, b: Point) => Box} */
export const between = (a, b) => [
  Math.min(a.x, b.x),
  Math.min(a.y, b.y),
  Math.max(a.x, b.x),
  Math.max(a.y, b.y),
];

/** @type {(boxes: Box[]) => Box} */
export const hull = (boxes) =>
  boxes.reduce((a, b) => [
    Math.min(a[0], b[0]),
    Math.min(a[1], b[1]),
    Math.max(a[2], b[2]),
    Math.max(a[3], b[3]),
  ]);

/** @type {(box: Box, point: Point) => number} Zero inside the box. */
export const distance = ([left, top, right, bottom], { x, y }) =>
  Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));

/** @type {(box: Box) => number} */
const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);

/**
 * The index of the word with the lowest finite cost, or null.
 * @param {Word[]} words
 * @param {(box: Box) => number} cost
 */
function cheapest(words, cost) {
  let best = null;
  let lowest = Infinity;
  for (const [index, { box }] of words.entries()) {
    const price = cost(box);
    if (price < lowest) [best, lowest] = [index, price];
  }
  return best;
}

/** @type {(words: Word[], point: Point, reach: number) => number | null} Of nested words, the smallest. */
export const wordAt = (words, point, reach) =>
  cheapest(words, (box) => {
    const gap = distance(box, point);
    if (gap === 0) return -1 / (1 + area(box));
    return gap <= reach ? gap : Infinity;
  });

/**
 * The words that a drag touches beyond their rim, so that grazing the next line leaves it out.
 * @param {Word[]} words
 * @param {Box} dragged
 */
export function wordsIn(words, [left, top, right, bottom]) {
  const found = [];
  for (const [index, { box }] of words.entries()) {
    const rim = Math.min(box[2] - box[0], box[3] - box[1]) / 4;
    const across = left <= box[2] - rim && right >= box[0] + rim;
    if (across && top <= box[3] - rim && bottom >= box[1] + rim) found.push(index);
  }
  return found;
}

/** @type {(words: Word[], from: number, direction: number) => number | null} Above (-1) or below (1). */
export function wordOnNextLine(words, from, direction) {
  const start = words[from].box;
  const origin = centre(start);
  return cheapest(words, (box) => {
    const step = (centre(box).y - origin.y) * direction;
    if (step <= (start[3] - start[1]) / 2) return Infinity;
    return 4 * step + Math.max(box[0] - origin.x, 0, origin.x - box[2]);
  });
}

/** @type {(a: number, b: number) => number[]} Both ends included. */
export const range = (a, b) =>
  Array.from({ length: Math.abs(a - b) + 1 }, (_, step) => Math.min(a, b) + step);

/**
 * One box for each unbroken run of the span's words on a line, then its drawn boxes.
 * @param {Span} span
 * @param {Word[]} words
 */
export function boxesOf(span, words) {
  /** @type {Box[]} */
  const runs = [];
  for (const [place, index] of span.words.entries()) {
    const { box } = words[index];
    const last = span.words[place - 1] === index - 1 && words[index - 1].box;
    const goesOn = last && centre(box).y >= last[1] && centre(box).y <= last[3];
    runs.push(goesOn ? hull([box, ...runs.splice(-1)]) : box);
  }
  return [...runs, ...span.boxes.map((drawn) => drawn.box)];
}

/** @type {(a: Box, b: Box) => boolean} */
export function readBefore(a, b) {
  const { x, y } = centre(a);
  return y < b[1] || (y <= b[3] && x < centre(b).x);
}

/**
 * The span's value as the server will store it, without punctuation-only words at its ends.
 * @param {Span} span
 * @param {Word[]} words
 * @param {Field} field
 */
export function preview(span, words, field) {
  const parts = span.words.map((index) => words[index]);
  for (const drawn of span.boxes) {
    const place = parts.findIndex((word) => readBefore(drawn.box, word.box));
    parts.splice(place < 0 ? parts.length : place, 0, drawn);
  }
  const texts = parts.map((word) => word.text || "▯");
  const kept = texts.map((text) => !PUNCTUATION.test(text));
  if (!kept.includes(true)) return texts.join(" ");
  const end = kept.lastIndexOf(true) + 1;
  const stop = field.keep_full_stop && texts[end] === "." ? 1 : 0;
  return texts.slice(kept.indexOf(true), end + stop).join(" ");
}
