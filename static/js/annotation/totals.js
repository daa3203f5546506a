/** Tells a table's total, which is often set like a row, by its arithmetic alone. */

/** @import { Page, Row, Sheet } from "./types.js" */

/**
 * In its smallest unit, whichever marks the thousands and the decimals.
 * @type {(row: Row, column: string, sheet: Sheet) => number}
 */
function amountOf({ cells }, column, sheet) {
  const words = cells.find((cell) => cell.column === column)?.span.words ?? [];
  const text = words.map((index) => sheet.words[index].text).join("");
  const amount = Number(text.replace(/\D/g, ""));
  return /[-−]|^\(.*\)$/.test(text) ? -amount : amount;
}

/** @type {(row: Row) => number} */
const firstWord = ({ cells }) => cells[0].span.words[0] ?? Infinity;

/**
 * The proposed rows above the last one whose amount is the sum of two or more rows before it,
 * on its page or in the whole document.
 * @type {(proposed: Row[], marked: Row[], column: string, sheet: Sheet, page: Page) => Row[]}
 */
export function aboveTotal(proposed, marked, column, sheet, page) {
  const rows = [...marked, ...proposed].filter((row) => firstWord(row) < page.end);
  const [here, all] = [
    { sum: 0, count: 0 },
    { sum: 0, count: 0 },
  ];
  let end = proposed.length;
  for (const row of rows.sort((a, b) => firstWord(a) - firstWord(b))) {
    const amount = amountOf(row, column, sheet);
    if (amount === 0) continue;
    const isTotal = [here, all].some(({ sum, count }) => count > 1 && sum === amount);
    if (isTotal && proposed.includes(row)) end = proposed.indexOf(row);
    for (const tally of firstWord(row) < page.start ? [all] : [here, all]) {
      tally.sum += amount;
      tally.count += 1;
    }
  }
  return proposed.slice(0, end);
}
