"""Against a search of every pairing of rows, scikit-learn's F1 and jiwer's character error rate."""

import random
from itertools import permutations, product

import jiwer
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from assessment.records import FieldRecord, SpanRecord
from assessment.statistics.structure import (
    _ratio,
    edit_distance,
    link_agreement,
    ocr_error_rate,
    row_agreement,
    text_agreement,
)

COLUMNS = ["a", "b", "c"]


def span(field, word, **more):
    return SpanRecord(field, frozenset([word]), **more)


def answer_of(rows):
    """Each row is a set of (column, word)."""
    cells = [span(c, word, row=number) for number, row in enumerate(rows) for c, word in row]
    return {c: FieldRecord("ok", spans=tuple(s for s in cells if s.field == c)) for c in COLUMNS}


def noisy_rows(rng):
    """Four rows, in which some cells are missed and some land in another row."""
    rows = [set() for _ in range(5)]
    for row, column in product(range(4), COLUMNS):
        if rng.random() < 0.85:
            rows[row if rng.random() < 0.7 else rng.randrange(5)].add((column, row))
    rng.shuffle(rows)
    return rows


def test_rows_are_paired_as_well_as_any_pairing():
    rng = random.Random(0)
    pages = [(noisy_rows(rng), noisy_rows(rng)) for _ in range(40)]
    best = sum(
        max(sum(len(x & y) for x, y in zip(a, order, strict=True)) for order in permutations(b))
        for a, b in pages
    )
    rows = [row for a, b in pages for row in a + b if row]
    identical = sum(row in b for a, b in pages for row in a if row)
    for sides in pages, [pair[::-1] for pair in pages]:
        figures, _columns = row_agreement(
            [[tuple(map(answer_of, pair))] for pair in sides], COLUMNS
        )
        assert figures["cell_f1"].value == pytest.approx(2 * best / sum(map(len, rows)))
        assert figures["row_f1"].value == pytest.approx(2 * identical / len(rows))
    low, high = figures["cell_f1"].interval
    assert (low < figures["cell_f1"].value < high, figures["cell_f1"].n) == (True, 40)


def test_a_missed_first_row_costs_only_its_own_cells():
    rows = [{(column, number) for column in COLUMNS} for number in range(4)]
    figures, columns = row_agreement([[(answer_of(rows), answer_of(rows[1:]))]], COLUMNS)
    assert [figure.value for figure in figures.values()] == pytest.approx([6 / 7, 6 / 7, 0])
    assert columns["a"].value == pytest.approx(6 / 7)


def test_no_cells_or_no_shared_page_is_undefined():
    empty = row_agreement([[(answer_of([]), answer_of([]))]], COLUMNS)[0]
    assert (empty["cell_f1"].value, empty["same_row_count"].value) == (None, 1)
    assert "no page in common" in row_agreement([], COLUMNS)[0]["cell_f1"].reason


def test_link_f1_is_scikit_learns_over_every_ordered_pair():
    rng = random.Random(1)
    possible = list(permutations([span("f", word) for word in range(5)], 2))
    pages = [[[rng.random() < 0.3 for _ in possible] for _side in "ab"] for _ in range(10)]

    def answer(made):
        links = tuple(link for link, is_made in zip(possible, made, strict=True) if is_made)
        return {"links": FieldRecord("ok", links=links)}

    figure = link_agreement([[tuple(map(answer, page))] for page in pages], "links")["link_f1"]
    first, second = ([made for page in pages for made in page[side]] for side in (0, 1))
    assert figure.value == pytest.approx(f1_score(first, second))


def test_character_error_rates_are_jiwers():
    rng = random.Random(2)
    first, second = (
        ["".join(rng.choices("ab0원", k=rng.randint(1, 12))) for _ in range(30)] for _side in "ab"
    )

    def answer(text, ocr=""):
        return {"f": FieldRecord("ok", spans=(span("f", 1, text=text, ocr=ocr),))}

    pairs = list(zip(first, second, strict=True))
    between = text_agreement([[(answer(a), answer(b))] for a, b in pairs], ["f"])
    assert between.value == pytest.approx(jiwer.cer(first + second, second + first))
    of_ocr = ocr_error_rate([[answer(a, b)] for a, b in pairs], ["f"])
    assert of_ocr.value == pytest.approx(jiwer.cer(first, second))
    assert (edit_distance("", "abc"), edit_distance("abc", "")) == (3, 3)


def pilot_page(rng, bad):
    """The second annotator marks other words on a bad page, and now and then on a good one."""
    words = range(rng.randint(2, 6))
    slips = [bad or rng.random() < 0.05 for _word in words]

    def answer(cells):
        links = tuple((cell, cell) for cell in cells)
        return {"a": FieldRecord("ok", spans=tuple(cells)), "to": FieldRecord("ok", links=links)}

    first = [span("a", word, row=word, text="x") for word in words]
    moved = [span("a", word + 9 * slips[word], row=word) for word in words]
    typed = [span("a", word, text="xy"[slips[word]]) for word in words]
    return [(answer(first), answer(moved))], [(answer(first), answer(typed))]


def pilot_figures(pages):
    moved, typed = zip(*pages, strict=True)
    rows, links = row_agreement(moved, ["a"])[0], link_agreement(moved, "to")
    return rows["cell_f1"], rows["row_f1"], links["link_f1"], text_agreement(typed, ["a"])


@pytest.mark.parametrize("pages", [3, 10, 20])
def test_a_pilot_is_covered_although_bad_pages_are_rare(pages):
    rng, agreeing = random.Random(0), 0.92 * 0.95
    studies = [
        pilot_figures([pilot_page(rng, rng.random() < 0.08) for _page in range(pages)])
        for _study in range(50)
    ]
    for truth, *figures in zip([agreeing] * 3 + [1 - agreeing], *studies, strict=True):
        assert sum(figure.interval[0] <= truth <= figure.interval[1] for figure in figures) >= 45


def test_perfect_agreement_has_the_exact_bound_of_its_pages():
    answers = [answer_of([{("a", word)} for word in range(4)])] * 10
    figures, _columns = row_agreement([[(answer, answer)] for answer in answers], COLUMNS)
    for figure in figures.values():
        assert figure.interval == pytest.approx(binomtest(10, 10).proportion_ci())


def test_a_tiny_page_of_many_edits_does_not_stretch_the_error_rates_interval():
    pages = [[(3, 300)]] * 99
    usual, odd = (_ratio([*pages, [last]], "") for last in ((20, 300), (20, 2)))
    assert odd.interval == pytest.approx(usual.interval, rel=0.05)
