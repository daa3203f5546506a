/**
 * Proposes a page's other rows from those that are marked. A marked cell gives a slot: a stretch
 * across the page that holds a number or text. A line is a row if it fills most of the columns.
 */

import { hull, onSameLine, pageOf } from "./geometry.js";
import { boxesOfRow } from "./rows.js";
import { aboveTotal } from "./totals.js";

/** @import { Box, Cell, Page, Row, Sheet } from "./types.js" */
/** @typedef {{words: number[], box: Box}} Line */
/** @typedef {{column: string | null, left: number, right: number, isNumber: boolean}} Slot */
/** @typedef {{cells: Map<Slot, number[]>, strays: number}} Filling */

// In text heights: the widest space inside a cell, and between two rows of one table.
const WORD_GAP = 1;
const ROW_GAP = 6;
/** How many of the marked rows are looked through for columns that the fullest one lacks. */
const EXAMPLES = 20;

/** @type {WeakMap<object, Line[]>} */
const knownLines = new WeakMap();

/** @type {(sheet: Sheet, place: number) => Line[]} Each line's words run from left to right. */
function linesOf({ pages, words }, place) {
  const page = pages[place];
  if (!knownLines.has(page)) {
    /** @type {number[][]} */
    const runs = [];
    for (let index = page.start; index < page.end; index += 1) {
      const goesOn = index > page.start && onSameLine(words[index - 1].box, words[index].box);
      if (goesOn) runs[runs.length - 1].push(index);
      else runs.push([index]);
    }
    const lines = runs.map((run) => ({
      words: run.sort((a, b) => words[a].box[0] - words[b].box[0]),
      box: hull(run.map((index) => words[index].box)),
    }));
    knownLines.set(page, lines);
  }
  return knownLines.get(page) ?? [];
}

/** @type {(sheet: Sheet, words: number[]) => string} */
const joined = (sheet, words) => words.map((index) => sheet.words[index].text).join("");

/** @type {(text: string, pattern: RegExp) => number} */
const count = (text, pattern) => text.match(pattern)?.length ?? 0;

/** @type {(a: Slot, left: number, right: number) => number} Negative where they lie apart. */
const shared = (slot, left, right) => Math.min(slot.right, right) - Math.max(slot.left, left);

/**
 * The slots of each line on which a cell of the row begins, in pixels of a page of this width.
 * Words that were left unmarked get slots of no column, so that their like is left out too.
 * @type {(row: Row, sheet: Sheet, width: number) => Slot[][]}
 */
function patternOf(row, sheet, width) {
  const cells = row.cells.filter(({ span }) => span.words.length > 0);
  if (cells.length === 0) return [];
  const place = pageOf(sheet, cells[0].span.words[0]);
  const scale = width / sheet.pages[place].width;
  /** @type {(column: string | null, words: number[]) => Slot} */
  function slot(column, words) {
    const [left, , right] = hull(words.map((index) => sheet.words[index].box));
    const text = joined(sheet, words);
    const isNumber = count(text, /\p{N}/gu) >= Math.max(1, count(text, /\p{L}/gu) / 2);
    return { column, left: left * scale, right: right * scale, isNumber };
  }
  const marked = new Set(cells.flatMap(({ span }) => span.words));
  return linesOf(sheet, place).flatMap(({ words }) => {
    const begun = cells.filter(({ span }) => words.includes(Math.min(...span.words)));
    if (begun.length === 0) return [];
    const others = words.filter((word) => !marked.has(word)).map((word) => slot(null, [word]));
    return [[...begun.map(({ column, span }) => slot(column, span.words)), ...others]];
  });
}

/** @type {(rows: Row[], sheet: Sheet, width: number) => Slot[][]} From the fullest of the rows. */
function commonPattern(rows, sheet, width) {
  const fullest = rows.toSorted((a, b) => b.cells.length - a.cells.length).slice(0, EXAMPLES);
  const [pattern, ...others] = fullest.map((row) => patternOf(row, sheet, width));
  for (const other of others.filter(({ length }) => length === pattern.length)) {
    for (const [step, slots] of other.entries()) {
      const own = pattern[step];
      /** @param {Slot} slot */
      const isNew = ({ column, left, right }) =>
        column && own.every((slot) => !slot.column || shared(slot, left, right) <= 0);
      own.unshift(...slots.filter(isNew));
    }
  }
  return pattern ?? [];
}

/** @type {(line: Line, slots: Slot[], sheet: Sheet) => Filling} */
function fill(line, slots, sheet) {
  const boxes = line.words.map((index) => sheet.words[index].box);
  /** @type {(Slot | undefined)[]} */
  const homes = boxes.map(([left, , right]) => {
    const under = slots.filter((slot) => shared(slot, left, right) > 0);
    return under.sort((a, b) => shared(b, left, right) - shared(a, left, right))[0];
  });
  /** @param {number} at Whether this word and the next are parts of one value. */
  const adjoins = (at) =>
    boxes[at + 1][0] - boxes[at][2] <= WORD_GAP * (boxes[at][3] - boxes[at][1]);
  // A value may be longer than the marked one, at either end.
  for (let at = 0; at < boxes.length - 1; at += 1) if (adjoins(at)) homes[at + 1] ??= homes[at];
  for (let at = boxes.length - 2; at >= 0; at -= 1) if (adjoins(at)) homes[at] ??= homes[at + 1];
  /** @type {Map<Slot, number[]>} */
  const cells = new Map();
  for (const [at, slot] of homes.entries()) {
    if (slot?.column) cells.set(slot, [...(cells.get(slot) ?? []), line.words[at]]);
  }
  return { cells, strays: homes.filter((slot) => !slot).length };
}

