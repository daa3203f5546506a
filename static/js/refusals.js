/**
 * A refusal serves study files too, so it names a setting by its key, as in `seeds.1: …`.
 * Beside a form, the setting goes by its field's label.
 */

const KEY = /(?<=^|\. )[a-z_][a-z_.\d]*(?=: )/g;

/** @param {string} key Its rows count from 1, and a form's from 0. */
function controlOf(key) {
  const name = key.replace(/\d+/g, (row) => `${Number(row) - 1}`).replace(/^fields\.|\.\d+$/g, "");
  return document.querySelector(`main label [name="${name}"]`);
}

/** @param {Element} control */
export function unfold(control) {
  for (const fold of document.querySelectorAll("details")) {
    if (fold.contains(control)) fold.open = true;
  }
}

/**
 * Reword it, and mark and unfold the fields that it names. If it names none, any may be the cause.
 * @param {Element} refusal
 */
export function nameFields(refusal) {
  refusal.textContent = (refusal.textContent ?? "").replace(KEY, (whole) => {
    const control = controlOf(whole);
    const caption =
      control?.closest(".field")?.firstElementChild ??
      control?.closest("fieldset")?.querySelector("legend");
    if (!control || !caption) return whole;
    control.setAttribute("aria-invalid", "true");
    unfold(control);
    return caption.textContent ?? whole;
  });
  if (document.querySelector("[aria-invalid]")) return;
  for (const fold of document.querySelectorAll("[data-fold]")) fold.setAttribute("open", "");
}
