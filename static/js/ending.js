/** The end of someone's work: what they skipped, and their completion code or link. */

import { element, fill, tell } from "./elements.js";

/**
 * @template Skipped
 * @typedef {object} Ending
 * @property {Skipped[]} skipped
 * @property {number} owed How many of those must be answered before the completion is given.
 * @property {{code: string, url: string, mturk: boolean} | null} completion
 */

/** @param {Partial<Ending<unknown>>} ending Nothing is shown of what is missing from it. */
export function showEnding({ skipped = [], owed = 0, completion = null }) {
  const { some = "", many = "" } = element("#skipped").dataset;
  const counts = { skipped: skipped.length, owed };
  tell(element("#skipped"), skipped.length ? fill(owed ? many : some, counts) : "");
  element("#retry").hidden = !skipped.length;
  element("#completion").hidden = !completion;
  if (!completion) return;
  element("#code").textContent = completion.code;
  element("#code-line").hidden = !completion.code;
  element("#mturk-line").hidden = !completion.mturk;
  element("#leave").setAttribute("href", completion.url);
  element("#leave-line").hidden = !completion.url;
}