/** @type {(slot: Slot, words: number[], sheet: Sheet) => boolean} */
const fits = (slot, words, sheet) =>
  (slot.isNumber ? /\p{N}/u : /\p{L}/u).test(joined(sheet, words));

/**
 * The row that begins with the first of the lines, if there is one, and how many it takes.
 * @type {(lines: Line[], pattern: Slot[][], sheet: Sheet) => {cells: Cell[], taken: number} | null}
 */
function rowAt(lines, pattern, sheet) {
  /** @type {Map<Slot, number[]>} */
  const found = new Map();
  let taken = 0;
  for (const slots of pattern) {
    const cells = taken < lines.length ? [...fill(lines[taken], slots, sheet).cells] : [];
    if (!cells.some(([slot, words]) => fits(slot, words, sheet))) return null;
    for (const [slot, words] of cells) found.set(slot, words);
    // Text that wraps goes on close below, with nothing else on its line.
    for (taken += 1; taken < lines.length; taken += 1) {
      const [above, { box }] = [lines[taken - 1].box, lines[taken]];
      const { cells: more, strays } = fill(lines[taken], slots, sheet);
      const wraps = [...more.keys()].every((slot) => !slot.isNumber && found.has(slot));
      if (!wraps || more.size === 0 || strays > 0 || box[1] - above[3] > box[3] - box[1]) break;
      // Where rows hold nothing but text, such a line is the next row.
      if (pattern.flat().every((slot) => !slot.column || !slot.isNumber)) break;
      for (const [slot, words] of more) found.get(slot)?.push(...words);
    }
  }
  const fitting = [...found].filter(([slot, words]) => fits(slot, words, sheet));
  const filled = new Set(fitting.map(([slot]) => slot.column)).size - (found.size - fitting.length);
  const columns = new Set(pattern.flat().flatMap(({ column }) => column ?? []));
  if (2 * filled <= columns.size) return null;
  const cells = [...found].map(([{ column }, words]) => ({
    column: column ?? "",
    span: { words: words.sort((a, b) => a - b), boxes: [] },
  }));
  return { cells, taken };
}

/**
 * @param {Row[]} rows The group's marked rows, on any page.
 * @param {Sheet} sheet
 * @param {Page} page
 * @param {(column: string) => boolean} holdsSeveral Whether one row may have several such cells.
 * @returns {Row[]} The other rows of the table that the marked ones are in, or on a page that has
 *   none of them, of its longest table.
 */
export function propose(rows, sheet, page, holdsSeveral) {
  const here = rows.filter((row) => boxesOfRow(row, page).length > 0);
  const pattern = commonPattern(here.length > 0 ? here : rows, sheet, page.width);
  // One cell says too little of what a row is, unless the page has been shown two such rows.
  if (pattern.flat().filter(({ column }) => column).length < 2 && rows.length < 2) return [];
  const used = new Set(here.flatMap(({ cells }) => cells.flatMap(({ span }) => span.words)));
  const lines = linesOf(sheet, page.place);
  const isMarked = lines.map(({ words }) => words.some((word) => used.has(word)));
  /** @type {{rows: Row[], isMarked: boolean, last: number}[]} */
  const tables = [];
  for (let at = 0; at < lines.length; at += 1) {
    const next = isMarked.indexOf(true, at);
    const free = lines.slice(at, next < 0 ? undefined : next);
    const row = pattern.length > 0 ? rowAt(free, pattern, sheet) : null;
    if (!row && !isMarked[at]) continue;
    const { box } = lines[at];
    let table = tables.at(-1);
    // One line of something else, such as a heading, does not end a table.
    const gap = table ? box[1] - lines[table.last].box[3] : Infinity;
    if (!table || at - table.last > 2 || gap > ROW_GAP * (box[3] - box[1])) {
      table = { rows: [], isMarked: false, last: at };
      tables.push(table);
    }
    table.isMarked ||= isMarked[at];
    if (row) table.rows.push({ number: 0, cells: oneEach(row.cells, holdsSeveral) });
    at += (row?.taken ?? 1) - 1;
    table.last = at;
  }
  const [longest] = tables.toSorted((a, b) => b.rows.length - a.rows.length);
  const chosen = tables.filter((table) => (here.length > 0 ? table.isMarked : table === longest));
  const proposed = chosen.flatMap((table) => table.rows);
  const numbers = pattern.flat().filter(({ column, isNumber }) => column && isNumber);
  const amounts = numbers.sort((a, b) => b.right - a.right)[0]?.column;
  return amounts ? aboveTotal(proposed, rows, amounts, sheet, page) : proposed;
}

/** @type {(cells: Cell[], holdsSeveral: (column: string) => boolean) => Cell[]} */
const oneEach = (cells, holdsSeveral) =>
  cells.filter(
    ({ column }, at) => holdsSeveral(column) || cells.findIndex((c) => c.column === column) === at,
  );
