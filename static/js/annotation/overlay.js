/**
 * Draws words and spans over the page, on two canvases the size of the frame. The thousands of
 * word outlines lie on the lower one, which a selection never repaints.
 */

import { between, boxesOf, boxOf, hull, pageOfSpan } from "./geometry.js";
import { spanAt } from "./links.js";
import { offersFor } from "./offers.js";
import { Pen } from "./pen.js";
import { boxesOfRow } from "./rows.js";
import { own, pseudonym } from "./work.js";

/** @import { Point } from "./geometry.js" */
/** @import { Answer, Box, Field, FieldAnswer, Link, Word } from "./types.js" */
/** @import { Viewport } from "../viewport.js" */
/** @import { Work } from "./work.js" */

/**
 * @typedef {object} Gesture What the pointer or the keyboard is about to do.
 * @property {number | null} cursor
 * @property {number | null} hover
 * @property {Box | null} band The rectangle being dragged.
 * @property {number[]} swept The words in it.
 * @property {[Point, Point] | null} arrow The link being dragged.
 * @property {Word | null} drawn The drawn box in hand.
 */

// Pages are paper in both themes, so these inks do not follow the theme.
const INK = "#1c2430";
const FAINT = "rgb(28 36 48 / 0.35)";
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]];
/** @type {Gesture} */
const AT_REST = { cursor: null, hover: null, band: null, swept: [], arrow: null, drawn: null };

/** @param {number} place */
const rivalStyle = (place) => ({
  width: 2,
  dash: DASHES[place % DASHES.length],
  grow: 3 + 4 * place,
});

export class Overlay {
  gesture = { ...AT_REST };
  /** @type {Work | null} */
  #work = null;
  #fields;
  #inkOf;
  #outlines;
  #pen;
  #moved = true;
  #requested = false;

  /**
   * @param {Viewport} view
   * @param {Field[]} fields
   * @param {(place: number) => string} inkOf
   */
  constructor(view, fields, inkOf) {
    this.#fields = fields;
    this.#inkOf = inkOf;
    const [lower, upper] = view.frame.querySelectorAll(":scope > canvas");
    this.#outlines = new Pen(view, /** @type {HTMLCanvasElement} */ (lower));
    this.#pen = new Pen(view, /** @type {HTMLCanvasElement} */ (upper));
  }

  /** @param {Work} work */
  show(work) {
    this.#work = work;
    this.gesture = { ...AT_REST };
    this.repaint({ moved: true });
  }

