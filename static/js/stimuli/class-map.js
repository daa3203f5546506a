/** A classifier's map is drawn as any other. */

export { default } from "./heatmap.js";
