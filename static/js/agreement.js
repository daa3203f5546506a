/** The upload page. The form stays in place, so its file serves corrections and downloads too. */

import { ChosenFiles } from "./chosen-files.js";
import { element, elements, input, sentence, tell } from "./elements.js";
import { RequestError, request, requestFile } from "./http.js";

const form = /** @type {HTMLFormElement} */ (element("#upload"));
const kind = input("[name=kind]");
const chosen = new ChosenFiles(input("[name=files]"));
const working = element("#working");
const refusal = element("#refusal");
const result = element("#result");

function showOptionsOfKind() {
  chosen.chooser.multiple = kind.value === "spans";
  for (const part of elements("[data-kinds]")) {
    part.hidden = !part.dataset.kinds?.includes(kind.value);
  }
}

/** The form, with the copies in place of the files on disk. */
async function fields() {
  const body = new FormData(form);
  body.delete("files");
  for (const file of await chosen.copies) body.append("files", file);
  return body;
}

async function analyse() {
  result.replaceChildren();
  if (!(await chosen.areCurrent())) {
    tell(refusal, sentence("changed"));
    return chosen.chooser.focus();
  }
  result.innerHTML = (await request(form.action, await fields())).html;
  result.focus({ preventScroll: true });
  result.scrollIntoView();
}

/** @param {string} format Of the report on the screen, whatever has become of its file since. */
async function download(format) {
  const body = await fields();
  body.set("format", format);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await requestFile(form.action, body));
  link.download = `agreement.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {() => Promise<void>} work */
async function attempt(work) {
  if (!working.hidden) return;
  tell(refusal, "");
  working.hidden = false;
  try {
    await work();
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
  event.preventDefault();
  const format = event.submitter?.getAttribute("value");
  attempt(format ? () => download(format) : analyse);
});
showOptionsOfKind();
