/** Keeps each job's panel current, and reloads the page when the job's state changes. */

import { element, elements, tell, write } from "./elements.js";
import { RequestError, request } from "./http.js";
import { reload } from "./reload.js";

/** @type {(panel: HTMLElement, url?: string, body?: object) => Promise<any>} Null on a failure. */
async function ask(panel, url = "", body = undefined) {
  const trouble = element("[data-job-trouble]", panel);
  try {
    const reply = await request(url, body);
    tell(trouble, "");
    return reply;
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    tell(trouble, error.message);
    return null;
  }
}

/** @param {HTMLElement} panel */
async function follow(panel) {
  const job = await ask(panel, panel.dataset.job);
  if (job?.state === "done" && panel.dataset.then) return location.replace(panel.dataset.then);
  if (job && job.state !== panel.dataset.state) return reload();
  if (job) {
    element("progress", panel).setAttribute("value", job.fraction);
    write(element("[data-job-words]", panel), job.words);
  }
  setTimeout(follow, panel.dataset.state === "running" ? 700 : 5000, panel);
}

for (const panel of elements("[data-job]")) {
  const button = element("[data-job-action]", panel);
  button.onclick = async () => (await ask(panel, button.dataset.jobAction, {})) && reload();
  follow(panel);
}
