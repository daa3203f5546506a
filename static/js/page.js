/** What every page does: keys, focus, refusals, confirmations, copying and local times. */

import { elements } from "./elements.js";
import { bindButtons, onKeys } from "./keys.js";
import { nameFields, unfold } from "./refusals.js";
import { restoreFocus } from "./reload.js";
import { guardGestures } from "./sight.js";

function showShortcuts() {
  const dialog = document.getElementById("shortcuts");
  if (dialog instanceof HTMLDialogElement) dialog.showModal();
}

/** @param {HTMLElement} button */
async function copy(button) {
  const text = button.dataset.copy ?? "";
  // The clipboard is missing on plain HTTP, where the person copies from a prompt instead.
  if (!navigator.clipboard) return void prompt(button.textContent ?? "", text);
  await navigator.clipboard.writeText(text);
  button.textContent = button.dataset.copied ?? "";
}

// A refused form's page is reloaded, and gone back to, without sending the form again.
if (document.body.dataset.formPage) history.replaceState(null, "", document.body.dataset.formPage);

// A frame on another site, such as a HIT, may be denied the storage that this needs.
if (window === top) guardGestures();
bindButtons();
restoreFocus();
elements("[data-refusal]").forEach(nameFields);
// A link that opened in a new tab has nothing to go back to.
for (const button of elements("[data-back]")) button.hidden = history.length < 2;
onKeys({ "Shift+Slash": showShortcuts });

document.addEventListener("click", (event) => {
  const { target, detail } = event;
  const button = target instanceof Element ? target.closest("button") : null;
  if (!button) return;
  if (detail > 1 && button.form && button.type === "submit") event.preventDefault();
  if ("dismiss" in button.dataset) button.closest(".notice")?.setAttribute("hidden", "");
  if ("shortcuts" in button.dataset) showShortcuts();
  if ("back" in button.dataset) history.back();
  if ("copy" in button.dataset) copy(button);
});

document.addEventListener("submit", (event) => {
  const question = event.target instanceof HTMLFormElement && event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A browser cannot point at a field that is folded away, and would silently send nothing.
addEventListener("invalid", ({ target }) => target instanceof Element && unfold(target), true);

// A browser sends a whole file before it reads the server's refusal.
document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement && target.dataset.mostBytes)) return;
  const bytes = Array.from(target.files ?? []).reduce((sum, file) => sum + file.size, 0);
  const isTooLarge = bytes > Number(target.dataset.mostBytes);
  target.setCustomValidity(isTooLarge ? (target.dataset.tooLarge ?? "") : "");
});

const { lang } = document.documentElement;
const locale = navigator.languages.find((tag) => tag.startsWith(lang)) ?? lang;
for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString(locale, {
    dateStyle: "medium",
    timeStyle: "short",
  });
}
