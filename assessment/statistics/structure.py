"""Agreement on line items, links and corrected text.

Each figure is a ratio of totals over the pages. A page with several pairs of annotators gives the
mean of its pairs' totals, so that it weighs no more than another.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from assessment.language import gettext as _
from assessment.records import Annotation, FieldRecord, SpanRecord
from assessment.statistics.figures import PAGES, Figure
from assessment.statistics.gaffke import gaffke_interval
from assessment.statistics.spans import same_boxes

Fields = Mapping[str, FieldRecord]
#: For each page, the pairs of answers to compare.
PagePairs = Sequence[Sequence[tuple[Fields, Fields]]]
#: A ratio's numerator and denominator.
Tally = tuple[float, float]


def annotator_pairs(annotations: Iterable[Annotation]) -> PagePairs:
    pages = defaultdict(list)
    for annotation in annotations:
        pages[annotation.page].append(annotation.fields)
    return [list(combinations(answers, 2)) for answers in pages.values() if len(answers) > 1]


def matched(
    first: Sequence[Sequence[SpanRecord]], second: Sequence[Sequence[SpanRecord]]
) -> list[tuple[int, int]]:
    """The places of those that are the same spans of the same fields, each matched once at most."""
    waiting = defaultdict(list)
    for place, spans in enumerate(second):
        waiting[tuple((span.field, span.words) for span in spans)].append(place)
    pairs = []
    for place, spans in enumerate(first):
        rivals = waiting[tuple((span.field, span.words) for span in spans)]
        for other in rivals:
            if all(same_boxes(a.boxes, b.boxes) for a, b in zip(spans, second[other], strict=True)):
                pairs.append((place, other))
                rivals.remove(other)
                break
    return pairs


@dataclass(frozen=True)
class RowMatch:
    """Two annotators' rows, paired so that as many cells as possible are the same."""

    #: By column: the cells of both annotators, and the pairs of them that agree.
    cells: Counter[str]
    same_cells: Counter[str]
    rows: tuple[int, int]
    same_rows: int


def match_rows(a: Fields, b: Fields, columns: Sequence[str]) -> RowMatch:
    """A cell agrees if the paired row has the same span in the same column."""
    from scipy.optimize import linear_sum_assignment

    cells_a, cells_b = ([span for name in columns for span in side[name].spans] for side in (a, b))
    sizes = [Counter(cell.row for cell in cells) for cells in (cells_a, cells_b)]
    row_a, row_b = ({row: place for place, row in enumerate(size)} for size in sizes)
    twins = [
        (cells_a[i].field, row_a[cells_a[i].row], row_b[cells_b[j].row])
        for i, j in matched([[cell] for cell in cells_a], [[cell] for cell in cells_b])
    ]
    shared = np.zeros((len(row_a), len(row_b)))
    for _column, i, j in twins:
        shared[i, j] += 1
    size_a, size_b = (np.array(list(size.values())) for size in sizes)
    is_whole = (shared == size_a[:, None]) & (shared == size_b[None, :])
    firsts, seconds = linear_sum_assignment(shared, maximize=True)
    paired = set(zip(firsts.tolist(), seconds.tolist(), strict=True))
    return RowMatch(
        Counter(cell.field for cell in cells_a + cells_b),
        Counter(column for column, i, j in twins if (i, j) in paired),
        (len(row_a), len(row_b)),
        int(is_whole.sum()),
    )


def row_agreement(
    pages: PagePairs, columns: Sequence[str]
) -> tuple[dict[str, Figure], dict[str, Figure]]:
    """A group's figures, and the F1 of each of its columns, where both decided every column."""
    matches = [[match_rows(a, b, columns) for a, b in page] for page in _deciding(pages, columns)]
    reason = _("nobody marked a cell on a shared page")

    def ratio(tally: Callable[[RowMatch], Tally]) -> Figure:
        return _ratio([list(map(tally, page)) for page in matches], reason)

    def of_column(name: str) -> Figure:
        return ratio(lambda match: (2 * match.same_cells[name], match.cells[name]))

    figures = {
        "cell_f1": ratio(lambda match: (2 * match.same_cells.total(), match.cells.total())),
        "row_f1": ratio(lambda match: (2 * match.same_rows, sum(match.rows))),
        "same_row_count": replace(ratio(lambda m: (m.rows[0] == m.rows[1], 1)), percent=True),
    }
    return figures, {name: of_column(name) for name in columns}