  repaint({ moved = false } = {}) {
    this.#moved ||= moved;
    if (this.#requested) return;
    this.#requested = true;
    requestAnimationFrame(() => {
      this.#requested = false;
      if (!this.#work) return;
      if (this.#moved) {
        this.#outlines.wipe();
        this.#outlines.outline(this.#work.page.words, "rgb(70 100 150 / 0.22)");
      }
      this.#moved = false;
      this.#paintMarks(this.#work);
    });
  }

  /** @param {Work} work */
  #paintMarks(work) {
    this.#pen.wipe();
    const { hints, candidates } = work.sheet;
    const { field, unit } = work;
    const contested = !field.isLink && candidates.some((rival) => own(rival, field.name));
    for (const [place, { name }] of this.#fields.entries()) {
      const entry = work.answer.get(name);
      const shown = name === field.name || (!work.citing && (!contested || unit.includes(name)));
      if (entry && shown) this.#paintField(work, entry, place);
    }
    for (const [place, candidate] of candidates.entries()) {
      const entry = !field.group && own(candidate, field.name);
      if (entry) this.#paintCandidate(work, entry, place);
    }
    if (field.group && !work.citing) this.#paintRows(work);
    if (field.isLink) this.#paintLinks(work);
    this.#paintOffers(work);
    // A model's evidence stays out of sight while the person marks their own.
    const cited = work.citing ? work.selected : (own(hints, field.name)?.cues ?? []);
    for (const box of cited.map((index) => boxOf(work.page, index))) {
      // In no field's ink, so that evidence is never taken for a span.
      if (box) this.#pen.underline(box, INK);
    }
    this.#paintGesture(work.sheet.words);
  }

  /** @type {(work: Work, entry: FieldAnswer, place: number) => void} */
  #paintField(work, entry, place) {
    const [ink, field] = [this.#inkOf(place), this.#fields[place]];
    const active = field === work.field;
    for (const span of [...entry.spans, ...entry.secondary]) {
      const secondary = entry.secondary.includes(span);
      const inHand = active && span === work.span;
      const boxes = boxesOf(span, work.page);
      for (const box of boxes) {
        this.#pen.fill(box, ink, (active ? 0.2 : 0.11) / (secondary ? 2 : 1));
        this.#pen.stroke(box, ink, {
          width: inHand ? 2 : 1,
          dash: secondary ? [4, 3] : [],
          grow: 1,
        });
      }
      // A tag on every cell would bury the table, and on every span the links.
      const isLed = field.group === work.field.group && span.row === work.target.row;
      if (work.field.isLink || (field.group && !isLed)) continue;
      this.#pen.tag(boxes, `${place + 1}${secondary ? "′" : ""}`, ink, work.page.words);
    }
  }

  /** @type {(work: Work, entry: FieldAnswer, place: number) => void} */
  #paintCandidate({ page }, entry, place) {
    const ink = this.#inkOf(place);
    for (const span of [...entry.spans, ...entry.secondary]) {
      const boxes = boxesOf(span, page);
      for (const box of boxes) this.#pen.stroke(box, ink, rivalStyle(place));
      const label = `${pseudonym(place)}${entry.secondary.includes(span) ? "′" : ""}`;
      this.#pen.tag(boxes, label, ink, page.words, 24 + 22 * place);
    }
  }

  /** @param {Work} work */
  #paintRows({ rows, page, target }) {
    for (const [place, row] of rows.entries()) {
      const boxes = boxesOfRow(row, page);
      if (boxes.length === 0) continue;
      const inHand = row.number === target.row;
      this.#pen.stroke(hull(boxes), inHand ? INK : FAINT, { grow: inHand ? 3 : 1 });
      if (inHand) this.#pen.tagBefore(hull(boxes), `#${place + 1}`, INK);
    }
  }

  /** @param {Work} work */
  #paintLinks(work) {
    const ink = this.#inkOf(this.#fields.indexOf(work.field));
    for (const [place, link] of (work.entry?.links ?? []).entries()) {
      const width = place === work.target.index ? 3 : 1.5;
      this.#paintLink(work, work.answer, link, ink, { width });
    }
    const from = work.linkFrom && spanAt(work.answer, work.linkFrom);
    for (const box of from ? boxesOf(from, work.page) : []) {
      this.#pen.stroke(box, ink, { width: 3, grow: 3 });
    }
  }

  /** @type {(work: Work, answer: Answer, link: Link, ink: string, style: import("./pen.js").Style) => void} */
  #paintLink({ page, sheet }, answer, link, ink, style) {
    const [source, target] = [spanAt(answer, link.source), spanAt(answer, link.target)];
    if (!source || !target) return;
    const [from, to] = [boxesOf(source, page), boxesOf(target, page)];
    if (from.length > 0 && to.length > 0) return this.#pen.arrow(hull(from), hull(to), ink, style);
    // The end on this page names the other's.
    this.#pen.tag(from, `→ ${pageOfSpan(sheet, target) + 1}`, ink, page.words);
    this.#pen.tag(to, `← ${pageOfSpan(sheet, source) + 1}`, ink, page.words);
  }

  /** @param {Work} work */
  #paintOffers(work) {
    for (const { rival, answer, row, link } of offersFor(work)) {
      const ink = this.#inkOf(rival ?? 0);
      if (link)
        this.#paintLink(work, answer, link, ink, {
          width: 2,
          dash: DASHES[1 + ((rival ?? 0) % 3)],
        });
      for (const { column, span } of row?.cells ?? []) {
        const own = this.#inkOf(this.#fields.indexOf(work.named(column)));
        for (const box of boxesOf(span, work.page)) {
          if (rival === null) this.#pen.stroke(box, own, { dash: [3, 2], grow: 1 });
          else this.#pen.stroke(box, ink, { ...rivalStyle(rival), grow: 1 + 2 * rival });
        }
      }
      const boxes = row && rival !== null ? boxesOfRow(row, work.page) : [];
      if (boxes.length > 0 && rival !== null) {
        this.#pen.tagBefore(hull(boxes), pseudonym(rival), ink, 8 + 17 * rival);
      }
    }
  }

  /** @param {Word[]} words */
  #paintGesture(words) {
    const { cursor, hover, band, swept, arrow, drawn } = this.gesture;
    for (const index of swept) this.#pen.fill(words[index].box, INK, 0.18);
    if (hover !== null) this.#pen.stroke(words[hover].box, INK, { grow: 1 });
    if (cursor !== null) this.#pen.stroke(words[cursor].box, INK, { width: 2, grow: 3 });
    if (band) this.#pen.stroke(band, INK, { dash: [4, 3] });
    if (arrow) this.#pen.arrow(between(arrow[0], arrow[0]), between(arrow[1], arrow[1]), INK, {});
    if (drawn) this.#pen.handles(drawn.box, INK);
  }
}
