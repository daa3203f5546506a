/** A button to tick for each answer. */

import { element } from "../elements.js";
import { buttonOf } from "./choice.js";
import { confirming } from "./confirming.js";

/** @type {import("../rating/types.js").QuestionWidget} */
export default function several(fieldset, give, hold) {
  const list = element(".ticks", fieldset);
  const buttons = [...list.querySelectorAll("button")];
  const ticked = () => buttons.filter((b) => b.ariaPressed === "true").map((b) => b.value);
  const isTooMany = () => ticked().length > Number(list.dataset.most);
  const read = () => (isTooMany() ? undefined : ticked().join("\n"));
  const { mark } = confirming(fieldset, give, read);

  /** @param {HTMLButtonElement} button */
  const toggle = (button) => {
    button.ariaPressed = `${button.ariaPressed !== "true"}`;
    mark(isTooMany());
    hold(ticked().join("\n"));
  };
  for (const button of buttons) button.onclick = () => toggle(button);
  return {
    show(earlier = "") {
      const values = earlier.split("\n");
      for (const button of buttons) button.ariaPressed = `${values.includes(button.value)}`;
      mark(isTooMany());
    },
    key(name) {
      const button = buttonOf(buttons, name);
      return button && (() => toggle(button));
    },
  };
}
