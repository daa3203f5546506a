/** The list of fields beside the page, and the details of the one in hand. */

import { copyOf, element, fill, input, sentence, write } from "../elements.js";
import { rivalsOf } from "./offers.js";
import { countRows } from "./rows.js";
import { renderStructure } from "./structure-panel.js";
import { asRead, isCorrected, textOf } from "./text.js";
import { own, pseudonym } from "./work.js";

/** @import { Answer, Field, FieldAnswer, Span, Word } from "./types.js" */
/** @import { Work } from "./work.js" */

export const INKS = 8;

/** @param {number} place */
const inkOf = (place) => `ink-${place % INKS}`;

/** @type {(work: Work, answer: Answer, field: Field) => string} */
function summary(work, answer, field) {
  const entry = answer.get(field.name);
  if (entry?.links.length) return fill(sentence("links"), { count: entry.links.length });
  const rows = field.group ? countRows(answer, work.unitOf(field)) : 0;
  if (rows > 0) return fill(sentence("rows"), { count: rows });
  if (entry?.status === "absent") return sentence("absent");
  const values = (entry?.spans ?? []).map((span) => textOf(span, work.sheet, field)).join(" · ");
  return values || sentence(entry?.status === "string_na" ? "no-words" : "undecided");
}

/** @type {(work: Work, column: Field) => string} What the row in hand has in this column. */
function cellSummary({ row, sheet }, column) {
  const cells = row?.cells.filter((cell) => cell.column === column.name) ?? [];
  return cells.map(({ span }) => textOf(span, sheet, column)).join(" · ") || "–";
}

/** @type {(entry: FieldAnswer | undefined, secondary: string) => unknown[]} */
function marks(entry, secondary) {
  return [
    entry?.status === "string_na" && sentence("unreadable"),
    entry?.secondary.length && `+${entry.secondary.length} ${secondary}`,
  ].filter(Boolean);
}

/** @type {(work: Work, field: Field, row: HTMLElement, isUndecided: boolean) => void} */
function renderField(work, field, row, isUndecided) {
  const entry = work.answer.get(field.name);
  const confidence = own(work.sheet.hints, field.name)?.confidence ?? null;
  const value = element(".value", row);
  const showsCell = field.group === work.field.group && work.rows.length > 0;
  write(value, showsCell ? cellSummary(work, field) : summary(work, work.answer, field));
  value.classList.toggle("muted", !(entry?.spans.length || entry?.links.length));
  const sure = confidence !== null && `${Math.round(100 * confidence)}%`;
  write(element(".marks", row), [...marks(entry, "′"), sure].filter(Boolean).join(" · "));
  row.hidden = !work.fields.includes(field);
  row.ariaPressed = String(field === work.field);
  row.classList.toggle("undecided", isUndecided);
  row.toggleAttribute("disabled", work.citing && !work.present.includes(field));
}

/** @param {Work} work Every span of the field in hand, in full; of a column, the row's. */
function spanButtons(work) {
  return /** @type {const} */ (["spans", "secondary"]).flatMap((kind) => {
    const spans = work.entry?.[kind] ?? [];
    const begun = work.target.kind === kind && work.target.index >= spans.length;
    const { field, sheet, target } = work;
    const shown = [...spans.entries()].filter(([, { row }]) => !field.group || row === target.row);
    const isAwaited = begun && (kind === "secondary" || shown.length > 0);
    // The list of fields and the list of rows both show a plain cell already.
    const isPlain = shown.length < 2 && !shown.some(([, span]) => isCorrected(span));
    if (field.group && isPlain && !isAwaited) return [];
    /** @type {[number, Span | null][]} */
    const listed = isAwaited ? [...shown, [spans.length, null]] : shown;
    return listed.map(([index, span]) => {
      const button = copyOf(`#${kind}-button`);
      const value = element(".value", button);
      value.textContent = span ? textOf(span, sheet, field) : sentence("select");
      if (span && isCorrected(span)) value.append(asOcr(textOf(asRead(span), sheet, field)));
      button.ariaPressed = String(target.kind === kind && target.index === index);
      Object.assign(button.dataset, { kind, index });
      return button;
    });
  });
}

/** @param {string} text */
const asOcr = (text) =>
  Object.assign(document.createElement("small"), { textContent: fill(sentence("ocr"), { text }) });

/** @param {Work} work */
function candidateButtons(work) {
  return rivalsOf(work).map(({ place, answer }) => {
    const button = copyOf("#candidate-button");
    const entry = answer.get(work.field.name);
    button.classList.add(inkOf(place));
    Object.assign(button.dataset, { key: `Key${pseudonym(place)}`, place });
    element("kbd", button).textContent = pseudonym(place);
    element(".value", button).textContent = summary(work, answer, work.field);
    element(".marks", button).textContent = marks(entry, sentence("secondary")).join(" · ");
    return button;
  });
}

/** @type {(list: HTMLElement, children: HTMLElement[]) => void} Keeps the keyboard's place. */
function refill(list, children) {
  const focused = [...list.children].indexOf(/** @type {Element} */ (document.activeElement));
  list.replaceChildren(...children);
  children[focused]?.focus();
}

/** @type {(work: Work, fields: Field[], drawn: Word | null) => void} */
export function renderPanel(work, fields, drawn) {
  const { undecided } = work;
  const { isLink = false, group } = work.field;
  for (const [place, field] of fields.entries()) {
    renderField(work, field, element(`[data-field="${place}"]`), undecided.includes(field));
    element(`[data-help="${place}"]`).hidden = field !== work.field;
  }
  refill(element("#spans"), work.citing ? [] : spanButtons(work));
  refill(element("#candidates"), candidateButtons(work));
  renderStructure(work, inkOf);
  const cited = work.citing ? work.selected.map((index) => work.sheet.words[index].text) : [];
  element("#citing").hidden = !work.citing;
  write(element("#cited"), cited.join(" "));
  element("#cues").hidden = work.citing || !own(work.sheet.hints, work.field.name)?.cues.length;
  element("#drawn").hidden = !drawn;
  if (drawn && input("#drawn input").value !== drawn.text) input("#drawn input").value = drawn.text;
  const disabled = {
    absent: work.citing,
    unreadable: work.citing || isLink,
    secondary: work.citing || isLink || Boolean(group),
    draw: work.citing || isLink,
    another: work.citing || !work.field.multiple,
    correct: work.citing || work.span.words.length === 0,
    undo: !work.canUndo,
    redo: !work.canRedo,
  };
  for (const [id, is] of Object.entries(disabled))
    element(`#${id}`).toggleAttribute("disabled", is);
  element(".panel > .tools").inert = work.sheet.state === "waiting";
  element("#absent").ariaPressed = String(work.entry?.status === "absent");
  element("#unreadable").ariaPressed = String(work.entry?.status === "string_na");
}
