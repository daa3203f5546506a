/** Draws each practice item on the organiser's page. */

import { elements } from "../elements.js";
import { slotName } from "./frames.js";
import { Pictures } from "./pictures.js";

for (const specimen of elements(".specimen")) {
  /** @type {import("./types.js").Item} */
  const item = JSON.parse(specimen.dataset.item ?? "");
  const { drawings } = await new Pictures(specimen.dataset).drawings(item);
  for (const [place, { layers }] of drawings.entries()) {
    if (item.slots.length > 1) specimen.append(slotName(item.slots, place));
    const frame = specimen.appendChild(document.createElement("div"));
    frame.style.aspectRatio = `${item.slots[0].width} / ${item.slots[0].height}`;
    frame.append(...layers);
  }
}
