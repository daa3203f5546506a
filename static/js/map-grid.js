/** Redraws a run's grid of maps when the page, class, view or palette changes. */

import { request } from "./http.js";

/** @param {HTMLFormElement} form */
function follow(form) {
  const pages = /** @type {HTMLSelectElement} */ (form.elements.namedItem("page"));
  const query = () =>
    `?${new URLSearchParams([...form.querySelectorAll("select")].map(({ name, value }) => [name, value]))}`;

  async function redraw() {
    const asked = query();
    history.replaceState(null, "", asked);
    const reply = await request(form.dataset.grid + asked).catch(() => location.reload());
    const grid = document.getElementById("grid");
    // A slow reply must not replace the reply to a later choice.
    if (reply && grid && asked === query()) grid.innerHTML = reply.html;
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
