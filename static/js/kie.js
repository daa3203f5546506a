/** Zoom and pan on the page that shows a prediction's evidence. */

import { onKeys } from "./keys.js";
import { Viewport } from "./viewport.js";

const frame = /** @type {HTMLElement} */ (document.querySelector(".viewport"));
const view = new Viewport(frame, { dragPans: true });
view.show(Number(frame.dataset.width), Number(frame.dataset.height), { fit: "page" });

onKeys({
  Equal: () => view.zoomBy(1.25),
  Minus: () => view.zoomBy(0.8),
  Digit0: () => view.fit("page"),
});
