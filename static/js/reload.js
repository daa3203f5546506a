/** Reloads the page without sending the keyboard back to its top. */

import { elements } from "./elements.js";

const CONTROLS = "main :is(a[href], button, input, select, textarea, summary, [tabindex='0'])";

/** @param {Element} control What it is known by afterwards. A job's Cancel turns into Resume. */
const identity = (control) =>
  control.hasAttribute("data-job-action")
    ? control.closest("[data-job]")?.getAttribute("data-job")
    : ["href", "name", "aria-label"].map((name) => control.getAttribute(name)).find(Boolean) ||
      control.textContent;

export function reload() {
  const focused = document.activeElement;
  history.replaceState({ focus: focused?.matches(CONTROLS) ? identity(focused) : null }, "");
  location.reload();
}

export function restoreFocus() {
  const wanted = history.state?.focus;
  if (!wanted) return;
  history.replaceState(null, "");
  const controls = elements(CONTROLS);
  const same = controls.find((control) => identity(control) === wanted);
  // A finished job has no panel. The heading takes the focus, rather than a button that deletes.
  const [heading] = elements("main h1");
  heading.tabIndex = -1;
  (same ?? heading).focus({ preventScroll: Boolean(same) });
}
