/** The two inputs beside the page: the text of a drawn box, and the corrected text of a span. */

import { element, input } from "../elements.js";
import { corrected, textOf } from "./text.js";

/** @import { Overlay } from "./overlay.js" */
/** @import { Work } from "./work.js" */

export const boxText = input("#drawn input");
const correction = input("#correction input");

/** @type {(field: HTMLInputElement, onType: (merge: boolean) => void) => void} One visit is one step to undo. */
function bind(field, onType) {
  let hasTyped = false;
  field.addEventListener("focus", () => {
    hasTyped = false;
  });
  field.addEventListener("input", () => {
    onType(hasTyped);
    hasTyped = true;
  });
  field.addEventListener("keydown", (event) => {
    // Safari ends a composition before it reports the key that ended it, which it marks as 229.
    if (event.isComposing || event.keyCode === 229) return;
    if (!["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    element(".viewport").focus();
  });
}

/** @type {(overlay: Overlay, current: () => Work | null) => void} */
export function bindTyping(overlay, current) {
  bind(boxText, (merge) => {
    const { drawn } = overlay.gesture;
    if (!drawn) return;
    overlay.gesture.drawn = { ...drawn, text: boxText.value };
    current()?.replaceBox(drawn, overlay.gesture.drawn, { merge });
  });
  bind(correction, (merge) => {
    const work = current();
    work?.putSpan(corrected(work.span, correction.value, work.sheet, work.field), { merge });
  });
  correction.addEventListener("blur", () => {
    // A press on a button below must end where it began, so the input stays until the release.
    const close = () => {
      element("#correction").hidden = document.activeElement !== correction;
    };
    if (document.querySelector("button:active")) addEventListener("click", close, { once: true });
    else if (document.hasFocus()) close();
  });
}

/** @type {(work: Work, word: number | null) => void} The keyboard's word, if any, is selected. */
export function startCorrecting({ span, sheet, field }, word) {
  element("#correction").hidden = false;
  correction.value = textOf(span, sheet, field);
  correction.focus();
  if (word === null || span.text || !span.words.includes(word)) return correction.select();
  const upTo = { ...span, boxes: [], words: span.words.slice(0, span.words.indexOf(word) + 1) };
  const end = textOf(upTo, sheet, field).length;
  correction.setSelectionRange(correction.value.lastIndexOf(" ", end - 1) + 1, end);
}
