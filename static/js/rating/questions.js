/** Puts an item's questions one at a time, leaving out those that do not apply. */

/** @typedef {import("./types.js").Item} Item */
/** @typedef {import("./types.js").Answers} Answers */

export class Questions {
  /** @type {HTMLFieldSetElement | undefined} The question in view. */
  current;
  /** @type {HTMLFieldSetElement[]} */
  fieldsets = [];
  /** @type {Map<string, string>} */
  #answers = new Map();
  /** @type {Map<string, string>} What was answered before going back. */
  #earlier = new Map();
  /** @type {Item | undefined} */
  #item;
  /** @type {Map<HTMLFieldSetElement | undefined, import("./types.js").Asking>} */
  #widgets = new Map();

  /** @type {(fieldsets: HTMLFieldSetElement[], give: (answer?: string) => void) => Promise<void>} */
  async bind(fieldsets, give) {
    const scripts = await Promise.all(fieldsets.map(({ dataset }) => import(dataset.script ?? "")));
    fieldsets.forEach((fieldset, index) => {
      this.#widgets.set(fieldset, scripts[index].default(fieldset, give));
    });
    this.fieldsets = fieldsets;
  }

  /** @param {number} number */
  digit(number) {
    this.#widgets.get(this.current)?.digit?.(number);
  }

  /** @param {Item} item */
  begin(item) {
    this.#answers.clear();
    this.#earlier = new Map(Object.entries(item.answers));
    this.#item = item;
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
      if (!this.#item?.asked.includes(dataset.question ?? "")) return false;
      return !dataset.ifQuestion || this.#answers.get(dataset.ifQuestion) === dataset.ifValue;
    });
    if (!next || !this.#item) return false;
    const focused = this.current?.contains(document.activeElement);
    this.current = next;
    for (const fieldset of this.fieldsets) fieldset.classList.toggle("current", fieldset === next);
    this.#widgets.get(next)?.show(this.earlier, this.#item);
    if (focused && !next.contains(document.activeElement)) next.querySelector("button")?.focus();
    return true;
  }
}
