/** The answer being made for one item, with the span in hand and the history of changes. */

import { boxOf } from "./geometry.js";
import { followed, withLinks } from "./links.js";
import { ABSENT, freeNumber, rowFor, rowsOf, withRows } from "./rows.js";
import { asRead, withWords } from "./text.js";

/** @import { Answer, Box, End, Field, FieldAnswer, Kind, Page, Row, Sheet, Span, Word } from "./types.js" */
/** @typedef {{field: string, kind: Kind, index: number, row: number}} Target May lie one past the last span, link or row. */
/** @typedef {{answer: Answer, target: Target, place: number}} Moment */
/** @typedef {"replace" | "add" | "remove"} Change */
/** @typedef {{merge?: boolean, edited?: Map<Span, Span>}} Step `merge` joins it to the last. */

/** @type {Span} */
const NO_SPAN = { words: [], boxes: [] };

/** @type {<T>(byField: Record<string, T>, name: string) => T | undefined} Even "constructor". */
export const own = (byField, name) => (Object.hasOwn(byField, name) ? byField[name] : undefined);

/** @param {number} place A rival answer's name, which is also the key that takes it. */
export const pseudonym = (place) => "JKLMOPRTVY"[place] ?? `#${place + 1}`;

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

export class Work {
  /** Whether selections mark a field's evidence rather than its value. */
  citing = false;
  /** @type {End | null} The span that the next link starts from. */
  linkFrom = null;
  /** @type {{answer?: Answer, group?: string | null, rows: Row[]}} */
  #known = { rows: [] };
  #allFields;
  /** @type {Moment[]} */
  #past = [];
  /** @type {Moment[]} */
  #future = [];

  /**
   * @param {Sheet} sheet
   * @param {Field[]} fields
   * @param {(edited: boolean) => void} onChange
   */
  constructor(sheet, fields, onChange) {
    this.sheet = sheet;
    this.#allFields = fields;
    this.page = this.#pageAt(0);
    this.fields = fields.filter((field) => sheet.editable.includes(field.name));
    this.onChange = onChange;
    /** @type {Answer} Replaced, never changed in place, so that the history can hold it. */
    this.answer = new Map(Object.entries(sheet.answer));
    /** @type {Target} */
    this.target = this.#targetIn(this.undecided[0] ?? this.fields[0]);
  }

