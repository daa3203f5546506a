/** Free text. */

import { element, write } from "../elements.js";
import { typing } from "./typing.js";

/** What the server refuses: halves of characters, and controls other than a tab or a new line. */
const UNWRITABLE = /(?![\t\n])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu;

/** @type {(field: HTMLInputElement) => string} */
const textOf = (field) =>
  field.value
    .replace(/[\v\f]/g, "\n")
    .replace(UNWRITABLE, "")
    .normalize()
    .trim();

/** @type {import("../rating/types.js").QuestionWidget} */
export default function text(fieldset, give, hold) {
  const most = Number(element(".typed", fieldset).dataset.most);
  // The field has no limit of its own, which would cut pasted text short without a word.
  const length = () => [...textOf(field)].length;
  const read = () => (length() <= most ? textOf(field) : undefined);
  const { field, show, focus } = typing(fieldset, give, hold, read);
  const count = () => write(element(".length", fieldset), `${length()} / ${most}`);
  field.addEventListener("input", count);
  return {
    show(earlier) {
      show(earlier);
      count();
    },
    focus,
  };
}
