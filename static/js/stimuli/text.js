/** A text on paper, over a layer of shades for each sign. It scales with its box, as a page does. */

const SVG = "http://www.w3.org/2000/svg";

/** @type {import("../rating/types.js").StimulusWidget} */
export default async function text({ width, height, explained, marks }) {
  const { pieces, shades, colors } = marks;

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

  /** @type {(name: string, sign: number) => SVGElement} Every layer has the same spans, to break alike. */
  function written(name, sign) {
    const content = /** @type {string[]} */ (pieces).flatMap((piece, place) => {
      const [, before, textContent, after] = piece.match(/^(\s*)(.*?)(\s*)$/s) ?? [];
      const token = Object.assign(document.createElement("span"), { textContent });
      const strength = sign && sign * shades[place];
      if (strength > 0) {
        token.style.background = `color-mix(in srgb, ${colors[name]} ${70 * strength}%, transparent)`;
        token.className = "shaded";
      }
      return [before, token, after];
    });
    return layer(name, content);
  }

  const signs = explained ? [written("negative", -1), written("positive", 1)] : [];
  // The viewport is one image to a screen reader, which is told the text beside it.
  const notes = Object.assign(document.createElement("p"), {
    className: "visually-hidden",
    textContent: pieces.join(""),
  });
  return { layers: [layer("paper", []), ...signs, written("text", 0)], notes };
}
