/** A map's two signs and a region's outline, over a page that is made pale. */

/** @type {import("../rating/types.js").StimulusWidget} */
export default async function heatmap({ explained, layout }, picture) {
  const signs = explained ? ["negative", "positive"] : [];
  const layers = await Promise.all(["page", ...signs, "outline"].map(picture));
  // Unless those with a map see the page in colour too, nobody does.
  layers[0].classList.toggle("pale", explained || layout === "overlay");
  return { layers };
}
