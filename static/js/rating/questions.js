/** Puts an item's questions one at a time, leaving out those that do not apply. */

import { onAnyKey } from "../keys.js";
import { prefixOf } from "./kept.js";

/** @typedef {import("./types.js").Item} Item */
/** @typedef {import("./types.js").Answers} Answers */

const SIGNS = { Minus: "-", NumpadSubtract: "-", Period: ".", Comma: ".", NumpadDecimal: "." };

export class Questions {
  /** @type {HTMLFieldSetElement | undefined} The question in view. */
  current;
  /** @type {HTMLFieldSetElement[]} */
  fieldsets = [];
  /** @type {Map<string, string>} */
  #answers = new Map();
  /** @type {Map<string, string>} What was answered before going back. */
  #earlier = new Map();
  /** @type {Map<string, string>} What is typed or ticked, but not confirmed. */
  #drafts = new Map();
  /** @type {Item | undefined} */
  #item;
  /** @type {Map<HTMLFieldSetElement | undefined, import("./types.js").Asking>} */
  #widgets = new Map();
  /** @type {Record<string, any>} Keeps what is said of an item until it is submitted. */
  #unfinished;
  #prefix;

  /** @param {string} [outbox] A preview has none, and keeps nothing past its page. */
  constructor(outbox) {
    this.#unfinished = outbox ? sessionStorage : {};
    this.#prefix = `${prefixOf(outbox)}unfinished:`;
  }

  /**
   * @param {HTMLFieldSetElement[]} fieldsets
   * @param {object} page
   * @param {(answer?: string) => void} page.give
   * @param {() => boolean} page.isAsking Whether an item is in view.
   * @param {() => void} page.onDraft
   */
  async bind(fieldsets, { give, isAsking, onDraft }) {
    const scripts = await Promise.all(fieldsets.map(({ dataset }) => import(dataset.script ?? "")));
    /** @param {string} draft */
    const hold = (draft) => {
      if (!isAsking()) return;
      this.#drafts.set(this.#name, draft);
      this.#store();
      onDraft();
    };
    fieldsets.forEach((fieldset, index) => {
      this.#widgets.set(fieldset, scripts[index].default(fieldset, give, hold));
    });
    this.fieldsets = fieldsets;
    onAnyKey((chord) => {
      const name = Object(SIGNS)[chord] ?? chord.replace(/^(Digit|Key)/, "");
      const act = this.#widgets.get(this.current)?.key?.(name);
      return act && (() => isAsking() && act());
    });
  }

  /** @param {Item} item */
  begin(item) {
    const kept = JSON.parse(this.#unfinished[this.#prefix + item.token] ?? "{}");
    // An item is judged afresh, whereas a questionnaire goes on where it was left.
    this.#answers = new Map(item.slots.length ? [] : kept.answers);
    this.#earlier = new Map(kept.earlier ?? Object.entries(item.answers));
    this.#drafts = new Map(kept.drafts);
    this.#item = item;
    this.#showNext();
  }

  /** Give the focus to a question that is typed, once it is in view. */
  focus() {
    this.#widgets.get(this.current)?.focus?.();
  }

  get #name() {
    return this.current?.dataset.question ?? "";
  }

  /** The answer that the question in view had before, if any. */
  get earlier() {
    return this.#earlier.get(this.#name);
  }

  /** Whether the question in view holds something new that is not confirmed. */
  get hasDraft() {
    return this.#drafts.has(this.#name) && this.#drafts.get(this.#name) !== (this.earlier ?? "");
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
    this.#answers.set(this.#name, value);
    this.#earlier.set(this.#name, value);
    this.#drafts.delete(this.#name);
    if (this.#showNext()) return void this.#store();
    delete this.#unfinished[this.#prefix + this.#item?.token];
    return Object.fromEntries(this.#answers);
  }

  /** Take back the last answer on this item. */
  undo() {
    this.#answers.delete([...this.#answers.keys()].at(-1) ?? "");
    this.#showNext();
    this.#store();
  }

  #store() {
    const [answers, earlier, drafts] = [this.#answers, this.#earlier, this.#drafts].map((map) => [
      ...map,
    ]);
    this.#unfinished[this.#prefix + this.#item?.token] = JSON.stringify({
      answers,
      earlier,
      drafts,
    });
  }

  /** @param {HTMLFieldSetElement} fieldset */
  #isDue({ dataset: { question = "", ifQuestion, ifValue = "" } }) {
    if (this.#answers.has(question) || !this.#item?.asked.includes(question)) return false;
    const given = this.#answers.get(ifQuestion ?? "") ?? "";
    return !ifQuestion || [given, ...given.split("\n")].includes(ifValue);
  }

  #showNext() {
    const next = this.fieldsets.find((fieldset) => this.#isDue(fieldset));
    if (!next || !this.#item) return false;
    const focused = /** @type {HTMLElement | null} */ (this.current?.querySelector(":focus"));
    // A field lets go, and no button takes over from it: a second Enter would press that.
    const wasOnButton = focused?.matches("button");
    if (!wasOnButton) focused?.blur();
    this.current = next;
    for (const fieldset of this.fieldsets) fieldset.classList.toggle("current", fieldset === next);
    this.#widgets.get(next)?.show(this.#drafts.get(this.#name) ?? this.earlier, this.#item);
    const { asked } = this.#item;
    const count = next.closest(".questionnaire")?.querySelector(".count");
    count?.replaceChildren(`${asked.indexOf(this.#name) + 1} / ${asked.length}`);
    if (wasOnButton && !next.contains(document.activeElement)) {
      /** @type {HTMLElement | null} */ (next.querySelector("button, input"))?.focus();
    }
    return true;
  }
}
