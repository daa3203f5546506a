/** A frame for each drawing of a trial. They zoom and pan together. */

import { element, elements } from "../elements.js";
import { Viewport } from "../viewport.js";

/** @typedef {import("./types.js").Item} Item */

const LETTERS = "ABCDEFGH";

/** @param {import("./types.js").Slot[]} slots */
const areRivals = (slots) => slots.some((slot) => slot.answer !== slots[0].answer);

/** @type {(slots: import("./types.js").Slot[], place: number) => HTMLElement} */
export function slotName(slots, place) {
  const name = document.createElement("strong");
  name.textContent = `${LETTERS[place]} ${areRivals(slots) ? slots[place].answer : ""}`;
  return name;
}

export class Frames {
  /** @type {Viewport[]} */
  views = [];
  #grid = element("#frames");
  #blank = this.#grid.children[0].cloneNode(true);
  /** @type {import("./types.js").Slot[]} */
  #slots = [];

  constructor() {
    this.#watch(this.#grid.children[0]);
    new ResizeObserver(() => this.#arrange()).observe(this.#grid);
  }

  clear() {
    for (const view of this.views) element(".viewport-content", view.frame).replaceChildren();
    element("#top-layer").replaceChildren();
  }

  /** @type {(item: Item, drawn: import("./types.js").Drawn) => void} */
  show({ slots }, { drawings, top }) {
    while (this.views.length < drawings.length) {
      this.#watch(this.#grid.appendChild(/** @type {Element} */ (this.#blank.cloneNode(true))));
    }
    for (const [place, figure] of elements("figure", this.#grid).entries()) {
      figure.hidden = place >= drawings.length;
      if (figure.hidden) continue;
      const { layers, notes = "" } = drawings[place];
      element(".viewport-content", figure).replaceChildren(...layers);
      element("figcaption", figure).hidden = slots.length === 1;
      if (slots.length === 1) element("#notes").replaceChildren(notes);
      else element("figcaption", figure).replaceChildren(slotName(slots, place), notes);
    }
    element("#top-layer").replaceChildren(top ?? "");
    element("#target").textContent = slots[0]?.subject ?? "";
    element("#value").textContent = areRivals(slots) ? "" : (slots[0]?.answer ?? "");
    this.#slots = slots;
    this.#arrange();
    for (const place of drawings.keys()) {
      const { width, height } = slots[place] ?? slots[0];
      this.views[place].show(width, height);
    }
  }

  /** @param {Element} figure */
  #watch(figure) {
    const onChange = () => {
      if (figure.hasAttribute("hidden")) return;
      for (const other of this.views) if (other !== view) other.follow(view);
    };
    const view = new Viewport(element(".viewport", figure), { onChange });
    this.views.push(view);
  }

  /** In as many columns as show the page largest. */
  #arrange() {
    const { width = 1, height = 1, layout = "", explained = false } = this.#slots[0] ?? {};
    const count = layout === "half" ? 2 : this.#slots.length;
    const { clientWidth, clientHeight } = this.#grid;
    const scale = (/** @type {number} */ columns) =>
      Math.min(clientWidth / columns / width, clientHeight / Math.ceil(count / columns) / height);
    const choices = Array.from({ length: count }, (_none, index) => index + 1);
    const [best = 1] = choices.sort((a, b) => scale(b) - scale(a));
    this.#grid.style.setProperty("--columns", `${best}`);
    const halved = best === 1 ? "height" : "width";
    this.#grid.dataset.halved = layout === "half" && !explained ? halved : "";
  }
}
