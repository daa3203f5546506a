/** Zoom and pan on the page that shows a prediction's evidence. */

import { element } from "./elements.js";
import { Viewport } from "./viewport.js";
import { bindZoom } from "./zoom.js";

const frame = element(".viewport");
const view = new Viewport(frame);
view.show(Number(frame.dataset.width), Number(frame.dataset.height));
bindZoom(view);
