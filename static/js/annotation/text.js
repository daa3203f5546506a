/** A span's value as the server will store it, and corrections to what OCR read. */

import { pageOf, readBefore } from "./geometry.js";

/** @import { Field, Sheet, Span, Word } from "./types.js" */

const PUNCTUATION = /^\p{P}+$/u;

/**
 * The span's words and drawn boxes, without punctuation-only words at its ends.
 * @type {(span: Span, sheet: Sheet, field: Field) => (Word & {index?: number})[]}
 */
function partsOf(span, sheet, field) {
  const fixes = new Map(span.corrections?.map(({ word, text }) => [word, text]));
  /** @type {(Word & {index?: number})[]} */
  const parts = span.words.map((index) => {
    const { text, box } = sheet.words[index];
    return { text: fixes.get(index) ?? text, box, page: pageOf(sheet, index), index };
  });
  for (const drawn of span.boxes) {
    const place = parts.findIndex(({ box, page = 0 }) =>
      page === (drawn.page ?? 0) ? readBefore(drawn.box, box) : page > (drawn.page ?? 0),
    );
    parts.splice(place < 0 ? parts.length : place, 0, drawn);
  }
  const kept = parts.map(({ text }) => !PUNCTUATION.test(text));
  if (!kept.includes(true)) return parts;
  const end = kept.lastIndexOf(true) + 1;
  const stop = field.keep_full_stop && parts[end]?.text === "." ? 1 : 0;
  return parts.slice(kept.indexOf(true), end + stop);
}

/** @type {(span: Span, sheet: Sheet, field: Field) => string} */
export const textOf = (span, sheet, field) =>
  span.text ??
  partsOf(span, sheet, field)
    .map(({ text }) => text || "▯")
    .join(" ");

/** @type {(span: Span) => Span} */
export const asRead = ({ text, corrections, ...span }) => span;

/** @type {(span: Span) => boolean} */
export const isCorrected = (span) => Boolean(span.text || span.corrections?.length);

/**
 * A text with one token for each word corrects those words, and any other the whole value.
 * @type {(span: Span, typed: string, sheet: Sheet, field: Field) => Span}
 */
export function corrected(span, typed, sheet, field) {
  const read = asRead(span);
  const tokens = typed.split(/\s+/).filter(Boolean);
  if (tokens.length === 0 || tokens.join(" ") === textOf(read, sheet, field)) return read;
  const parts = partsOf(read, sheet, field);
  if (span.boxes.length > 0 || parts.length !== tokens.length) {
    return { ...read, text: tokens.join(" ") };
  }
  const corrections = parts.flatMap(({ text, index = 0 }, place) =>
    text === tokens[place] ? [] : { word: index, text: tokens[place] },
  );
  return { ...read, corrections };
}

/**
 * The span with other words. Those that stay keep their corrections, but the value's own goes.
 * @type {(span: Span, words: number[], boxes?: Word[]) => Span}
 */
export function withWords(span, words, boxes = span.boxes) {
  const isSame = words.length === span.words.length && words.every((w, i) => w === span.words[i]);
  if (isSame && boxes.length === span.boxes.length) return { ...span, boxes };
  const corrections = span.corrections?.filter(({ word }) => words.includes(word));
  return { words, boxes, row: span.row, corrections };
}
