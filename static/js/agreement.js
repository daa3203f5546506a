/** The upload page. The form stays in place, so its file serves corrections and downloads too. */

import { element, elements, input, tell } from "./elements.js";
import { RequestError, request } from "./http.js";

const form = /** @type {HTMLFormElement} */ (element("#upload"));
const kind = input("[name=kind]");
const working = element("#working");
const refusal = element("#refusal");
const result = element("#result");

function showOptionsOfKind() {
  input("[name=files]").multiple = kind.value === "spans";
  for (const part of elements("[data-kinds]")) {
    part.hidden = !part.dataset.kinds?.includes(kind.value);
  }
}

async function analyse() {
  if (!working.hidden) return;
  tell(refusal, "");
  working.hidden = false;
  result.replaceChildren();
  try {
    result.innerHTML = (await request(form.action, new FormData(form))).html;
    result.focus({ preventScroll: true });
    result.scrollIntoView();
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    tell(refusal, error.message);
    // Most refusals are settled by one of the folded options.
    if (!error.isPassing) element("details", form).setAttribute("open", "");
    refusal.scrollIntoView({ block: "nearest" });
  } finally {
    working.hidden = true;
  }
}

kind.addEventListener("change", showOptionsOfKind);
// A report that no longer matches the form must not be offered for download.
form.addEventListener("input", () => result.replaceChildren());
form.addEventListener("submit", (event) => {
  if (event.submitter?.getAttribute("name") === "format") return;
  event.preventDefault();
  analyse();
});
showOptionsOfKind();
