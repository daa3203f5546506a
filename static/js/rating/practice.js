/** Draws each practice item on the organiser's page as the raters saw it. */

import { Pictures } from "./pictures.js";

const specimens = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".specimen"));
for (const specimen of specimens) {
  /** @type {import("./types.js").Item} */
  const item = JSON.parse(specimen.dataset.item ?? "");
  specimen.style.aspectRatio = `${item.width} / ${item.height}`;
  specimen.replaceChildren(...(await new Pictures(specimen.dataset).layers(item)));
}
