/** The top words, numbered and shaded by rank, and a dashed box round the predicted value. */

/** @typedef {import("../viewport.js").Box} Box */

const SVG = "http://www.w3.org/2000/svg";

/** @type {import("../rating/types.js").StimulusWidget} */
export default async function words({ width, height, explained, marks: given }, picture) {
  const [span = [], words = []] = [given.span, explained ? given.words : []];
  const notes = Object.assign(document.createElement("ol"), { className: "ranked" });
  for (const { text } of words) {
    notes.append(Object.assign(document.createElement("li"), { textContent: text }));
  }
  return { layers: [await picture("page"), marks(width, height, span, words)], notes };
}

/** @type {(name: string, attributes: Record<string, string | number>) => SVGElement} */
function shape(name, attributes) {
  const element = /** @type {SVGElement} */ (document.createElementNS(SVG, name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, `${value}`);
  return element;
}

/** @type {(box: Box, margin: number) => Record<string, number>} */
const around = ([left, top, right, bottom], margin) => ({
  x: left - margin,
  y: top - margin,
  width: right - left + 2 * margin,
  height: bottom - top + 2 * margin,
});

/** @type {(width: number, height: number, span: Box[], words: {box: Box}[]) => SVGElement} */
function marks(width, height, span, words) {
  const unit = Math.max(width, height) / 60;
  const evidence = shape("g", { class: "layer-words", "font-size": 0.85 * unit });
  words.forEach(({ box }, rank) => {
    const strength = 0.55 - (0.35 * rank) / words.length;
    const number = shape("text", { x: box[0], y: box[1] - unit / 10 });
    number.textContent = `${rank + 1}`;
    evidence.append(shape("rect", { ...around(box, 0), "fill-opacity": strength }), number);
  });
  const dashes = { "stroke-width": unit / 7, "stroke-dasharray": unit / 2.5 };
  const prediction = shape("g", { class: "layer-outline", ...dashes });
  prediction.append(...span.map((box) => shape("rect", around(box, unit / 5))));
  const drawing = shape("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" });
  drawing.append(evidence, prediction);
  return drawing;
}
