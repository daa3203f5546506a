/** The panel's lists of rows and links, and of what is offered beside them. */

import { copyOf, element, fill, sentence, write } from "../elements.js";
import { spanAt } from "./links.js";
import { offerInHand, offersFor } from "./offers.js";
import { boxesOfRow } from "./rows.js";
import { textOf } from "./text.js";
import { pseudonym } from "./work.js";

/** @import { Answer, End, Link, Row } from "./types.js" */
/** @import { Work } from "./work.js" */

/** @type {(work: Work, row: Row) => string} */
const rowText = (work, { cells }) =>
  cells.map(({ column, span }) => textOf(span, work.sheet, work.named(column))).join(" │ ");

/** @type {(work: Work, answer: Answer, end: End) => string} */
function endText(work, answer, end) {
  const span = spanAt(answer, end);
  return span ? textOf(span, work.sheet, work.named(end.field)) : end.field;
}

/** @type {(work: Work, answer: Answer, link: Link) => string} */
const linkText = (work, answer, { source, target }) =>
  `${endText(work, answer, source)} → ${endText(work, answer, target)}`;

/** @typedef {{label: string, text: string, pressed: boolean, current: boolean, data: Record<string, unknown>, ink?: string}} Choice */

/** @type {(list: HTMLElement, choices: Choice[]) => void} Buttons that stay cost no layout. */
function show(list, choices) {
  while (list.children.length > choices.length) list.lastElementChild?.remove();
  while (list.children.length < choices.length) list.append(copyOf("#choice-button"));
  for (const [place, { label, text, pressed, current, data, ink = "" }] of choices.entries()) {
    const button = /** @type {HTMLElement} */ (list.children[place]);
    write(element(".label", button), label);
    write(element(".value", button), text);
    const wasCurrent = button.ariaCurrent === "true";
    const state = { ariaPressed: String(pressed), ariaCurrent: String(current), className: ink };
    Object.assign(button, state);
    Object.assign(button.dataset, data);
    if (current && !wasCurrent) {
      requestAnimationFrame(() => button.scrollIntoView({ block: "nearest" }));
    }
  }
}

/** @type {(label: string, text: string, pressed: boolean, data: Choice["data"]) => Choice} */
const choice = (label, text, pressed, data) => ({ label, text, pressed, current: pressed, data });

/** @type {(work: Work) => Choice[]} Those on the page in view. */
function rowChoices(work) {
  const { rows, target, page } = work;
  const choices = rows.flatMap((row, place) => {
    if (boxesOfRow(row, page).length === 0) return [];
    const pressed = row.number === target.row;
    return choice(`${place + 1}`, rowText(work, row), pressed, { row: row.number });
  });
  // Until a disputed table has rows, the room belongs to the rivals' answers.
  if (work.row || (rows.length === 0 && offersFor(work).length > 0)) return choices;
  return [...choices, choice("+", sentence("select"), true, { row: target.row })];
}

/** @type {(work: Work) => Choice[]} */
const linkChoices = (work) =>
  (work.entry?.links ?? []).map((link, place) =>
    choice(`${place + 1}`, linkText(work, work.answer, link), place === work.target.index, {
      link: place,
    }),
  );

/** @type {(work: Work, inkOf: (place: number) => string) => void} */
export function renderStructure(work, inkOf) {
  const { group, isLink } = work.field;
  const [hasRows, offers] = [Boolean(group) && !work.citing, offersFor(work)];
  const held = offerInHand(work);
  const [place, isRival] = [held ? offers.indexOf(held) : -1, Boolean(held && held.rival !== null)];
  element("#row-tools").hidden = !(hasRows || held);
  for (const id of ["#new-row", "#delete-row"]) element(id).hidden = !hasRows;
  element("#accept").toggleAttribute("disabled", !held);
  const taking = sentence(isRival ? (held?.isTaken ? "drop" : "take") : "accept");
  write(element("#accept span"), fill(taking, { count: place + 1 }));
  const isInView = work.row && boxesOfRow(work.row, work.page).length > 0;
  element("#delete-row").toggleAttribute("disabled", !hasRows || !isInView);
  show(element("#rows"), hasRows ? rowChoices(work) : []);
  show(element("#links"), isLink ? linkChoices(work) : []);
  element("#linking").hidden = !isLink;
  const from = work.linkFrom && endText(work, work.answer, work.linkFrom);
  write(element("#linking"), from ? fill(sentence("link-to"), { from }) : sentence("link-from"));
  element("#offered").hidden = offers.length === 0;
  write(element("#offered small"), sentence(isRival ? "differing" : "proposed"));
  show(
    element("#offers"),
    offers.map(({ rival, answer, row, link, isTaken }, offer) => ({
      label: rival === null ? "?" : pseudonym(rival),
      text: (row && rowText(work, row)) || (link && linkText(work, answer, link)) || "",
      pressed: isTaken,
      current: offer === place && (isRival || work.offer !== null),
      data: { offer },
      ink: rival === null ? "" : inkOf(rival),
    })),
  );
}
