/** Names Tesseract's languages, which the server knows only by codes such as kor and chi_sim. */

import { elements, input } from "./elements.js";

const names = new Intl.DisplayNames(document.documentElement.lang, { type: "language" });

for (const label of elements("#languages label")) {
  const [, code, variant] = input("input", label).value.match(/^([a-z]{3})(?:_(.+))?$/) ?? [];
  if (code) label.lastChild?.replaceWith(` ${names.of(code)}${variant ? ` (${variant})` : ""}`);
}
