/** Draws each practice item on the organiser's page as the raters saw it. */

import { elements } from "../elements.js";
import { Pictures } from "./pictures.js";

for (const specimen of elements(".specimen")) {
  /** @type {import("./types.js").Item} */
  const item = JSON.parse(specimen.dataset.item ?? "");
  for (const { layers } of await new Pictures(specimen.dataset).drawings(item)) {
    const frame = specimen.appendChild(document.createElement("div"));
    frame.style.aspectRatio = `${item.slots[0].width} / ${item.slots[0].height}`;
    frame.append(...layers);
  }
}
