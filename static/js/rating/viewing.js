/** The controls for looking at an item: views, peeking, the outline, opacity and zoom. */

import { onKeys } from "../keys.js";
import { Viewport } from "../viewport.js";

const ZOOM_STEP = 1.4;
const PAN_STEP = 80;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Bind the controls, whose settings last from item to item, and return the viewport.
 * @param {HTMLElement} root The style sheet shows and hides layers by its attributes.
 */
export function bindViewing(root) {
  const viewport = new Viewport(byId("viewport"));
  byId("zoom-in").onclick = () => viewport.zoomBy(ZOOM_STEP);
  byId("zoom-out").onclick = () => viewport.zoomBy(1 / ZOOM_STEP);
  byId("fit").onclick = () => viewport.fit();

  const views = /** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll("[data-show]"));
  for (const button of views) {
    button.onclick = () => {
      root.dataset.view = button.dataset.show;
      for (const other of views) other.ariaPressed = `${other === button}`;
    };
  }
  byId("outline").onclick = () => {
    byId("outline").ariaPressed = `${!root.toggleAttribute("data-no-outline")}`;
  };

  const slider = /** @type {HTMLInputElement} */ (byId("opacity"));
  const fade = (steps = 0) => {
    slider.stepUp(steps);
    root.style.setProperty("--opacity", `${slider.value}%`);
  };
  slider.oninput = () => fade();
  fade();

  bindPeek(root);
  onKeys(
    {
      BracketLeft: () => fade(-1),
      BracketRight: () => fade(1),
      "Shift+ArrowLeft": () => viewport.panBy(PAN_STEP, 0),
      "Shift+ArrowRight": () => viewport.panBy(-PAN_STEP, 0),
      "Shift+ArrowUp": () => viewport.panBy(0, PAN_STEP),
      "Shift+ArrowDown": () => viewport.panBy(0, -PAN_STEP),
    },
    { repeat: true },
  );
  return viewport;
}

/** @param {HTMLElement} root */
function bindPeek(root) {
  const peek = () => root.toggleAttribute("data-peek", true);
  onKeys({ Space: peek });
  const button = byId("peek");
  button.addEventListener("pointerdown", peek);
  button.addEventListener("keydown", ({ code }) => ["Space", "Enter"].includes(code) && peek());
  button.addEventListener("contextmenu", (event) => event.preventDefault());
  for (const end of ["keyup", "pointerup", "pointercancel", "blur"]) {
    addEventListener(end, () => root.removeAttribute("data-peek"));
  }
}
