/** What the editor offers to add: rows that it proposes, or the rows and links that rivals differ on. */

import { followed, linkKey, withLinks } from "./links.js";
import { propose } from "./proposals.js";
import { joinRows, overlap, rowKey, rowsOf, withRows } from "./rows.js";
import { own } from "./work.js";

/** @import { Answer, Link, Row } from "./types.js" */
/** @import { Work } from "./work.js" */

/**
 * @typedef {object} Offer
 * @property {number | null} rival Whose it is; none for a proposal.
 * @property {Answer} answer Where its spans are.
 * @property {Row} [row]
 * @property {Link} [link]
 * @property {boolean} isTaken
 * @property {() => void} toggle
 */

/** @type {{of: unknown[], offers: Offer[]}} */
let last = { of: [], offers: [] };

/** @type {(work: Work) => Offer[]} For the field in hand. */
export function offersFor(work) {
  const { field, answer, page, citing } = work;
  if (citing || !(field.group || field.isLink) || work.sheet.state === "waiting") return [];
  const of = [answer, field, page];
  if (of.some((part, place) => part !== last.of[place])) {
    const rivals = rivalsOf(work);
    if (field.isLink) last = { of, offers: rivalLinks(work, rivals) };
    else last = { of, offers: rivals.length > 0 ? rivalRows(work, rivals) : proposedRows(work) };
  }
  return last.offers;
}

/** @type {(work: Work) => Offer | undefined} At first all that is proposed, or the first difference. */
export function offerInHand(work) {
  const offers = offersFor(work);
  return offers[work.offer ?? -1] ?? offers.at(offers[0]?.rival === null ? -1 : 0);
}

/** @type {(work: Work, step: number) => void} */
export function aimAtNextOffer(work, step) {
  const [offers, held] = [offersFor(work), offerInHand(work)];
  if (!held) return;
  work.offer = (offers.indexOf(held) + step + offers.length) % offers.length;
  work.onChange(false);
}

/** @param {Work} work Each rival that has a say on what is in hand, with what everyone agrees on. */
export function rivalsOf(work) {
  const { candidates, answer } = work.sheet;
  return candidates.flatMap((candidate, place) => {
    if (!work.unit.some((name) => own(candidate, name))) return [];
    return { place, answer: new Map(Object.entries({ ...answer, ...candidate })) };
  });
}

/** @type {(work: Work, place: number) => void} Take all that a rival says of what is in hand. */
export function takeRival(work, place) {
  const { field, unit } = work;
  const rival = rivalsOf(work).find((one) => one.place === place)?.answer ?? new Map();
  let answer = new Map([...work.answer].filter(([name]) => !unit.includes(name)));
  for (const name of unit) if (rival.has(name)) answer.set(name, rival.get(name));
  if (field.isLink) {
    const links = followed(rival.get(field.name).links, rival, work.completed);
    if (links.length > 0) answer = withLinks(answer, field.name, links);
    else answer.set(field.name, { ...rival.get(field.name), status: "absent", links });
  }
  work.replace(answer);
  if (field.group) work.aimAtRow(work.rows[0]?.number ?? 1);
}

/** @param {Work} work Before marks are made by hand in a disputed table or set of links. */
export function startFromShared(work) {
  const { answer, field, unit } = work;
  const rivals = rivalsOf(work);
  if (rivals.length === 0 || !work.undecided.includes(field)) return;
  const links = field.isLink ? compare(linksOf(work, rivals), linkKey).common : [];
  const lists = field.group ? rivals.map((rival) => rowsOf(rival.answer, unit)) : [];
  const rows = compare(lists, rowKey).common;
  if (links.length > 0) work.replace(withLinks(answer, field.name, links));
  if (rows.length === 0) return;
  work.replace(withRows(answer, unit, rows));
  work.beginRow();
}

/** @type {(work: Work, rivals: {answer: Answer}[]) => Link[][]} Each one's, between the spans in hand. */
const linksOf = ({ completed: answer, field }, rivals) =>
  rivals.map((rival) => followed(rival.answer.get(field.name)?.links ?? [], rival.answer, answer));

/** @type {(work: Work) => Offer[]} Taking one takes those above it too. */
function proposedRows(work) {
  const { answer, rows, unit } = work;
  /** @param {string} column */
  const holdsSeveral = (column) => work.fields.some((f) => f.name === column && f.multiple);
  const proposed = propose(rows, work.sheet, work.page, holdsSeveral);
  return proposed.map((row, place) => ({
    rival: null,
    answer,
    row,
    isTaken: false,
    toggle() {
      work.offer = null;
      work.replace(withRows(answer, unit, joinRows(rows, proposed.slice(0, place + 1))));
    },
  }));
}

/**
 * What all the lists have, and each of the rest with the place of its list.
 * @type {<T>(lists: T[][], key: (one: T) => string) => {common: T[], rest: [T, number][]}}
 */
function compare(lists, key) {
  const keys = lists.map((list) => new Set(list.map(key)));
  /** @param {Parameters<typeof key>[0]} one */
  const isCommon = (one) => keys.every((known) => known.has(key(one)));
  return {
    common: lists[0]?.filter(isCommon) ?? [],
    rest: lists.flatMap((list, at) =>
      list.filter((one) => !isCommon(one)).map((one) => /** @type {[any, number]} */ ([one, at])),
    ),
  };
}

/** @type {(work: Work, rivals: {place: number, answer: Answer}[]) => Offer[]} */
function rivalRows(work, rivals) {
  const { answer, rows, unit } = work;
  const lists = rivals.map((rival) => rowsOf(rival.answer, unit));
  const { common, rest } = compare(lists, rowKey);
  const held = new Set(rows.map(rowKey));
  const base = work.undecided.includes(work.field) ? common : rows;
  rest.sort(([a], [b]) => (a.cells[0].span.words[0] ?? 0) - (b.cells[0].span.words[0] ?? 0));
  return rest.map(([row, at]) => {
    const isTaken = held.has(rowKey(row));
    function toggle() {
      const others = base.filter((other) => !overlap(other, row));
      work.replace(withRows(answer, unit, isTaken ? others : joinRows(others, [row])));
    }
    return { rival: rivals[at].place, answer: rivals[at].answer, row, isTaken, toggle };
  });
}

/** @type {(work: Work, rivals: {place: number, answer: Answer}[]) => Offer[]} */
function rivalLinks(work, rivals) {
  const { answer, field } = work;
  const { common, rest } = compare(linksOf(work, rivals), linkKey);
  const held = work.entry?.links ?? [];
  const base = work.undecided.includes(field) ? common : held;
  return rest.map(([link, at]) => {
    const isTaken = held.some((other) => linkKey(other) === linkKey(link));
    const others = base.filter((other) => linkKey(other) !== linkKey(link));
    const toggle = () =>
      work.replace(withLinks(answer, field.name, isTaken ? others : [...others, link]));
    const spans = new Map([...rivals[at].answer, ...answer]);
    return { rival: rivals[at].place, answer: spans, link, isTaken, toggle };
  });
}
