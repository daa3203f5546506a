/** An item's layers, fetched and decoded before their turn so that showing them takes one frame. */

/** @typedef {import("./types.js").Item} Item */

const SVG = "http://www.w3.org/2000/svg";
const RETRY_MS = 1500;

export class Pictures {
  /** @type {Map<string, Promise<Element[]>>} */
  #loads = new Map();
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /**
   * @param {DOMStringMap} data `address`, under which each token has its images, and the runs' `kind`.
   * @param {() => void} [onFailure] An image that fails is asked for again, and never says why.
   */
  constructor({ address, kind }, onFailure = () => {}) {
    this.onFailure = onFailure;
    this.base = address;
    this.parts = kind === "kie" ? ["page"] : ["page", "negative", "positive", "outline"];
  }

  /**
   * The layers of `item`, once all of them can be painted.
   * @param {Item} item
   */
  layers(item) {
    const load = this.#loads.get(item.token) ?? this.#load(item);
    this.#loads.set(item.token, load);
    return load;
  }

  /**
   * Load these items, one at a time to leave connections free for answers, and forget the rest.
   * @param {Item[]} items
   */
  keep(items) {
    const tokens = items.map((item) => item.token);
    for (const token of this.#loads.keys()) if (!tokens.includes(token)) this.#loads.delete(token);
    for (const item of items) {
      if (!this.#loads.has(item.token)) this.#last = this.#last.then(() => this.layers(item));
    }
  }

  /** @param {Item} item */
  async #load(item) {
    const images = this.parts.map((part) =>
      decoded(`${this.base}/${item.token}/${part}`, part, this.onFailure),
    );
    return [...(await Promise.all(images)), ...(item.span.length ? [marks(item)] : [])];
  }
}

/** @type {(address: string, part: string, onFailure: () => void) => Promise<HTMLImageElement>} */
async function decoded(address, part, onFailure) {
  for (;;) {
    const image = Object.assign(new Image(), { src: address, alt: "", decoding: "sync" });
    image.className = `layer-${part}`;
    try {
      await image.decode();
      return image;
    } catch {
      onFailure();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** @type {(name: string, attributes: Record<string, string | number>) => SVGElement} */
function shape(name, attributes) {
  const element = /** @type {SVGElement} */ (document.createElementNS(SVG, name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, `${value}`);
  return element;
}

/** @type {(box: import("./types.js").Box, margin: number) => Record<string, number>} */
const around = ([left, top, right, bottom], margin) => ({
  x: left - margin,
  y: top - margin,
  width: right - left + 2 * margin,
  height: bottom - top + 2 * margin,
});

/**
 * The top words, numbered and shaded by rank, and a dashed box round the predicted value.
 * @param {Item} item
 */
function marks({ width, height, span, words }) {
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
