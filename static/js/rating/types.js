/** What the server and the rater's page say to each other. */

/**
 * @typedef {import("../viewport.js").Box} Box
 * @typedef {Record<string, string>} Answers The value chosen for each question.
 *
 * @typedef {object} Item
 * @property {number} position
 * @property {string} token
 * @property {number} revision How many judgments this rater has given on it.
 * @property {Answers} answers
 * @property {boolean} explained
 * @property {string} target The class or field.
 * @property {number} width
 * @property {number} height
 * @property {string} value
 * @property {Box[]} span The predicted value's box on each of its lines.
 * @property {{text: string, box: Box}[]} words Strongest first.
 *
 * @typedef {object} Submission
 * @property {string} key
 * @property {number} position
 * @property {string} token
 * @property {number} revision
 * @property {Answers} answers Empty for a skipped item.
 * @property {number} seconds
 *
 * @typedef {object} Reply
 * @property {number} done
 * @property {Item[]} items
 * @property {string[]} stale Tokens of the items on which another tab or device got there first.
 * @property {import("../ending.js").Ending<Item> | null} ending Once all have an answer or a skip.
 */

export {};
