/** What the server and the rater's page say to each other. */

/**
 * @typedef {Record<string, string>} Answers The value chosen for each question.
 *
 * @typedef {object} Item
 * @property {number} position
 * @property {string} token
 * @property {number} revision How many judgments this rater has given on it.
 * @property {Answers} answers
 * @property {boolean} practice
 * @property {string} pause The message that comes before it, if any.
 * @property {boolean} sealed Whether the answers before it can no longer be changed.
 * @property {string} step
 * @property {string[]} asked The names of its questions.
 * @property {string[]} options
 * @property {Slot[]} slots
 *
 * @typedef {object} Slot
 * @property {number} width
 * @property {number} height
 * @property {string} subject The class or field.
 * @property {string} answer
 * @property {boolean} explained If not, its widget draws no explanation, whatever the marks hold.
 * @property {"overlay" | "half" | "whole"} layout See `Layout` in annotator/stimuli/stimulus.py.
 * @property {Record<string, any>} marks What its kind of stimulus adds.
 *
 * @typedef {{layers: Element[], notes?: Element}} Drawing `notes` stand beside the picture.
 * @typedef {{drawings: Drawing[], top?: Element}} Drawn One drawing a frame, and the layer over all.
 * @typedef {(slot: Slot, picture: (part: string) => Promise<HTMLImageElement>) => Promise<Drawing>} StimulusWidget
 *
 * @typedef {object} Asking
 * @property {(earlier: string | undefined, item: Item) => void} show
 * @property {(name: string) => (() => void) | undefined} [key] What a key such as "1" or "X" does.
 * @property {() => void} [focus]
 *
 * `give` answers the question. `hold` keeps what is not confirmed yet, which `show` then gets back.
 * @typedef {(fieldset: HTMLFieldSetElement, give: (answer?: string) => void, hold: (draft: string) => void) => Asking} QuestionWidget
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
