/** What is in hand: the page in view, and the field, row and span that a selection goes to. */

import { ABSENT, freeNumber, rowFor, rowsOf } from "./rows.js";

/** @import { Answer, Box, End, Field, Kind, Page, Row, Sheet, Span } from "./types.js" */
/** @typedef {{field: string, kind: Kind, index: number, row: number}} Target May lie one past the last span, link or row. */

/** @type {Span} */
export const NO_SPAN = { words: [], boxes: [] };

export class Hand {
  /** Whether selections mark a field's evidence rather than its value. */
  citing = false;
  /** @type {End | null} The span that the next link starts from. */
  linkFrom = null;
  /** @type {number | null} The place of the offer that was last stepped to or clicked. */
  offer = null;
  /** @type {{answer?: Answer, group?: string | null, rows: Row[]}} */
  #known = { rows: [] };
  #allFields;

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
      if (field.group && this.hasCells(field)) return false;
      const entry = this.answer.get(field.name);
      return !entry || (entry.status === "ok" && entry.spans.length + entry.links.length === 0);
    });
  }

  /** @param {Field} column */
  hasCells(column, answer = this.answer) {
    return this.unitOf(column).some((name) => answer.get(name)?.spans.length);
  }

  get present() {
    return this.fields.filter(
      ({ name, isLink }) => !isLink && (this.answer.get(name) ?? ABSENT).status !== "absent",
    );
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
    [this.linkFrom, this.offer] = [null, null];
    this.onChange(false);
  }

  /** @param {number} number */
  aimAtRow(number) {
    this.target = this.#targetIn(this.field, number);
    this.offer = null;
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

  /** @param {Box | undefined} box Where a new cell is about to be marked. */
  aimAtRowFor(box) {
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

  /** The cell in hand may have moved among its column's spans. */
  findCell() {
    if (!this.field.group || this.span.row === this.target.row) return;
    const isBegun = this.field.multiple && this.target.index === this.entry?.spans.length;
    if (!isBegun) this.target = this.#targetIn(this.field, this.target.row);
  }
}
