/** Keeps each job's panel current, and reloads the page when the job's state changes. */

import { request } from "./http.js";

/** @param {HTMLElement} panel */
async function follow(panel) {
  const job = await request(panel.dataset.job ?? "").catch(() => null);
  if (job && job.state !== panel.dataset.state) return location.reload();
  if (job) {
    panel.querySelector("progress")?.setAttribute("value", job.fraction);
    panel.querySelector("[data-job-words]")?.replaceChildren(job.words);
  }
  setTimeout(follow, panel.dataset.state === "running" ? 700 : 5000, panel);
}

for (const panel of /** @type {NodeListOf<HTMLElement>} */ (
  document.querySelectorAll("[data-job]")
)) {
  const button = /** @type {HTMLElement | null} */ (panel.querySelector("[data-job-action]"));
  button?.addEventListener("click", () =>
    request(button.dataset.jobAction ?? "", {}).finally(() => location.reload()),
  );
  follow(panel);
}
