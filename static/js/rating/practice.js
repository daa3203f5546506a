/** Draws each practice item on the organiser's page as the raters saw it. */

import { elements } from "../elements.js";
import { Pictures } from "./pictures.js";

for (const specimen of elements(".specimen")) {
  /** @type {import("./types.js").Item} */
  const item = JSON.parse(specimen.dataset.item ?? "");
  specimen.style.aspectRatio = `${item.width} / ${item.height}`;
  specimen.replaceChildren(...(await new Pictures(specimen.dataset).layers(item)));
}
