/** The answer being made for one item, with the history of changes. */

import { boxOf } from "./geometry.js";
import { Hand, NO_SPAN } from "./hand.js";
import { followed, withLinks } from "./links.js";
import { ABSENT, withRows } from "./rows.js";
import { asRead, withWords } from "./text.js";

/** @import { Target } from "./hand.js" */
/** @import { Answer, Box, FieldAnswer, Span, Word } from "./types.js" */
/** @typedef {{answer: Answer, target: Target, place: number}} Moment */
/** @typedef {"replace" | "add" | "remove"} Change */
/** @typedef {{merge?: boolean, edited?: Map<Span, Span>}} Step `merge` joins it to the last. */

/** @type {<T>(byField: Record<string, T>, name: string) => T | undefined} Even "constructor". */
export const own = (byField, name) => (Object.hasOwn(byField, name) ? byField[name] : undefined);

/** @param {number} place A rival answer's name and key: one that no tool of an adjudicator has. */
export const pseudonym = (place) => "JKLMOVYHIE"[place] ?? `#${place + 1}`;

/** @type {(span: Span) => boolean} */
const isFilled = (span) => span.words.length + span.boxes.length > 0;

/**
 * The held words keep their own order, and a new one goes before the first that is read after it.
 * @type {(held: number[], words: number[], change: Change) => number[]}
 */
function changed(held, words, change) {
  const given = new Set(words);
  if (change === "remove") return held.filter((word) => !given.has(word));
  const result = held.filter((word) => change !== "replace" || given.has(word));
  for (const word of result) given.delete(word);
  for (const word of given) {
    const place = result.findIndex((other) => other > word);
    result.splice(place < 0 ? result.length : place, 0, word);
  }
  return result;
}

export class Work extends Hand {
  /** @type {Moment[]} */
  #past = [];
  /** @type {Moment[]} */
  #future = [];

  /** The answer to send. */
  get completed() {
    return this.#withEmptyColumns(this.answer);
  }

  /** @type {(answer: Answer) => Answer} Once a group has a cell, its empty columns are absent. */
  #withEmptyColumns(answer) {
    const result = new Map(answer);
    for (const field of this.fields) {
      const isEmpty = field.group && !answer.has(field.name) && this.hasCells(field, answer);
      if (isEmpty) result.set(field.name, ABSENT);
    }
    return result;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  deleteRow() {
    const { row, rows } = this;
    if (!row) return;
    const others = rows.filter((other) => other !== row);
    this.replace(withRows(this.answer, this.unit, others));
    this.aimAtRow(others[Math.min(rows.indexOf(row), others.length - 1)]?.number ?? 1);
  }

  /** @type {(words: number[], change: Change) => void} */
  select(words, change) {
    const selected = changed(this.selected, words, change);
    if (this.citing) this.put({ ...(this.entry ?? ABSENT), evidence: selected });
    else this.putSpan(withWords(this.span, selected, change === "replace" ? [] : undefined));
  }

  /** @param {number} word Add or remove it. A word of the field's other spans takes that in hand. */
  toggle(word) {
    const held = this.selected.includes(word);
    if (held || this.citing || !this.aimAtSpan((span) => span.words.includes(word))) {
      if (!held) this.aimAtRowFor(boxOf(this.page, word));
      this.select([word], held ? "remove" : "add");
    }
  }

  /** @param {number[]} words A plain drag: one more value if the field holds several, else the value. */
  sweep(words) {
    this.aimAtRowFor(boxOf(this.page, words[0]));
    if (this.field.multiple && !this.citing) this.begin(this.target.kind);
    this.select(words, "replace");
  }

  /** @type {(box: Box, change: "replace" | "add") => Word} A box replaces as a plain drag does. */
  drawBox(box, change) {
    if (change === "replace") this.aimAtRowFor(box);
    if (change === "replace" && this.field.multiple) this.begin(this.target.kind);
    const drawn = { box, text: "", page: this.page.place };
    const held = change === "add" ? this.span : NO_SPAN;
    this.putSpan(withWords(held, held.words, [...held.boxes, drawn]));
    return drawn;
  }

  /** @type {(drawn: Word, successor: Word | null, step?: Step) => void} */
  replaceBox(drawn, successor, step) {
    const boxes = this.span.boxes.flatMap((box) => (box === drawn ? (successor ?? []) : box));
    this.putSpan({ ...asRead(this.span), corrections: this.span.corrections, boxes }, step);
  }

