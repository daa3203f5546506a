/** Redraws a run's grid of maps when the page, class, view or palette changes. */

import { element, tell } from "./elements.js";
import { request } from "./http.js";

/** @param {HTMLFormElement} form */
function follow(form) {
  const pages = /** @type {HTMLSelectElement} */ (form.elements.namedItem("page"));
  const query = () =>
    `?${new URLSearchParams([...form.querySelectorAll("select")].map(({ name, value }) => [name, value]))}`;

  async function redraw() {
    const asked = query();
    history.replaceState(null, "", asked);
    const reply = await request(form.dataset.grid + asked).catch(({ message }) => ({ message }));
    // A slow reply must not replace the reply to a later choice.
    if (asked !== query()) return;
    // The earlier maps would pass for those of the new choice, so a failure clears them.
    element("#grid").innerHTML = reply.html ?? "";
    tell(element("#trouble"), reply.message ?? "");
  }

  form.addEventListener("change", redraw);
  for (const button of form.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const step = Number(button.dataset.step);
      pages.selectedIndex = (pages.selectedIndex + step + pages.length) % pages.length;
      redraw();
    });
  }
}

const choice = document.getElementById("choice");
if (choice instanceof HTMLFormElement) follow(choice);
