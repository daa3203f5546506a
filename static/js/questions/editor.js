/** The design form's questions: the fields of the chosen kind, and always one more spare row. */

import { element, elements, input } from "../elements.js";

/** @type {(target: EventTarget | null) => HTMLElement | null} */
const rowOf = (target) => (target instanceof Element ? target.closest("details[data-at]") : null);

/** @type {(row: HTMLElement) => [string, HTMLInputElement][]} Its kind's inputs, by their keys. */
const settingsOf = (row) =>
  /** @type {HTMLInputElement[]} */ (elements(".of-kind [name]", row)).map((each) => [
    each.name.slice(row.dataset.at?.length),
    each,
  ]);

/** @type {(row: HTMLElement) => HTMLInputElement} */
const kindOf = (row) => input("[name$='.kind']", row);

/** @type {(part: ParentNode, old: string, now: string) => void} */
function rename(part, old, now) {
  for (const key of ["name", "data-at"]) {
    for (const each of elements(`[${key}^="${old}"]`, part)) {
      each.setAttribute(key, (each.getAttribute(key) ?? "").replace(old, now));
    }
  }
}

/** @type {WeakMap<HTMLElement, Map<string, string>>} What was typed, also for another kind. */
const typed = new WeakMap();

/** @type {(row: HTMLElement, source: HTMLElement) => void} Fill in its kind's fields from `source`. */
function showKind(row, source) {
  const values = typed.get(row) ?? new Map();
  for (const [key, each] of settingsOf(source)) values.set(key, each.value);
  typed.set(row, values);
  const selector = `:scope > template[data-kind="${CSS.escape(kindOf(row).value)}"]`;
  const blank = /** @type {HTMLTemplateElement} */ (row.parentElement?.querySelector(selector));
  element(".of-kind", row).replaceChildren(blank.content.cloneNode(true));
  element(".of-kind", row).dataset.shown = kindOf(row).value;
  rename(row, "@.", row.dataset.at ?? "");
  for (const [key, each] of settingsOf(row)) each.value = values.get(key) ?? each.value;
}

/** @param {HTMLElement} row The last of its list, about to be opened, and so still blank. */
function addSpare(row) {
  const spare = /** @type {HTMLDetailsElement} */ (row.cloneNode(true));
  const old = row.dataset.at ?? "";
  spare.dataset.at = old.replace(/\d+(?=\.$)/, (number) => `${Number(number) + 1}`);
  spare.open = false;
  rename(spare, old, spare.dataset.at);
  row.after(spare);
}

/** @type {(row: HTMLElement, low: number, high: number) => void} */
function fillPoints(row, low, high) {
  elements(".choices .value input", row).forEach((each, place) => {
    Object.assign(each, { value: low + place <= high ? low + place : "" });
  });
  for (const each of elements(".choices .score input", row)) Object.assign(each, { value: "" });
}

/** @param {HTMLElement} row Once it is named it is no spare, also when it is folded up. */
function entitle(row) {
  const { value } = input("input", row);
  if (!value) return;
  element("summary", row).textContent = value;
  row.classList.remove("spare");
}

/** @type {(row: HTMLElement) => HTMLSelectElement | null} */
const useOf = (row) => row.querySelector(":scope > * > .of-kind [name$='.use']");

/** @param {HTMLElement} row What follows from its use. */
function applyUse(row) {
  const use = useOf(row);
  // As in a study file, a verdict is about the prediction until it is told otherwise.
  if (use?.value === "verdict")
    input("[type=checkbox][name$='.about_explanation']", row).checked = false;
  // Reports split the raters by one question only.
  if (use?.value === "group")
    for (const other of elements("[name$='.use']:has([value=group]:checked)"))
      if (other !== use) Object.assign(other, { value: "answer" });
}

/** @type {(row: HTMLElement, name: string) => void} As in a study file, a name can give a use. */
function useByName(row, name) {
  const use = useOf(row);
  if (!use || name === "answer" || ![...use.options].some(({ value }) => value === name)) return;
  use.value = name;
  applyUse(row);
}

elements("details.spare[data-at]").forEach(entitle);
// After Back, a browser restores the chosen kind without any event, and so without its fields.
addEventListener("pageshow", () =>
  setTimeout(() => {
    elements("details.spare[data-at]").forEach(entitle);
    for (const fields of elements(".of-kind")) {
      const row = rowOf(fields);
      const kind = row?.querySelector("[name$='.kind']");
      if (row && kind && kindOf(row).value !== fields.dataset.shown) showKind(row, row);
    }
  }),
);
document.addEventListener("input", ({ target }) => {
  const row = rowOf(target);
  if (row) entitle(row);
});

document.addEventListener("change", ({ target }) => {
  const row = rowOf(target);
  if (!row || !(target instanceof Element)) return;
  if (target.matches("[name$='.kind']")) showKind(row, row);
  if (target.matches("[name$='.use']")) applyUse(row);
  if (target instanceof HTMLInputElement && target.name.endsWith(".name"))
    useByName(row, target.value.trim());
});

document.addEventListener("click", ({ target }) => {
  const row = rowOf(target);
  if (!row || !(target instanceof HTMLElement)) return;
  if (target.matches("summary") && !row.nextElementSibling?.matches("details")) addSpare(row);
  if (target.dataset.high) fillPoints(row, Number(target.dataset.low), Number(target.dataset.high));
  if ("asAbove" in target.dataset) {
    const above = /** @type {HTMLElement} */ (row.previousElementSibling);
    kindOf(row).value = kindOf(above).value;
    showKind(row, above);
    applyUse(row);
  }
});
