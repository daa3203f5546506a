/** A text on paper, over a layer of shades for each sign. It scales with its box, as a page does. */

const SVG = "http://www.w3.org/2000/svg";

/** @type {import("../rating/types.js").StimulusWidget} */
export default async function text({ width, height, marks: { pieces, shades, colors } }, picture) {
  /** @type {(name: string, content: (Element | string)[]) => SVGElement} */
  function layer(name, content) {
    const drawing = document.createElementNS(SVG, "svg");
    drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
    drawing.setAttribute("class", `text-layer layer-${name}`);
    const box = drawing.appendChild(document.createElementNS(SVG, "foreignObject"));
    box.setAttribute("width", `${width}`);
    box.setAttribute("height", `${height}`);
    box.appendChild(Object.assign(document.createElement("p"), { dir: "auto" })).append(...content);
    return drawing;
  }

  /** Every layer has the same spans, so that its lines break alike. */
  const spans = () =>
    /** @type {string[]} */ (pieces).map((textContent) =>
      Object.assign(document.createElement("span"), { textContent }),
    );

  /** @type {(name: string, sign: number) => SVGElement} */
  function shaded(name, sign) {
    const tokens = spans();
    tokens.forEach((token, place) => {
      const strength = sign * shades[place];
      if (strength <= 0) return;
      token.style.background = `color-mix(in srgb, ${colors[name]} ${70 * strength}%, transparent)`;
      token.className = "shaded";
    });
    return layer(name, tokens);
  }

  const signs = shades ? [shaded("negative", -1), shaded("positive", 1)] : [];
  const check = await picture("check");
  check.classList.add("contained");
  // The viewport is one image to a screen reader, which is told the text beside it.
  const notes = Object.assign(document.createElement("p"), {
    className: "visually-hidden",
    textContent: pieces.join(""),
  });
  return { layers: [layer("paper", []), ...signs, layer("text", spans()), check], notes };
}
