/** The answer being made for one page, with the span in hand and the history of changes. */

/** @import { Answer, Box, Field, FieldAnswer, Kind, Sheet, Span, Word } from "./types.js" */
/** @typedef {{field: string, kind: Kind, index: number}} Target May lie one past the last span. */
/** @typedef {{answer: Answer, target: Target}} Moment */
/** @typedef {"replace" | "add" | "remove"} Change */

/** @type {Span} */
const NO_SPAN = { words: [], boxes: [] };
/** @type {FieldAnswer} */
const ABSENT = { status: "absent", spans: [], secondary: [], evidence: null };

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
    this.fields = fields.filter((field) => sheet.editable.includes(field.name));
    this.onChange = onChange;
    /** @type {Answer} Replaced, never changed in place, so that the history can hold it. */
    this.answer = new Map(Object.entries(sheet.answer));
    /** @type {Target} */
    this.target = { field: (this.undecided[0] ?? this.fields[0]).name, kind: "spans", index: 0 };
  }

  get field() {
    return /** @type {Field} */ (this.fields.find(({ name }) => name === this.target.field));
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

  get undecided() {
    return this.fields.filter(({ name }) => {
      const entry = this.answer.get(name);
      return !entry || (entry.status === "ok" && entry.spans.length === 0);
    });
  }

  get present() {
    return this.fields.filter(({ name }) => (this.answer.get(name) ?? ABSENT).status !== "absent");
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** @type {(field: string, kind?: Kind, index?: number) => void} */
  aim(field, kind = "spans", index = 0) {
    if (!(this.citing ? this.present : this.fields).some(({ name }) => name === field)) return;
    this.target = { field, kind, index };
    this.onChange(false);
  }

  /** @param {number} step */
  aimAtNext(step) {
    const fields = this.citing ? this.present : this.fields;
    const next = fields.at((fields.indexOf(this.field) + step) % fields.length);
    if (next) this.aim(next.name);
  }

  /** Go on to the field's next span, or back to its first. */
  aimAtNextSpan() {
    const { spans, secondary } = this.entry ?? ABSENT;
    const place = this.target.index + (this.target.kind === "spans" ? 0 : spans.length) + 1;
    if (place < spans.length) this.aim(this.target.field, "spans", place);
    else if (place >= spans.length + secondary.length) this.aim(this.target.field);
    else this.aim(this.target.field, "secondary", place - spans.length);
  }

  /** @param {Kind} kind The next selection starts a span of this kind. */
  begin(kind) {
    const index = kind === "spans" && !this.field.multiple ? 0 : (this.entry?.[kind].length ?? 0);
    this.aim(this.target.field, kind, index);
  }

  /** @type {(words: number[], change: Change) => void} */
  select(words, change) {
    const selected = changed(this.selected, words, change);
    if (this.citing) this.put({ ...(this.entry ?? ABSENT), evidence: selected });
    else this.#putSpan({ words: selected, boxes: change === "replace" ? [] : this.span.boxes });
  }

  /** @param {number} word Add or remove it. A word of the field's other spans takes that in hand. */
  toggle(word) {
    const held = this.selected.includes(word);
    if (held || this.citing || !this.aimAtSpan((span) => span.words.includes(word))) {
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
    if (this.field.multiple && !this.citing) this.begin(this.target.kind);
    this.select(words, "replace");
  }

  /** @type {(box: Box, change: "replace" | "add") => Word} A box replaces as a plain drag does. */
  drawBox(box, change) {
    if (change === "replace" && this.field.multiple) this.begin(this.target.kind);
    const [drawn, held] = [{ box, text: "" }, change === "add" ? this.span : NO_SPAN];
    this.#putSpan({ ...held, boxes: [...held.boxes, drawn] });
    return drawn;
  }

  /** @type {(drawn: Word, successor: Word | null, options?: {merge?: boolean}) => void} */
  replaceBox(drawn, successor, options) {
    const boxes = this.span.boxes.flatMap((box) => (box === drawn ? (successor ?? []) : box));
    this.#putSpan({ ...this.span, boxes }, options);
  }

  markAbsent() {
    this.target = { ...this.target, kind: "spans", index: 0 };
    this.put(ABSENT);
  }

  toggleUnreadable() {
    const entry = this.entry ?? ABSENT;
    this.put({ ...entry, status: entry.status === "string_na" ? "ok" : "string_na" });
  }

  /** Empty what is in hand: the evidence, the span, or else the field's status. */
  clear() {
    if (this.citing) this.select([], "replace");
    else if (isFilled(this.span)) this.#putSpan(NO_SPAN);
    else if (this.entry?.spans.length === 0) this.put({ ...this.entry, status: "ok" });
  }

  /** @type {(entry: FieldAnswer, options?: {merge?: boolean}) => void} `merge` joins the last step. */
  put(entry, options) {
    const answer = new Map(this.answer).set(this.target.field, entry);
    if (entry.status === "ok" && entry.spans.length + entry.secondary.length === 0) {
      answer.delete(this.target.field);
    }
    this.replace(answer, options);
  }

  /** @type {(answer: Answer, options?: {merge?: boolean}) => void} */
  replace(answer, { merge = false } = {}) {
    if (this.sheet.state === "waiting") return;
    if (!merge) this.#past.push({ answer: this.answer, target: this.target });
    this.#future = [];
    this.answer = answer;
    this.onChange(true);
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  /** @type {(from: Moment[], to: Moment[]) => void} */
  #travel(from, to) {
    const moment = from.pop();
    if (!moment) return;
    to.push({ answer: this.answer, target: this.target });
    this.answer = moment.answer;
    this.target = moment.target;
    this.citing &&= this.undecided.length === 0 && this.present.includes(this.field);
    this.onChange(true);
  }

  /** @type {(span: Span, options?: {merge?: boolean}) => void} A word is in one of a field's spans. */
  #putSpan(span, options) {
    const entry = this.entry ?? ABSENT;
    const { kind, index } = this.target;
    const taken = new Set(span.words);
    /** @type {(spans: Span[]) => Span[]} */
    const rest = (spans) =>
      spans.map((other) => ({ ...other, words: other.words.filter((word) => !taken.has(word)) }));
    const lists = { spans: rest(entry.spans), secondary: rest(entry.secondary) };
    lists[kind][index] = span;
    const kept = {
      spans: lists.spans.filter(isFilled),
      secondary: lists.secondary.filter(isFilled),
    };
    const afterLast = kind === "spans" && !this.field.multiple ? 0 : kept[kind].length;
    const status = entry.status === "string_na" ? "string_na" : "ok";
    this.target = { ...this.target, index: isFilled(span) ? kept[kind].indexOf(span) : afterLast };
    this.put({ ...entry, ...kept, status }, options);
  }
}
