/** The upload page. The form stays in place, so its file serves corrections and downloads too. */

import { ChosenFiles } from "./chosen-files.js";
import { element, elements, input, sentence, tell } from "./elements.js";
import { RequestError, request, requestFile } from "./http.js";

const form = /** @type {HTMLFormElement} */ (element("#upload"));
const kind = input("[name=kind]");
const chosen = new ChosenFiles(input("[name=files]"));
const working = element("#working");
const layout = input("[name=layout]");
const columns = element("#columns");
const refusal = element("#refusal");
const result = element("#result");
let edits = 0;

function showOptionsOfKind() {
  chosen.chooser.multiple = kind.value === "spans";
  for (const part of elements("[data-kinds]")) {
    part.hidden = !part.dataset.kinds?.includes(kind.value);
  }
}

/** Each column's. In a very wide table, one menu stands for many columns. */
function roles() {
  const menus = /** @type {HTMLSelectElement[]} */ (elements("[name=role]"));
  if (!menus.length) return [];
  const role = new Map(menus.map((menu) => [menu.dataset.column, menu.value]));
  return (element(".preview").dataset.shownAs ?? "").split(" ").map((column) => role.get(column));
}

/** The form, with the copies in place of the files on disk. */
async function fields() {
  const body = new FormData(form);
  // A crowd has more columns than a form may have fields.
  body.set("roles", roles().join("\t"));
  body.delete("role");
  body.delete("files");
  for (const file of await chosen.copies) body.append("files", file);
  return body;
}

/** @param {boolean} keepsRoles They are kept if the file still has the same columns. */
async function showColumns(keepsRoles) {
  const body = await fields();
  if (!keepsRoles) body.delete("roles");
  try {
    if (kind.value === "spans" || !body.has("files")) return columns.replaceChildren();
    const reply = await request(form.dataset.columns ?? "", body);
    if (layout.value !== body.get("layout")) return;
    const wasTyping = document.activeElement?.matches("[name=apart]");
    columns.innerHTML = reply.html;
    if (wasTyping) elements("[name=apart]")[0]?.focus();
    if (kind.value === "ratings") layout.value = reply.layout ?? "";
  } catch (error) {
    columns.replaceChildren();
    throw error;
  }
}

async function analyse() {
  result.replaceChildren();
  if (!(await chosen.areCurrent())) {
    tell(refusal, sentence("changed"));
    return chosen.chooser.focus();
  }
  // No figure appears before its columns have been seen.
  if (kind.value !== "spans" && !columns.hasChildNodes()) return showColumns(false);
  const asked = edits;
  const reply = await request(form.action, await fields());
  if (asked !== edits) return;
  result.innerHTML = reply.html;
  element("#doubt")?.remove();
  result.focus({ preventScroll: true });
  result.scrollIntoView();
}

/**
 * Of the report on the screen, whatever has become of its file since.
 * @param {HTMLButtonElement} button Its value is a format, or for one table or plot `format:key`.
 */
async function download({ name, value }) {
  const body = await fields();
  body.set(name, value);
  const [format, key] = value.split(":");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await requestFile(form.action, body));
  link.download = `${key ?? "agreement"}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {() => Promise<void>} work */
async function attempt(work) {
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

// Requests go one at a time, so that the columns on the screen are those of the last change.
let last = Promise.resolve();

kind.addEventListener("change", showOptionsOfKind);
// A report that no longer matches the form must not be offered for download.
form.addEventListener("input", () => {
  edits += 1;
  result.replaceChildren();
});
form.addEventListener("change", ({ target }) => {
  const { name } = /** @type {HTMLInputElement} */ (target);
  if (!["files", "sheet", "encoding", "kind", "layout", "apart"].includes(name)) return;
  if (name === "kind" || (name === "files" && !columns.hasChildNodes())) layout.value = "";
  const keepsRoles = name !== "kind" && name !== "layout";
  last = last.then(() => attempt(() => showColumns(keepsRoles)));
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!working.hidden) return;
  const button = /** @type {HTMLButtonElement | null} */ (event.submitter);
  last = attempt(button?.value ? () => download(button) : analyse);
});
showOptionsOfKind();
// On a slow connection, a file can be chosen before this script has arrived.
const picker = input("[name=files]", form);
if (picker.files?.length) picker.dispatchEvent(new Event("change", { bubbles: true }));
