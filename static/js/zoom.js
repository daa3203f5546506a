/** The buttons and keys that zoom and pan a page. */

import { element } from "./elements.js";
import { onKeys } from "./keys.js";

const ZOOM_STEP = 1.35;
const PAN_STEP = 80;

export const ARROWS = Object.entries({
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
});

/**
 * @param {import("./viewport.js").Viewport} view
 * @param {{panWith?: string, fit?: () => void}} [options] `panWith` is held with an arrow key.
 */
export function bindZoom(view, { panWith = "Shift", fit = () => view.fit() } = {}) {
  element("#zoom-in").onclick = () => view.zoomBy(ZOOM_STEP);
  element("#zoom-out").onclick = () => view.zoomBy(1 / ZOOM_STEP);
  element("#fit").onclick = fit;
  for (const [name, [dx, dy]] of ARROWS) {
    const pan = () => view.panBy(-PAN_STEP * dx, -PAN_STEP * dy);
    onKeys({ [`${panWith}+${name}`]: pan }, { repeat: true });
  }
}
