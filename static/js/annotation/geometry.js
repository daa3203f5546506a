/** Finding words on the page: under a point, in a rectangle, or in a direction. */

/** @import { Box, Page, Sheet, Span } from "./types.js" */
/** @typedef {{x: number, y: number}} Point */

/** @type {(box: Box) => Point} */
export const centre = ([left, top, right, bottom]) => ({
  x: (left + right) / 2,
  y: (top + bottom) / 2,
});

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
 * @param {Page} page
 * @param {(box: Box) => number} cost
 */
function cheapest({ words, start }, cost) {
  let best = null;
  let lowest = Infinity;
  for (const [index, { box }] of words.entries()) {
    const price = cost(box);
    if (price < lowest) [best, lowest] = [start + index, price];
  }
  return best;
}

/** @type {(page: Page, point: Point, reach: number) => number | null} Of nested words, the smallest. */
export const wordAt = (page, point, reach) =>
  cheapest(page, (box) => {
    const gap = distance(box, point);
    if (gap === 0) return -1 / (1 + area(box));
    return gap <= reach ? gap : Infinity;
  });

/**
 * The words that a drag touches beyond their rim, so that grazing the next line leaves it out.
 * A drag that only grazes means the words that it grazes, whose middle can be two pixels high.
 * @param {Page} page
 * @param {Box} dragged
 */
export function wordsIn(page, dragged) {
  const found = touched(page, dragged, 1 / 4);
  return found.length > 0 ? found : touched(page, dragged, 0);
}

/** @type {(page: Page, dragged: Box, rimShare: number) => number[]} */
function touched({ words, start }, [left, top, right, bottom], rimShare) {
  const found = [];
  for (const [index, { box }] of words.entries()) {
    const rim = Math.min(box[2] - box[0], box[3] - box[1]) * rimShare;
    const across = left <= box[2] - rim && right >= box[0] + rim;
    if (across && top <= box[3] - rim && bottom >= box[1] + rim) found.push(start + index);
  }
  return found;
}

/** @type {(page: Page, from: number, direction: number) => number | null} Above (-1) or below (1). */
export function wordOnNextLine(page, from, direction) {
  const start = page.words[from - page.start].box;
  const origin = centre(start);
  return cheapest(page, (box) => {
    const step = (centre(box).y - origin.y) * direction;
    if (step <= (start[3] - start[1]) / 2) return Infinity;
    return 4 * step + Math.max(box[0] - origin.x, 0, origin.x - box[2]);
  });
}

/** @type {(a: number, b: number) => number[]} Both ends included. */
export const range = (a, b) =>
  Array.from({ length: Math.abs(a - b) + 1 }, (_, step) => Math.min(a, b) + step);

/** @type {(sheet: Sheet, word: number) => number} The place of the page that holds it. */
export const pageOf = ({ pages }, word) => pages.findIndex(({ end }) => word < end);

/** @type {(sheet: Sheet, span: Span) => number} Where it begins. */
export const pageOfSpan = (sheet, { words, boxes }) =>
  words.length > 0 ? pageOf(sheet, words[0]) : (boxes[0]?.page ?? 0);

/** @type {(page: Page, word: number) => Box | undefined} None for a word of another page. */
export const boxOf = (page, word) => page.words[word - page.start]?.box;

/** @type {(a: Box, b: Box) => boolean} */
export const onSameLine = (a, b) =>
  Math.abs(centre(a).y - centre(b).y) <= Math.max(a[3] - a[1], b[3] - b[1]) / 2;

/**
 * On this page, one box for each unbroken run of the span's words on a line, then its drawn boxes.
 * @param {Span} span
 * @param {Page} page
 */
export function boxesOf(span, page) {
  /** @type {Box[]} */
  const runs = [];
  for (const [place, index] of span.words.entries()) {
    const box = boxOf(page, index);
    if (!box) continue;
    const last = span.words[place - 1] === index - 1 && boxOf(page, index - 1);
    const goesOn = last && centre(box).y >= last[1] && centre(box).y <= last[3];
    runs.push(goesOn ? hull([box, ...runs.splice(-1)]) : box);
  }
  for (const drawn of span.boxes) if ((drawn.page ?? 0) === page.place) runs.push(drawn.box);
  return runs;
}

/** @type {(a: Box, b: Box) => boolean} */
export function readBefore(a, b) {
  const { x, y } = centre(a);
  return y < b[1] || (y <= b[3] && x < centre(b).x);
}
