/** A button for each answer. */

/** @type {(buttons: HTMLButtonElement[], key: string) => HTMLButtonElement | undefined} */
export const buttonOf = (buttons, key) =>
  buttons.find((button, index) => (button.ariaKeyShortcuts ?? `${index + 1}`) === key);

/** @type {import("../rating/types.js").QuestionWidget} */
export default function choice(fieldset, give) {
  const buttons = () => [...fieldset.querySelectorAll("button")];
  fieldset.onclick = ({ target }) => give(/** @type {Element} */ (target).closest("button")?.value);
  return {
    show(earlier) {
      for (const button of buttons()) button.ariaPressed = `${button.value === earlier}`;
    },
    key(name) {
      const button = buttonOf(buttons(), name);
      return button && (() => give(button.value));
    },
  };
}
