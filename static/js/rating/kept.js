/** What a browser keeps for a rater: answers that wait to be sent, and a tab's unfinished ones. */

/** @param {string} [outbox] A name of the rater's own, for people who share a browser. */
export const prefixOf = (outbox) => `blindmark:rating:${outbox}:`;

/** @param {string} [outbox] */
export function forgetRater(outbox) {
  for (const storage of [localStorage, sessionStorage]) {
    for (const name of Object.keys(storage)) {
      if (name.startsWith(prefixOf(outbox))) storage.removeItem(name);
    }
  }
}
