/** A button for each answer. */

/** @type {import("../rating/types.js").QuestionWidget} */
export default function choice(fieldset, give) {
  const buttons = () => [...fieldset.querySelectorAll("button")];
  fieldset.onclick = ({ target }) => give(/** @type {Element} */ (target).closest("button")?.value);
  return {
    show(earlier) {
      for (const button of buttons()) button.ariaPressed = `${button.value === earlier}`;
    },
    digit: (number) => give(buttons()[number - 1]?.value),
  };
}
