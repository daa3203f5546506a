/**
 * A refusal serves study files too, so it names a setting by its key, as in `seeds.1: …`.
 * Beside a form, the setting goes by its field's label.
 */

const KEY = /(?<=^|\. )([a-z_.]+?)(?:\.\d+)?(?=: )/g;

/** @param {Element} refusal Reword it, and mark and unfold the fields that it names. */
export function nameFields(refusal) {
  refusal.textContent = (refusal.textContent ?? "").replace(KEY, (whole, name) => {
    const control = document.querySelector(`main label [name="${name}"]`);
    const caption =
      control?.closest(".field")?.firstElementChild ??
      control?.closest("fieldset")?.querySelector("legend");
    if (!control || !caption) return whole;
    control.setAttribute("aria-invalid", "true");
    control.closest("details")?.setAttribute("open", "");
    return caption.textContent ?? whole;
  });
}
