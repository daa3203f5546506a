/** The list of fields beside the page, and the details of the one in hand. */

import { copyOf, element, input, sentence, write } from "../elements.js";
import { preview } from "./geometry.js";
import { own, pseudonym } from "./work.js";

/** @import { Field, FieldAnswer, Word } from "./types.js" */
/** @import { Work } from "./work.js" */

export const INKS = 8;

/** @type {(entry: FieldAnswer | undefined, words: Word[], field: Field) => string} */
function summary(entry, words, field) {
  if (entry?.status === "absent") return sentence("absent");
  const values = (entry?.spans ?? []).map((span) => preview(span, words, field)).join(" · ");
  return values || sentence(entry?.status === "string_na" ? "no-words" : "undecided");
}

/** @type {(entry: FieldAnswer | undefined, secondary: string) => unknown[]} */
function marks(entry, secondary) {
  return [
    entry?.status === "string_na" && sentence("unreadable"),
    entry?.secondary.length && `+${entry.secondary.length} ${secondary}`,
  ].filter(Boolean);
}

/** @type {(work: Work, field: Field, row: HTMLElement) => void} */
function renderRow(work, field, row) {
  const entry = work.answer.get(field.name);
  const confidence = own(work.sheet.hints, field.name)?.confidence ?? null;
  const value = element(".value", row);
  write(value, summary(entry, work.sheet.words, field));
  value.classList.toggle("muted", !entry?.spans.length);
  const sure = confidence !== null && `${Math.round(100 * confidence)}%`;
  write(element(".marks", row), [...marks(entry, "′"), sure].filter(Boolean).join(" · "));
  row.hidden = !work.fields.includes(field);
  row.ariaPressed = String(field === work.field);
  row.classList.toggle("undecided", work.undecided.includes(field));
  row.toggleAttribute("disabled", work.citing && !work.present.includes(field));
}

/** @param {Work} work Every span of the field in hand, in full. */
function spanButtons(work) {
  return /** @type {const} */ (["spans", "secondary"]).flatMap((kind) => {
    const spans = work.entry?.[kind] ?? [];
    const begun = work.target.kind === kind && work.target.index >= spans.length;
    const texts = spans.map((span) => preview(span, work.sheet.words, work.field));
    if (begun && (kind === "secondary" || spans.length > 0)) texts.push(sentence("select"));
    return texts.map((text, index) => {
      const button = copyOf(`#${kind}-button`);
      element(".value", button).textContent = text;
      button.ariaPressed = String(work.target.kind === kind && work.target.index === index);
      Object.assign(button.dataset, { kind, index });
      return button;
    });
  });
}

/** @param {Work} work */
function candidateButtons(work) {
  return work.sheet.candidates.flatMap((candidate, place) => {
    const entry = own(candidate, work.field.name);
    if (!entry) return [];
    const button = copyOf("#candidate-button");
    button.classList.add(`ink-${place % INKS}`);
    Object.assign(button.dataset, { key: `Key${pseudonym(place)}`, place });
    element("kbd", button).textContent = pseudonym(place);
    element(".value", button).textContent = summary(entry, work.sheet.words, work.field);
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
  for (const [place, field] of fields.entries()) {
    renderRow(work, field, element(`[data-field="${place}"]`));
    element(`[data-help="${place}"]`).hidden = field !== work.field;
  }
  refill(element("#spans"), work.citing ? [] : spanButtons(work));
  refill(element("#candidates"), candidateButtons(work));
  const cited = work.citing ? work.selected.map((index) => work.sheet.words[index].text) : [];
  element("#citing").hidden = !work.citing;
  write(element("#cited"), cited.join(" "));
  element("#cues").hidden = work.citing || !own(work.sheet.hints, work.field.name)?.cues.length;
  element("#drawn").hidden = !drawn;
  if (drawn && input("#drawn input").value !== drawn.text) input("#drawn input").value = drawn.text;
  for (const tool of document.querySelectorAll(".tools [data-values]")) {
    tool.toggleAttribute("disabled", work.citing);
  }
  element(".panel .tools").inert = work.sheet.state === "waiting";
  element("#another").toggleAttribute("disabled", work.citing || !work.field.multiple);
  element("#absent").ariaPressed = String(work.entry?.status === "absent");
  element("#unreadable").ariaPressed = String(work.entry?.status === "string_na");
  element("#undo").toggleAttribute("disabled", !work.canUndo);
  element("#redo").toggleAttribute("disabled", !work.canRedo);
}
