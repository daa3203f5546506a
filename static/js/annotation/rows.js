/** Line items: the cells of a group's columns, seen as rows. */

import { boxesOf, hull, onSameLine } from "./geometry.js";

/** @import { Answer, Box, FieldAnswer, Page, Row, Span } from "./types.js" */

/** In text heights: how far from its row's other cells a cell on a line of its own may lie. */
const NEAR = 1.5;

/** @type {FieldAnswer} */
export const ABSENT = { status: "absent", spans: [], secondary: [], evidence: null, links: [] };

/** @type {(row: Row) => number[]} As the server orders them: rows of drawn boxes alone come last. */
function start({ cells }) {
  const [drawn] = cells.flatMap(({ span }) => span.boxes);
  const first = Math.min(1e9, ...cells.flatMap(({ span }) => span.words));
  return [first, drawn?.page ?? 0, drawn?.box[1] ?? 0];
}

/** @type {(answer: Answer, columns: string[]) => Row[]} In reading order, as are their cells. */
export function rowsOf(answer, columns) {
  /** @type {Map<number, Row>} */
  const rows = new Map();
  for (const column of columns) {
    for (const span of answer.get(column)?.spans ?? []) {
      const number = span.row ?? 0;
      if (!rows.has(number)) rows.set(number, { number, cells: [] });
      rows.get(number)?.cells.push({ column, span });
    }
  }
  const placed = [...rows.values()].map((row) => ({ row, at: start(row) }));
  for (const { row } of placed) {
    row.cells.sort((a, b) => (a.span.words[0] ?? 1e9) - (b.span.words[0] ?? 1e9));
  }
  placed.sort((a, b) => a.at[0] - b.at[0] || a.at[1] - b.at[1] || a.at[2] - b.at[2]);
  return placed.map(({ row }) => row);
}

/** @type {(rows: Row[]) => number} */
export const freeNumber = (rows) => rows.reduce((most, row) => Math.max(most, row.number), 0) + 1;

/** @type {(answer: Answer, columns: string[], rows: Row[]) => Answer} These rows, and no others. */
export function withRows(answer, columns, rows) {
  const result = new Map(answer);
  for (const name of columns) {
    const entry = answer.get(name) ?? ABSENT;
    const spans = rows.flatMap(({ number, cells }) =>
      cells.filter(({ column }) => column === name).map(({ span }) => ({ ...span, row: number })),
    );
    const status = entry.status === "string_na" ? "string_na" : "ok";
    if (spans.length > 0) result.set(name, { ...entry, status, spans });
    else if (entry.spans.length > 0) result.delete(name);
  }
  return result;
}

/** @type {(rows: Row[], more: Row[]) => Row[]} The new rows get numbers of their own. */
export function joinRows(rows, more) {
  const first = freeNumber(rows);
  return [...rows, ...more.map((row, step) => ({ ...row, number: first + step }))];
}

/** @type {(span: Span) => unknown[]} */
const marksOf = ({ words, boxes, text, corrections }) => [
  words.toSorted((a, b) => a - b),
  boxes,
  text ?? null,
  corrections ?? [],
];

/** @type {(row: Row) => string} The same for two rows that say the same. */
export const rowKey = ({ cells }) =>
  cells
    .map(({ column, span }) => JSON.stringify([column, marksOf(span)]))
    .sort()
    .join();

/** @type {(a: Row, b: Row) => boolean} */
export function overlap(a, b) {
  /** @param {Row} row */
  const parts = ({ cells }) =>
    cells.flatMap(({ span }) => [...span.words, ...span.boxes.map((box) => JSON.stringify(box))]);
  const own = new Set(parts(a));
  return parts(b).some((part) => own.has(part));
}

/** @type {(row: Row, page: Page) => Box[]} */
export const boxesOfRow = (row, page) => row.cells.flatMap(({ span }) => boxesOf(span, page));

/**
 * The row that a new cell of `column` belongs in: the one on its line; or else the one in hand,
 * if that is close and lacks the cell; or else a new one.
 * @type {(rows: Row[], inHand: number, column: string, box: Box, page: Page) => number}
 */
export function rowFor(rows, inHand, column, box, page) {
  /** @param {Row} row */
  const lacks = (row) => row.cells.every((cell) => cell.column !== column);
  const held = rows.find(({ number }) => number === inHand);
  const beside = rows.filter((row) => boxesOfRow(row, page).some((own) => onSameLine(own, box)));
  // A row that was begun on purpose may share its line with another.
  if (!held) return beside.find(lacks)?.number ?? inHand;
  if (beside.length > 0) return beside.includes(held) ? inHand : beside[0].number;
  const own = boxesOfRow(held, page);
  if (own.length === 0 || !lacks(held)) return freeNumber(rows);
  const [, top, , bottom] = hull(own);
  const gap = Math.max(box[1] - bottom, top - box[3]);
  return gap <= NEAR * (box[3] - box[1]) ? inHand : freeNumber(rows);
}

/** @type {(answer: Answer, columns: string[]) => number} */
export const countRows = (answer, columns) =>
  new Set(columns.flatMap((name) => answer.get(name)?.spans.map(({ row }) => row) ?? [])).size;
