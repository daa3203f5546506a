/** Reaching the elements, and through them the sentences, that the template provides. */

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
export const element = (selector, within = document) =>
  /** @type {HTMLElement} */ (within.querySelector(selector));

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
export const elements = (selector, within = document) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** @type {(selector: string, within?: ParentNode) => HTMLInputElement} */
export const input = (selector, within) =>
  /** @type {HTMLInputElement} */ (element(selector, within));

/** @type {(selector: string) => HTMLElement} A fresh copy of a template's element. */
export const copyOf = (selector) =>
  /** @type {HTMLElement} */ (
    /** @type {HTMLTemplateElement} */ (element(selector)).content.children[0].cloneNode(true)
  );

/** @type {(name: string) => string} */
export const sentence = (name) => element(`[data-says="${name}"]`).textContent ?? "";

/** @type {(target: HTMLElement, text: string) => void} Text that is the same costs no layout. */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @type {(notice: HTMLElement, text: string) => void} A notice with nothing to say is hidden. */
export function tell(notice, text) {
  write(notice, text);
  notice.hidden = !text;
}

/** @type {(text: string | undefined, values: Record<string, unknown>) => string} Fills each {place}. */
export const fill = (text, values) =>
  (text ?? "").replace(/\{(\w+)\}/g, (_place, key) => String(values[key]));