  /** In a group that has rows, that is said of the one cell. */
  markAbsent() {
    if (this.rows.length > 0) return this.clear();
    this.target = { ...this.target, kind: /** @type {const} */ ("spans"), index: 0 };
    this.replace(
      new Map([...this.answer, ...this.unit.map((name) => /** @type {const} */ ([name, ABSENT]))]),
    );
  }

  toggleUnreadable() {
    const entry = this.entry ?? ABSENT;
    this.put({ ...entry, status: entry.status === "string_na" ? "ok" : "string_na" });
  }

  /** Empty what is in hand: the evidence, the span, the link, or else the field's status. */
  clear() {
    const { entry, target } = this;
    if (this.citing) this.select([], "replace");
    else if (isFilled(this.span)) this.putSpan(NO_SPAN);
    else if (entry?.links[target.index]) {
      this.put({ ...entry, links: entry.links.toSpliced(target.index, 1) });
    } else if (entry?.spans.length === 0) this.put({ ...entry, status: "ok" });
  }

  /** @type {(entry: FieldAnswer, step?: Step) => void} */
  put(entry, step) {
    const answer = new Map(this.answer).set(this.target.field, entry);
    const marks = entry.spans.length + entry.secondary.length + entry.links.length;
    if (entry.status === "ok" && marks === 0) answer.delete(this.target.field);
    this.replace(answer, step);
  }

  /** @type {(answer: Answer, step?: Step) => void} */
  replace(answer, { merge = false, edited } = {}) {
    if (this.sheet.state === "waiting") return;
    if (!merge) this.#past.push(this.#moment());
    this.#future = [];
    this.answer = this.#relinked(answer, edited);
    this.findCell();
    this.onChange(true);
  }

  /** @type {(answer: Answer, edited?: Map<Span, Span>) => Answer} Links follow their spans. */
  #relinked(answer, edited) {
    const after = this.#withEmptyColumns(answer);
    let result = answer;
    for (const [name, entry] of answer) {
      if (entry.links.length === 0 || entry !== this.answer.get(name)) continue;
      result = withLinks(result, name, followed(entry.links, this.answer, after, edited));
    }
    return result;
  }

  /** @returns {Moment} */
  #moment() {
    return { answer: this.answer, target: this.target, place: this.page.place };
  }

  undo() {
    return this.#travel(this.#past, this.#future);
  }

  redo() {
    return this.#travel(this.#future, this.#past);
  }

  /** @type {(from: Moment[], to: Moment[]) => number} Returns the page that the change was on. */
  #travel(from, to) {
    const moment = from.pop();
    if (!moment) return this.page.place;
    to.push({ ...this.#moment(), place: moment.place });
    [this.answer, this.target, this.linkFrom] = [moment.answer, moment.target, null];
    this.findCell();
    this.citing &&= this.undecided.length === 0 && this.present.includes(this.field);
    this.onChange(true);
    return moment.place;
  }

  /** @type {(given: Span, step?: Step) => void} A word is in only one of a field's spans. */
  putSpan(given, step) {
    const entry = this.entry ?? ABSENT;
    const { kind, index, row } = this.target;
    const span = this.field.group ? { ...given, row } : given;
    const taken = new Set(span.words);
    /** @type {(spans: Span[]) => Span[]} */
    const rest = (spans) =>
      spans.map((other) =>
        withWords(
          other,
          other.words.filter((word) => !taken.has(word)),
        ),
      );
    const lists = { spans: rest(entry.spans), secondary: rest(entry.secondary) };
    lists[kind][index] = span;
    const kept = {
      spans: lists.spans.filter(isFilled),
      secondary: lists.secondary.filter(isFilled),
    };
    const isSingle = kind === "spans" && !this.field.multiple && !this.field.group;
    const afterLast = isSingle ? 0 : kept[kind].length;
    const status = entry.status === "string_na" ? "string_na" : "ok";
    const edited = new Map(isFilled(span) ? [[this.span, span]] : []);
    this.target = { ...this.target, index: isFilled(span) ? kept[kind].indexOf(span) : afterLast };
    this.put({ ...entry, ...kept, status }, { ...step, edited });
  }
}
