/** Adds and removes fields and kinds of link in the study form. */

import { copyOf, element } from "../elements.js";

for (const kind of ["field", "link"]) {
  const [list, add] = [element(`#${kind}s`), element(`#add-${kind}`)];
  const numbers = [...list.querySelectorAll("input")].map(({ name }) => Number(name.split(".")[1]));
  let rows = Math.max(0, ...numbers) + 1;

  add.addEventListener("click", () => {
    const row = copyOf(`#blank-${kind}`);
    for (const control of row.querySelectorAll("[name]")) {
      const name = control.getAttribute("name") ?? "";
      control.setAttribute("name", name.replace("..", `.${rows}.`));
    }
    rows += 1;
    list.append(row);
    element("input", row).focus();
  });

  list.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.matches("[data-remove]"))) return;
    target.closest("fieldset")?.remove();
    add.focus();
  });
}
