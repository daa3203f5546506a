/** Puts an item's questions one at a time, leaving out those that do not apply. */

/** @typedef {import("./types.js").Item} Item */
/** @typedef {import("./types.js").Answers} Answers */

export class Questions {
  /** @type {HTMLFieldSetElement | undefined} The question in view. */
  current;
  /** @type {Map<string, string>} */
  #answers = new Map();
  /** @type {Map<string, string>} What was answered before going back. */
  #earlier = new Map();
  #explained = true;

  /** @param {HTMLFieldSetElement[]} fieldsets */
  constructor(fieldsets) {
    this.fieldsets = fieldsets;
  }

  /** @param {Item} item */
  begin(item) {
    this.#answers.clear();
    this.#earlier = new Map(Object.entries(item.answers));
    this.#explained = item.explained;
    this.#showNext();
  }

  /** The answer that the question in view had before, if any. */
  get earlier() {
    return this.#earlier.get(this.current?.dataset.question ?? "");
  }

  get begun() {
    return this.#answers.size > 0;
  }

  /**
   * Answer the question in view. After the last one, return all of the item's answers.
   * @param {string} value
   * @returns {Answers | undefined}
   */
  answer(value) {
    const name = this.current?.dataset.question ?? "";
    this.#answers.set(name, value);
    this.#earlier.set(name, value);
    return this.#showNext() ? undefined : Object.fromEntries(this.#answers);
  }

  /** Take back the last answer on this item. */
  undo() {
    this.#answers.delete([...this.#answers.keys()].at(-1) ?? "");
    this.#showNext();
  }

  #showNext() {
    const next = this.fieldsets.find(({ dataset }) => {
      if (this.#answers.has(dataset.question ?? "")) return false;
      if (!this.#explained && "aboutExplanation" in dataset) return false;
      return !dataset.ifQuestion || this.#answers.get(dataset.ifQuestion) === dataset.ifValue;
    });
    if (!next) return false;
    const focused = this.current?.contains(document.activeElement);
    this.current = next;
    for (const fieldset of this.fieldsets) fieldset.classList.toggle("current", fieldset === next);
    for (const button of next.querySelectorAll("button")) {
      button.ariaPressed = `${button.value === this.earlier}`;
    }
    if (focused && !next.contains(document.activeElement)) next.querySelector("button")?.focus();
    return true;
  }
}
