/** The end of an answer that takes more than one key. Only what the server accepts is given. */

import { element } from "../elements.js";

/**
 * @param {HTMLFieldSetElement} fieldset
 * @param {(answer: string) => void} give
 * @param {() => string | undefined} read The answer: empty if blank, undefined if not acceptable.
 */
export function confirming(fieldset, give, read) {
  /** @param {boolean} isRefused */
  const mark = (isRefused) => {
    element(".fault", fieldset).hidden = !isRefused;
    const field = fieldset.querySelector(".typed");
    if (field) field.ariaInvalid = isRefused ? "true" : null;
  };
  const confirm = () => {
    const answer = read();
    if (answer === undefined || (!answer && !("optional" in fieldset.dataset))) mark(true);
    else give(answer);
  };
  element(".confirmation button", fieldset).onclick = confirm;
  return { confirm, mark };
}
