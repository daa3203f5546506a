/** A button for each of the trial's own options. */

import { element } from "../elements.js";
import choice from "./choice.js";

/** @type {import("../rating/types.js").QuestionWidget} */
export default function option(fieldset, give, hold) {
  const answers = element(".answers", fieldset);
  const buttons = choice(fieldset, give, hold);
  /** @type {(tag: string, textContent: string) => HTMLElement} */
  const part = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  /** @type {(text: string, index: number) => HTMLElement} */
  const button = (text, index) => {
    const made = document.createElement("button");
    made.value = made.ariaKeyShortcuts = `${index + 1}`;
    made.append(part("kbd", made.value), part("strong", text || (answers.dataset.noValue ?? "")));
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
