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

/** @param {string} refusal That of a question begins with what was typed for it, in quotes. */
function quotedIn(refusal) {
  const headings = document.querySelectorAll(
    '.question input:is([name$=".prompt"], [name$=".title"])',
  );
  return Array.from(headings).filter(
    (input) => input instanceof HTMLInputElement && refusal.includes(`“${input.value.trim()}”: `),
  );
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
  for (const quoted of quotedIn(refusal.textContent)) {
    quoted.setAttribute("aria-invalid", "true");
    unfold(quoted);
  }
  if (document.querySelector("[aria-invalid]")) return;
  for (const fold of document.querySelectorAll("[data-fold]")) fold.setAttribute("open", "");
}
