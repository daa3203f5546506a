/** A button for each of the trial's own options. */

import { element } from "../elements.js";
import choice from "./choice.js";

/** @type {import("../rating/types.js").QuestionWidget} */
export default function option(fieldset, give, hold) {
  const answers = element(".answers", fieldset);
  const buttons = choice(fieldset, give, hold);
  /** @type {(tag: string, textContent: string) => HTMLElement} */
  const part = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  /** @type {(text: string, index: number, all: string[]) => HTMLElement} */
  const button = (text, index, all) => {
    const made = document.createElement("button");
    made.value = made.ariaKeyShortcuts = `${index + 1}`;
    // A lone option is only to be confirmed.
    if (all.length === 1) made.dataset.key = "Enter";
    const label = text || (answers.dataset.noValue ?? "");
    made.append(part("kbd", made.dataset.key ?? made.value), part("strong", label));
    return made;
  };
  return {
    ...buttons,
    show(earlier, item) {
      answers.replaceChildren(...item.options.map(button));
      answers.classList.toggle("long", item.options.length > 5);
      buttons.show(earlier, item);
    },
  };
}