def link_tally(a: Fields, b: Fields, name: str) -> Tally:
    first, second = a[name].links, b[name].links
    return 2 * len(matched(first, second)), len(first) + len(second)


def link_agreement(pages: PagePairs, name: str) -> dict[str, Figure]:
    """Two links are the same if they have the same direction and the same spans at both ends."""

    def on_shared_spans(a: Fields, b: Fields) -> Tally:
        count = 0
        for own, other in ((a, b), (b, a)):
            spans = [[span] for entry in other.values() for span in entry.spans]
            ends = list(dict.fromkeys(end for link in own[name].links for end in link))
            shared = {ends[place] for place, _twin in matched([[end] for end in ends], spans)}
            count += sum(shared.issuperset(link) for link in own[name].links)
        return link_tally(a, b, name)[0], count

    pages, reason = _deciding(pages, [name]), _("nobody made such a link on a shared page")
    return {
        "link_f1": _ratio([[link_tally(a, b, name) for a, b in page] for page in pages], reason),
        "link_f1_shared_spans": _ratio(
            [[on_shared_spans(a, b) for a, b in page] for page in pages], reason
        ),
    }


def edit_distance(a: str, b: str) -> int:
    """Levenshtein's, in characters.

    >>> edit_distance("kitten", "sitting")
    3
    """
    if a == b:
        return 0
    letters, steps = np.array([ord(letter) for letter in b]), np.arange(len(b) + 1)
    row = steps
    for count, letter in enumerate(a, 1):
        row = np.append(count, np.minimum(row[1:] + 1, row[:-1] + (letters != ord(letter))))
        # Insertions, each of which costs one more than the entry before it.
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def text_agreement(pages: PagePairs, fields: Sequence[str]) -> Figure:
    """The character error rate, with each annotator as the other's reference in turn.

    Only spans that both marked and could read count, so it measures the typing alone.
    """

    def tally(a: Fields, b: Fields) -> Tally:
        first, second = (_readable(side, fields) for side in (a, b))
        places = matched([[span] for span in first], [[span] for span in second])
        texts = [(_spaced(first[i].text), _spaced(second[j].text)) for i, j in places]
        return 2 * sum(edit_distance(*pair) for pair in texts), sum(len(x + y) for x, y in texts)

    tallies = [[tally(a, b) for a, b in page] for page in pages]
    return _error_rate(tallies, _("on no page did both mark the same value"))


def ocr_error_rate(pages: Iterable[Sequence[Fields]], fields: Sequence[str]) -> Figure:
    """The character error rate of OCR against each page's corrected answers, in values of words."""

    def tally(answer: Fields) -> Tally:
        read = [span for span in _readable(answer, fields) if not span.boxes]
        texts = [(_spaced(span.text), _spaced(span.ocr or span.text)) for span in read]
        return sum(edit_distance(*pair) for pair in texts), sum(len(text) for text, _ocr in texts)

    return _error_rate([list(map(tally, page)) for page in pages], _("there is nothing to measure"))


def _spaced(text: str) -> str:
    """A line end is no error against a space."""
    return " ".join(text.split())


def _readable(answer: Fields, fields: Sequence[str]) -> list[SpanRecord]:
    entries = (answer[name] for name in fields if name in answer)
    return [span for entry in entries if entry.status == "ok" for span in entry.spans]


def _deciding(pages: PagePairs, names: Sequence[str]) -> PagePairs:
    return [[(a, b) for a, b in page if a.keys() & b.keys() >= set(names)] for page in pages]


def _error_rate(pages: Sequence[Sequence[Tally]], reason: str) -> Figure:
    return replace(_ratio(pages, reason), percent=True)


def _ratio(pages: Sequence[Sequence[Tally]], reason: str) -> Figure:
    totals = np.array([np.mean(page, axis=0) for page in pages if any(n for _hits, n in page)])
    if not any(pages):
        reason = _("the annotators have no page in common")
    if not len(totals):
        return Figure(None, 0, PAGES, reason=reason)
    counts, sizes = totals.T
    # An error rate passes 1 where a text is much longer than its reference.
    most = max(1.0, float(counts.max() / sizes.mean()))
    interval = gaffke_interval(counts / sizes, (0, most), sizes)
    return Figure(float(counts.sum() / sizes.sum()), len(totals), PAGES, interval)
