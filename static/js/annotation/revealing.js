/** Brings what is in hand into view, on whichever page it lies. */

import { boxesOf, hull, pageOfSpan } from "./geometry.js";
import { spanAt } from "./links.js";
import { offerInHand } from "./offers.js";
import { own } from "./work.js";

/** @import { Pager } from "./pager.js" */
/** @import { Answer, Box, Link, Row, Span } from "./types.js" */
/** @import { Work } from "./work.js" */

/** @type {(answer: Answer, row?: Row, link?: Link) => Span[]} */
const spansOf = (answer, row, link) => [
  ...(row?.cells.map(({ span }) => span) ?? []),
  ...(link ? [link.source, link.target] : []).flatMap((end) => spanAt(answer, end) ?? []),
];

/** @param {Work} work What is in hand and the rival answers to it. */
function spansInHand(work) {
  const held = spansOf(work.answer, work.row, work.entry?.links[work.target.index]);
  const offer = offerInHand(work);
  if (offer && (work.offer !== null || (offer.rival !== null && held.length === 0))) {
    return spansOf(offer.answer, offer.row, offer.link);
  }
  const { candidates } = work.sheet;
  const rivals = work.field.group
    ? []
    : candidates.flatMap((rival) => own(rival, work.field.name)?.spans ?? []);
  return [work.span, ...held, ...rivals].filter(
    (span) => span.words.length + span.boxes.length > 0,
  );
}

/** @param {Work} work */
const marked = (work) => spansInHand(work).flatMap((span) => boxesOf(span, work.page));

/** @type {(work: Work, pager: Pager) => Promise<Box | null>} Turns to its page if need be. */
export async function findInHand(work, pager) {
  const [first] = spansInHand(work);
  if (first && marked(work).length === 0) await pager.turn(pageOfSpan(work.sheet, first));
  // A whole row may be wider than the frame, so its cell comes first.
  const cell = work.field.group && work.offer === null ? boxesOf(work.span, work.page) : [];
  const boxes = cell.length > 0 ? cell : marked(work);
  return boxes.length > 0 ? hull(boxes) : null;
}
