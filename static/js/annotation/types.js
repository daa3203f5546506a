/** The shapes that the editor's modules share. `sheets.py` and `answers.py` are their other half. */

/** @typedef {import("../viewport.js").Box} Box */
/** @typedef {{text: string, box: Box, page?: number}} Word A word that was read, or a box that was drawn. */
/** @typedef {{words: number[], boxes: Word[], row?: number, text?: string, corrections?: {word: number, text: string}[]}} Span */
/** @typedef {{column: string, span: Span}} Cell */
/** @typedef {{number: number, cells: Cell[]}} Row Its number tells it from others, and is no place. */
/** @typedef {{field: string, word: number | null, drawn: Word | null}} End */
/** @typedef {{source: End, target: End}} Link */
/** @typedef {"ok" | "absent" | "string_na"} Status */
/** @typedef {"spans" | "secondary"} Kind */
/** @typedef {{status: Status, spans: Span[], secondary: Span[], evidence: number[] | null, links: Link[]}} FieldAnswer */
/** @typedef {Map<string, FieldAnswer>} Answer A field without an entry is undecided. */

/**
 * @typedef {object} Field A field, or with `isLink` a kind of link.
 * @property {string} name
 * @property {boolean} [multiple]
 * @property {boolean} [keep_full_stop]
 * @property {string | null} [group]
 * @property {boolean} [isLink]
 * @property {string[]} [sources]
 * @property {string[]} [targets]
 */

/** @typedef {{width: number, height: number, start: number, end: number}} Extent A page's size, and which of the words are its own. */
/** @typedef {Extent & {place: number, words: Word[]}} Page The one in view, with only its own words. */

/**
 * @typedef {object} Sheet One page or document as the server hands it over.
 * @property {string} token
 * @property {Extent[]} pages
 * @property {Word[]} words In reading order, page after page.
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
