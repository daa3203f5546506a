/** A map's two signs and a region's outline, over a page that is made pale. */

/** @type {import("../rating/types.js").StimulusWidget} */
export default async function heatmap({ explained }, picture) {
  if (!explained) return { layers: await Promise.all(["page", "outline"].map(picture)) };
  const layers = await Promise.all(["page", "negative", "positive", "outline"].map(picture));
  layers[0].classList.add("pale");
  return { layers };
}
