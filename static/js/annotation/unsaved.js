/** Work that the server has not acknowledged, kept in the browser across reloads and failures. */

/** @import { Submission } from "./types.js" */
/** @typedef {Submission & {editable?: string[]}} Kept With the fields that could be changed. */

const PREFIX = "blindmark:annotation:";

/** @type {Map<string, Kept>} What the browser's storage refused to hold. */
const inMemory = new Map();

addEventListener("beforeunload", (event) => {
  if (inMemory.size > 0) event.preventDefault();
});

/** @type {(token: string, submission: Kept) => void} */
export function keep(token, submission) {
  try {
    localStorage.setItem(PREFIX + token, JSON.stringify(submission));
    inMemory.delete(token);
  } catch {
    inMemory.set(token, submission);
  }
}

/** @type {(token: string) => Kept | null} */
export function recall(token) {
  try {
    return inMemory.get(token) ?? JSON.parse(localStorage.getItem(PREFIX + token) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} token */
export function forget(token) {
  inMemory.delete(token);
  try {
    localStorage.removeItem(PREFIX + token);
  } catch {
    // A browser that refuses storage has nothing in it.
  }
}
