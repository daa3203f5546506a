/**
 * A message serves the command line and study files too, so it names a setting as `--scale` or
 * `seed: …`. Beside a form, the setting goes by its field's label.
 */

const OPTION = /--([a-z]+)( [a-z]+)?/g;
const KEY = /(?<=^|\. )([a-z_.]+?)(?:\.\d+)?(?=: )/g;

/** @param {string} name */
function fieldNamed(name) {
  const control = document.querySelector(`main label [name="${name}"]`);
  const label = control?.closest("label");
  const group = control?.closest("fieldset")?.querySelector("legend");
  const caption = label?.matches(".field") ? label.firstElementChild : (group ?? label);
  return control && caption ? { control, label: caption.textContent?.trim() } : null;
}

/** @param {Element} notice Reword it, and bring the fields that it names into view. */
export function nameFields(notice) {
  /** @type {(whole: string, name: string, next?: string) => string} */
  const option = (whole, name, next = "") => {
    const field = fieldNamed(name);
    if (!field) return whole;
    field.control.closest("details")?.setAttribute("open", "");
    const choice = next && field.control.querySelector(`option[value="${next.trim()}"]`);
    return choice ? `“${field.label}: ${choice.textContent}”` : `“${field.label}”${next}`;
  };
  /** @type {(whole: string, name: string) => string} */
  const key = (whole, name) => {
    const field = fieldNamed(name);
    field?.control.closest("details")?.setAttribute("open", "");
    field?.control.setAttribute("aria-invalid", "true");
    return field?.label ?? whole;
  };
  notice.textContent = (notice.textContent ?? "").replace(KEY, key).replace(OPTION, option);
}
