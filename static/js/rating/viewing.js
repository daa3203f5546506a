/** The controls for looking at an item: views, peeking, the outline, opacity and zoom. */

import { element, elements, input } from "../elements.js";
import { onKeys } from "../keys.js";
import { bindZoom } from "../zoom.js";
import { Frames } from "./frames.js";

/**
 * Bind the controls, whose settings last from item to item, and return the frames.
 * @param {HTMLElement} root The style sheet shows and hides layers by its attributes.
 */
export function bindViewing(root) {
  const frames = new Frames();
  bindZoom(frames.views[0]);

  const views = elements("[data-show]");
  for (const button of views) {
    button.onclick = () => {
      root.dataset.view = button.dataset.show;
      for (const other of views) other.ariaPressed = `${other === button}`;
    };
  }
  element("#outline").onclick = () => {
    element("#outline").ariaPressed = `${!root.toggleAttribute("data-no-outline")}`;
  };

  const slider = input("#opacity");
  const fade = (steps = 0) => {
    slider.stepUp(steps);
    root.style.setProperty("--opacity", `${slider.value}%`);
  };
  slider.oninput = () => fade();
  fade();

  element("#view-tools").onclick = () => {
    element("#view-tools").ariaPressed = `${root.toggleAttribute("data-view-tools")}`;
  };
  if (!element("#peek").hidden) bindPeek(root);
  onKeys({ BracketLeft: () => fade(-1), BracketRight: () => fade(1) }, { repeat: true });
  return frames;
}

/** @param {HTMLElement} root */
function bindPeek(root) {
  const peek = () => root.toggleAttribute("data-peek", true);
  onKeys({ Space: peek });
  const button = element("#peek");
  button.addEventListener("pointerdown", peek);
  button.addEventListener("keydown", ({ code }) => ["Space", "Enter"].includes(code) && peek());
  button.addEventListener("contextmenu", (event) => event.preventDefault());
  for (const end of ["keyup", "pointerup", "pointercancel", "blur"]) {
    addEventListener(end, () => root.removeAttribute("data-peek"));
  }
}
