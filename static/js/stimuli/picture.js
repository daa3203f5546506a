/** A finished picture, with its input beneath it to peek at. */

/** @type {import("../rating/types.js").StimulusWidget} */
export default async function finished({ explained }, picture) {
  const layers = await Promise.all((explained ? ["page", "finished"] : ["page"]).map(picture));
  layers[0].classList.add("contained");
  return { layers };
}
