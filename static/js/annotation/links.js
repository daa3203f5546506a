/** Links between spans. An end names its span by one of its words, or else by a drawn box. */

/** @import { Answer, End, Field, Link, Span } from "./types.js" */
/** @import { Work } from "./work.js" */

/** @type {(field: string, span: Span) => End} As the server stores it. */
export function endOf(field, span) {
  if (span.words.length > 0) return { field, word: Math.min(...span.words), drawn: null };
  const { box, page = 0 } = span.boxes[0];
  return { field, word: null, drawn: { box, text: "", page } };
}

/** @type {(answer: Answer, end: End) => Span | undefined} */
export const spanAt = (answer, { field, word, drawn }) =>
  answer
    .get(field)
    ?.spans.find((span) =>
      drawn
        ? span.boxes.some(({ box, page = 0 }) => page === drawn.page && `${box}` === `${drawn.box}`)
        : span.words.includes(word ?? -1),
    );

/** @type {(end: End) => string} */
export const endKey = ({ field, word, drawn }) =>
  JSON.stringify([field, word, drawn?.page, drawn?.box]);

/** @type {(link: Link) => string} */
export const linkKey = ({ source, target }) => endKey(source) + endKey(target);

/** @type {(allowed: string[] | undefined, field: string) => boolean} With none listed, any is. */
const allows = (allowed, field) => !allowed?.length || allowed.includes(field);

/** @type {(kind: Field, field: string) => boolean} */
export const canEndOn = (kind, field) => allows(kind.sources, field) || allows(kind.targets, field);

/**
 * From the first end to the second, or the other way if only that is allowed.
 * @type {(kind: Field, first: End, second: End) => Link | undefined}
 */
export const linkBetween = (kind, first, second) =>
  [
    { source: first, target: second },
    { source: second, target: first },
  ].find(({ source, target }) => {
    const isAllowed = allows(kind.sources, source.field) && allows(kind.targets, target.field);
    return isAllowed && endKey(source) !== endKey(target);
  });

/**
 * Each link follows its spans from one answer into the next, and goes when either of them does.
 * @param {Link[]} links
 * @param {Answer} before
 * @param {Answer} after
 * @param {Map<Span, Span>} [edited] Spans with what they became, whatever they have in common.
 */
export function followed(links, before, after, edited) {
  /** @type {(end: End) => End | undefined} */
  function follow(end) {
    const entry = after.get(end.field);
    // The field may yet be decided so that it has the span.
    if (!entry || entry === before.get(end.field)) return end;
    const old = spanAt(before, end);
    /** @param {Span} span */
    const shared = (span) => span.words.filter((word) => old?.words.includes(word)).length;
    const [nearest] = entry.spans.filter(shared).sort((a, b) => shared(b) - shared(a));
    const span = (old && edited?.get(old)) ?? nearest ?? spanAt(after, end);
    return span && endOf(end.field, span);
  }
  /** @type {Map<string, Link>} */
  const kept = new Map();
  for (const link of links) {
    const [source, target] = [follow(link.source), follow(link.target)];
    if (!source || !target || endKey(source) === endKey(target)) continue;
    kept.set(linkKey({ source, target }), { source, target });
  }
  return [...kept.values()];
}

/** @type {(answer: Answer, name: string, links: Link[]) => Answer} With none, it is undecided. */
export function withLinks(answer, name, links) {
  const result = new Map(answer);
  if (links.length === 0) result.delete(name);
  else result.set(name, { status: "ok", spans: [], secondary: [], evidence: null, links });
  return result;
}

/**
 * Take the first span that passes the test as a link's start or, if it has one, as its end.
 * Making a link that is there removes it.
 * @type {(work: Work, test: (span: Span) => boolean) => void}
 */
export function pickEnd(work, test) {
  const { field, linkFrom, answer } = work;
  const ends = [...answer].flatMap(([name, { spans }]) =>
    canEndOn(field, name) ? spans.filter(test).map((span) => endOf(name, span)) : [],
  );
  const [link] = ends.flatMap((end) => (linkFrom && linkBetween(field, linkFrom, end)) || []);
  if (!link) {
    const isAgain = linkFrom && ends.some((end) => endKey(end) === endKey(linkFrom));
    work.linkFrom = isAgain ? null : (ends[0] ?? linkFrom);
    return work.onChange(false);
  }
  const links = work.entry?.links ?? [];
  const others = links.filter((other) => linkKey(other) !== linkKey(link));
  work.replace(
    withLinks(answer, field.name, others.length < links.length ? others : [...links, link]),
  );
  work.aim(field.name, "spans", others.length);
}
