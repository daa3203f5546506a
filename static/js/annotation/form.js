/** Adds and removes fields in the study form. */

import { copyOf, element } from "../elements.js";

const list = element("#fields");
const numbers = [...list.querySelectorAll("input")].map(({ name }) => Number(name.split(".")[1]));
let rows = Math.max(0, ...numbers) + 1;

element("#add-field").addEventListener("click", () => {
  const row = copyOf("#blank-field");
  for (const control of row.querySelectorAll("[name]")) {
    const name = control.getAttribute("name") ?? "";
    control.setAttribute("name", name.replace("fields..", `fields.${rows}.`));
  }
  rows += 1;
  list.append(row);
  element("input", row).focus();
});

list.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element && target.matches("[data-remove]"))) return;
  target.closest("fieldset")?.remove();
  element("#add-field").focus();
});
