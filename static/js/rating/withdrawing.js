/** Someone who withdraws leaves no answers behind in the browser either. */

import { element } from "../elements.js";
import { forgetRater } from "./kept.js";

const form = element("form[data-outbox]");
form.addEventListener("submit", () => forgetRater(form.dataset.outbox));
