"""Tables of one small set of ratings, and what an independent implementation makes of them."""

import krippendorff
import numpy as np
import pytest

from assessment import analyse_ratings
from assessment.analysis import Upload
from assessment.errors import AssessmentError

CODES = [[2, 2, 1], [1, 1, None], [0, 0, 0], [2, 1, 2], [0, 1, 0]]


def alpha_of(codes, level="ordinal"):
    return krippendorff.alpha(np.array(codes, dtype=float).T, level_of_measurement=level)


ALPHA, NOMINAL_ALPHA = alpha_of(CODES), alpha_of(CODES, "nominal")


def figures(text, encoding="utf-8", **options):
    return analyse_ratings(Upload("t.csv", text.encode(encoding)), **options).figures


def wide(labels, header="item,kim,lee,박", row="{i},{cells}", delimiter=",", missing=""):
    rows = (
        row.format(i=i, cells=delimiter.join(missing if c is None else labels[c] for c in codes))
        for i, codes in enumerate(CODES, 1)
    )
    return "\n".join([header, *rows]) + "\n"


def long(header="item,rater,value", row="{i},{rater},{value}", labels="012"):
    rows = [
        row.format(i=i, n=10 * i + j, rater=rater, value=labels[code], RATER=rater.upper())
        for i, codes in enumerate(CODES, 1)
        for j, (rater, code) in enumerate(zip(["kim", "lee", "박"], codes, strict=True))
        if code is not None
    ]
    return "\n".join([header, *rows]) + "\n"


def refusal(text, **options):
    with pytest.raises(AssessmentError) as refused:
        figures(text, **options)
    return refused.value


def advised(text, **options):
    """The figures after following the first advice of each refusal."""
    for _refusal in range(4):
        try:
            return figures(text, **options)
        except AssessmentError as error:
            if not error.advice:
                raise
            options |= error.advice[0].options
    raise AssertionError("The advice goes in circles.")


def assert_right(found, alpha=ALPHA):
    assert (found["items"], found["raters"], found["judgments"]) == (5, 3, 14)
    assert found["alpha"] == pytest.approx(alpha)
