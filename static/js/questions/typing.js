/** A field that a rater types into. While it has the focus, no key is a shortcut. */

import { element, input } from "../elements.js";
import { confirming } from "./confirming.js";

// Safari ends a composition before the key that ends it, which then has only this code to show.
const COMPOSING = 229;

let isByTouch = false;
addEventListener("pointerdown", (event) => (isByTouch = event.pointerType === "touch"), true);
// A keyboard on the screen types only into fields, so any other key comes from a real one.
addEventListener("keydown", () => (isByTouch &&= Boolean(element(".typed:focus"))), true);

/**
 * @param {HTMLFieldSetElement} fieldset
 * @param {(answer: string) => void} give
 * @param {(draft: string) => void} hold
 * @param {(field: HTMLInputElement) => string | undefined} read
 */
export function typing(fieldset, give, hold, read) {
  const field = input(".typed", fieldset);
  const { confirm, mark } = confirming(fieldset, give, () => read(field));
  let isHeldOver = false;

  field.addEventListener("input", () => {
    mark(false);
    hold(field.value);
  });
  field.addEventListener("focus", () => (isHeldOver = true));
  field.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === COMPOSING) return;
    // The key that led here may still be down.
    isHeldOver &&= event.repeat;
    if (isHeldOver) return event.preventDefault();
    if (event.key === "Escape") field.blur();
    const isNewLine = field.matches("textarea") && (event.shiftKey || isByTouch);
    if (event.key !== "Enter" || isNewLine) return;
    event.preventDefault();
    if (!event.repeat) confirm();
  });

  return {
    field,
    /** @param {string} [earlier] */
    show(earlier = "") {
      field.value = earlier;
      mark(false);
    },
    /** A keyboard on the screen would cover the item, so there it waits for a tap. */
    focus() {
      if (!isByTouch) field.focus();
    },
  };
}

// After a look at the item with the mouse, typing goes on where it was.
for (const part of [element(".stage"), element(".viewing")]) {
  part.addEventListener("click", ({ detail }) => {
    if (detail && !isByTouch) element(".current > .typed")?.focus();
  });
}

// A keyboard on the screen lies over the page, which has to make room by itself.
visualViewport?.addEventListener("resize", () => {
  const root = element("#work");
  const height = (visualViewport?.height ?? 0) * (visualViewport?.scale ?? 1);
  const isCovered = height < 0.85 * document.documentElement.clientHeight;
  root.toggleAttribute("data-keyboard", isCovered);
  root.style.height = isCovered ? `${height}px` : "";
  if (!isCovered) return;
  scrollTo(0, 0);
  element(".current .confirmation")?.scrollIntoView({ block: "nearest" });
  element(".current .typed")?.scrollIntoView({ block: "nearest" });
});
