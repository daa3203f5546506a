/** The upload page. The form stays in place, so its file serves corrections and downloads too. */

import { RequestError, request } from "./http.js";

const form = /** @type {HTMLFormElement} */ (document.querySelector("#upload"));
const kind = /** @type {HTMLSelectElement} */ (form.elements.namedItem("kind"));
const files = /** @type {HTMLInputElement} */ (form.elements.namedItem("files"));
const button = /** @type {HTMLButtonElement} */ (form.querySelector("#analyse"));
const working = /** @type {HTMLElement} */ (form.querySelector("#working"));
const refusal = /** @type {HTMLElement} */ (form.querySelector("#refusal"));
const result = /** @type {HTMLElement} */ (document.querySelector("#result"));

function showOptionsOfKind() {
  files.multiple = kind.value === "spans";
  for (const part of form.querySelectorAll("[data-kinds]"))
    part.toggleAttribute("hidden", !part.getAttribute("data-kinds")?.includes(kind.value));
}

async function analyse() {
  refusal.hidden = true;
  working.hidden = false;
  button.disabled = true;
  result.replaceChildren();
  try {
    result.innerHTML = (await request(form.action, new FormData(form))).html;
    result.focus({ preventScroll: true });
    result.scrollIntoView();
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    refusal.textContent = error.message;
    refusal.hidden = false;
    // The message names the option that settles it.
    form.querySelector("details")?.toggleAttribute("open", error.message.includes(" --"));
  } finally {
    working.hidden = true;
    button.disabled = false;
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
