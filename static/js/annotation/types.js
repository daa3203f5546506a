/** The shapes that the editor's modules share. `sheets.py` and `answers.py` are their other half. */

/** @typedef {import("../viewport.js").Box} Box */
/** @typedef {{text: string, box: Box}} Word A word that was read, or a box that was drawn. */
/** @typedef {{words: number[], boxes: Word[]}} Span */
/** @typedef {"ok" | "absent" | "string_na"} Status */
/** @typedef {"spans" | "secondary"} Kind */
/** @typedef {{status: Status, spans: Span[], secondary: Span[], evidence: number[] | null}} FieldAnswer */
/** @typedef {Map<string, FieldAnswer>} Answer A field without an entry is undecided. */
/** @typedef {{name: string, multiple: boolean, keep_full_stop: boolean}} Field */

/**
 * @typedef {object} Sheet One page as the server hands it over.
 * @property {string} token
 * @property {number} width
 * @property {number} height
 * @property {Word[]} words In reading order.
 * @property {number} revision What a save must name, so that a stale tab cannot overwrite.
 * @property {Record<string, FieldAnswer>} answer
 * @property {string[]} editable
 * @property {number} guideline The version in force.
 * @property {"new" | "drafted" | "saved" | "skipped" | "reopened" | "waiting" | "disputed" | "referred"} state
 * @property {Record<string, {confidence: number | null, cues: number[]}>} hints
 * @property {Record<string, FieldAnswer>[]} candidates Rival answers, where they differ.
 * @property {string[]} remarks The annotators' notes, for an owner.
 * @property {boolean} flagged
 * @property {string} note
 * @property {string | null} previous
 * @property {string | null} following
 */

/**
 * @typedef {object} Queue
 * @property {string | null} current
 * @property {string | null} upcoming
 * @property {number} done
 * @property {number} left
 * @property {number} guideline
 * @property {Ending | null} ending Once no page is left.
 */

/**
 * @typedef {Partial<import("../ending.js").Ending<string>> & {last: string | null, waiting?: number, came_late?: boolean}} Ending
 *   `last` is the page to go back to, and `waiting` counts the pages that annotators still owe.
 */

/**
 * @typedef {object} Submission
 * @property {string} key
 * @property {number} revision
 * @property {Record<string, FieldAnswer>} answer
 * @property {number} seconds
 * @property {boolean} flagged
 * @property {string} note
 */

export {};