  /** @type {(place: number) => Page} */
  #pageAt(place) {
    const extent = this.sheet.pages[place];
    return { ...extent, place, words: this.sheet.words.slice(extent.start, extent.end) };
  }

  /** @param {number} place */
  showPage(place) {
    this.page = this.#pageAt(place);
  }

  /** @param {string} name */
  named(name) {
    return /** @type {Field} */ (this.#allFields.find((field) => field.name === name));
  }

  /** @param {Field} field The names that are decided together with it, its own included. */
  unitOf({ name, group }) {
    return group ? this.#allFields.filter((f) => f.group === group).map((f) => f.name) : [name];
  }

  get unit() {
    return this.unitOf(this.field);
  }

  /** The rows of the group in hand. */
  get rows() {
    const [{ group }, { answer }] = [this.field, this];
    if (answer !== this.#known.answer || group !== this.#known.group) {
      this.#known = { answer, group, rows: group ? rowsOf(answer, this.unit) : [] };
    }
    return this.#known.rows;
  }

  get row() {
    return this.rows.find(({ number }) => number === this.target.row);
  }

  get field() {
    return this.named(this.target.field);
  }

  get entry() {
    return this.answer.get(this.target.field);
  }

  get span() {
    return this.entry?.[this.target.kind][this.target.index] ?? NO_SPAN;
  }

  /** The words that a click would take away rather than add. */
  get selected() {
    return this.citing ? (this.entry?.evidence ?? []) : this.span.words;
  }

  /** Once a group has a cell, its empty columns count as absent. */
  get undecided() {
    return this.fields.filter((field) => {
      if (field.group && this.#hasCells(field)) return false;
      const entry = this.answer.get(field.name);
      return !entry || (entry.status === "ok" && entry.spans.length + entry.links.length === 0);
    });
  }

  /** @param {Field} column */
  #hasCells(column) {
    return this.unitOf(column).some((name) => this.answer.get(name)?.spans.length);
  }

  /** The answer to send. */
  get completed() {
    const answer = new Map(this.answer);
    for (const field of this.fields) {
      const isEmpty = field.group && !answer.has(field.name) && this.#hasCells(field);
      if (isEmpty) answer.set(field.name, ABSENT);
    }
    return this.#relinked(answer);
  }

  get present() {
    return this.fields.filter(
      ({ name, isLink }) => !isLink && (this.answer.get(name) ?? ABSENT).status !== "absent",
    );
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** @type {(field: Field, row?: number) => Target} Its first span, or in a column that row's cell. */
  #targetIn(field, row) {
    if (!field.group) return { field: field.name, kind: "spans", index: 0, row: 1 };
    const number = row ?? rowsOf(this.answer, this.unitOf(field))[0]?.number ?? 1;
    const spans = this.answer.get(field.name)?.spans ?? [];
    const index = spans.findIndex((span) => span.row === number);
    return {
      field: field.name,
      kind: "spans",
      index: index < 0 ? spans.length : index,
      row: number,
    };
  }

  /** @type {(name: string, kind?: Kind, index?: number) => void} Between columns, the row stays. */
  aim(name, kind, index) {
    const field = (this.citing ? this.present : this.fields).find((one) => one.name === name);
    if (!field) return;
    const row = field.group === this.field.group ? this.target.row : undefined;
    this.target = this.#targetIn(field, row);
    if (kind && index !== undefined) {
      const own = this.entry?.[kind][index]?.row;
      this.target = { ...this.target, kind, index, row: own ?? this.target.row };
    }
    this.linkFrom = null;
    this.onChange(false);
  }

  /** @param {number} number */
  aimAtRow(number) {
    this.target = this.#targetIn(this.field, number);
    this.onChange(false);
  }

  /** @param {number} step */
  aimAtNextRow(step) {
    const place = this.row ? this.rows.indexOf(this.row) : this.rows.length;
    const next = this.rows.at((place + step) % this.rows.length);
    if (next) this.aimAtRow(next.number);
  }

  beginRow() {
    this.aimAtRow(freeNumber(this.rows));
  }

  deleteRow() {
    const { row, rows } = this;
    if (!row) return;
    const others = rows.filter((other) => other !== row);
    this.replace(withRows(this.answer, this.unit, others));
    this.aimAtRow(others[Math.min(rows.indexOf(row), others.length - 1)]?.number ?? 1);
  }

  /** @param {Box | undefined} box Where a new cell is about to be marked. */
  #aimAtRowFor(box) {
    if (!this.field.group || this.citing || !box) return;
    const row = rowFor(this.rows, this.target.row, this.field.name, box, this.page);
    if (row !== this.target.row) this.target = this.#targetIn(this.field, row);
  }

  /** @param {number} step */
  aimAtNext(step) {
    const fields = this.citing ? this.present : this.fields;
    const next = fields.at((fields.indexOf(this.field) + step) % fields.length);
    if (next) this.aim(next.name);
  }

  /** Go on to the field's next span, or back to its first. */
  aimAtNextSpan() {
    const { spans, secondary, links } = this.entry ?? ABSENT;
    if (links.length > 0)
      return this.aim(this.field.name, "spans", (this.target.index + 1) % links.length);
    const place = this.target.index + (this.target.kind === "spans" ? 0 : spans.length) + 1;
    if (place < spans.length) this.aim(this.target.field, "spans", place);
    else if (place >= spans.length + secondary.length) this.aim(this.target.field, "spans", 0);
    else this.aim(this.target.field, "secondary", place - spans.length);
  }

  /** @param {Kind} kind The next selection starts a span of this kind. */
  begin(kind) {
    if (kind === "spans" && !this.field.multiple) this.aim(this.target.field);
    else this.aim(this.target.field, kind, this.entry?.[kind].length ?? 0);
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
      if (!held) this.#aimAtRowFor(boxOf(this.page, word));
      this.select([word], held ? "remove" : "add");
    }
  }

  /** @param {(span: Span) => boolean} test @returns {boolean} Whether the field has such a span. */
  aimAtSpan(test) {
    for (const kind of /** @type {const} */ (["spans", "secondary"])) {
      const index = this.entry?.[kind].findIndex(test) ?? -1;
      if (index < 0) continue;
      this.aim(this.target.field, kind, index);
      return true;
    }
    return false;
  }

  /** @param {number[]} words A plain drag: one more value if the field holds several, else the value. */
  sweep(words) {
    this.#aimAtRowFor(boxOf(this.page, words[0]));
    if (this.field.multiple && !this.citing) this.begin(this.target.kind);
    this.select(words, "replace");
  }

  /** @type {(box: Box, change: "replace" | "add") => Word} A box replaces as a plain drag does. */
  drawBox(box, change) {
    if (change === "replace") this.#aimAtRowFor(box);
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
    this.target = { ...this.target, kind: "spans", index: 0 };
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
    this.#findCell();
    this.onChange(true);
  }

  /** The cell in hand may have moved among its column's spans. */
  #findCell() {
    if (!this.field.group || this.span.row === this.target.row) return;
    const isBegun = this.field.multiple && this.target.index === this.entry?.spans.length;
    if (!isBegun) this.target = this.#targetIn(this.field, this.target.row);
  }

  /** @type {(answer: Answer, edited?: Map<Span, Span>) => Answer} Links follow their spans. */
  #relinked(answer, edited) {
    let result = answer;
    for (const [name, entry] of answer) {
      if (entry.links.length === 0 || entry !== this.answer.get(name)) continue;
      result = withLinks(result, name, followed(entry.links, this.answer, answer, edited));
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
    this.#findCell();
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
