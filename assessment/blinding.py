"""What is withheld from every report and export while a study is blind."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from assessment.factors import WITHOUT_EXPLANATION, factor_of
from assessment.judgments import Column, Judgments
from assessment.language import gettext as _
from assessment.records import RatingStudy, Scale
from assessment.statistics.inference.groupings import last_rows, numbered

_WITHHELD = Scale(key="withheld", title="withheld", kind="label", purpose="withheld")
_SHOWN = ("role", "rater", "question", "value", "expected", "blank")


def disclosed(study: RatingStudy) -> RatingStudy:
    """The study as the organiser may see it now. Every report and export starts here."""
    if not study.blind:
        return study
    # Words, and a questionnaire on what was shown, may describe the methods.
    questions = [question for question in study.questions if question.kind != "text"]
    every, design = study.judgments, list(study.facts.design)
    is_told = every["question"].among({question.key for question in questions})
    is_told &= ~every["role"].equals("questionnaire")
    if not is_told.all():
        design.append(_("Free text and questionnaires are withheld while the study is blind."))
    if study.arms or any(every["arm"].present) or any(question.purpose for question in questions):
        questions, every = [_WITHHELD], _progress(every)
    else:
        every = every.where(is_told)
    if shared := every.having(condition=WITHOUT_EXPLANATION)["question"].present:
        questions = [question for question in questions if question.key in shared]
        every = every.where(every["question"].among(shared))
        every = every.with_columns(seconds=np.full(len(every), np.nan))
        design.append(
            _("Times and questions about the explanation are withheld while the study is blind.")
        )
    facts, shown = replace(study.facts, versions={}, design=design), _renumbered(every)
    return replace(
        study, facts=facts, questions=questions, judgments=shown, plan=None, kept_out=(), arms=()
    )


def _progress(every: Judgments) -> Judgments:
    """Only who answered how many trials, and passed how many checks.

    A task's answers tell accuracy and sides, and items that raters share tell who shares an arm.
    """
    every = every.where(every["role"].among({"main", "check"}))
    trial, expected = every.kinds("role", "rater", "item"), every["expected"]
    is_wrong = Column.derived(_fault, every["value"], expected).equals("failed")
    trials, is_failed = every.one_each("role", "rater", "item"), np.bincount(trial, is_wrong) > 0
    is_check = trials["role"].equals("check")
    said = np.where(is_check, np.where(is_failed, "failed", "passed"), "withheld")
    kept = [name for name in trials.factors if factor_of(name).is_of_raters]
    return Judgments.blank(len(trials)).with_columns(
        **{name: trials[name] for name in ("rater", "role", *kept)},
        item=map(str, range(len(trials))),
        question=_WITHHELD.key,
        value=np.where(trials.skipped, "", said).tolist(),
        expected="passed",
        skipped=trials.skipped,
    )


def _fault(value: str, expected: str) -> str:
    return "failed" if expected and value != expected else ""


def _renumbered(every: Judgments) -> Judgments:
    """Item numbers and row order can follow the methods, so both are made anew from what is shown.

    Class and correctness go too: with them an item could be found in the preview, then its run.
    """
    text = {name: every[name] for name in _SHOWN}
    text["expected"] = Column.derived(_of_checks, every["role"], every["expected"])
    seconds = np.unique(np.nan_to_num(every.seconds, nan=-1), return_inverse=True)[1]
    kind = numbered(*(c.codes for c in text.values()), seconds, every.skipped.astype(np.intp))
    text |= {name: every[name] for name in every.factors if factor_of(name).is_of_raters}
    page = every.with_columns(document="").clusters
    documents: defaultdict[int, defaultdict[int, defaultdict[int, list[int]]]]
    documents = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    places = every.clusters, page, every["item"].codes, kind
    for d, p, i, row in zip(*(place.data for place in places), strict=True):
        documents[d][p][i].append(row)
    contents = sorted(
        sorted(sorted(map(sorted, items.values())) for items in pages.values())
        for pages in documents.values()
    )
    pages = [(number, page) for number, own in enumerate(contents, 1) for page in own]
    items = [(d, number, item) for number, (d, own) in enumerate(pages, 1) for item in own]
    names = {
        "item": [f"item-{number + 1}" for number in range(len(items))],
        "page": [f"page-{number}" for _d, number, _rows in items],
    }
    if any(every["document"].present):
        names["document"] = [f"document-{number}" for number, _p, _rows in items]
    item = np.repeat(np.arange(len(items)), np.array([len(own[2]) for own in items], np.intp))
    kinds = np.array([row for _d, _p, rows in items for row in rows], dtype=np.intp)
    shown = Judgments(every.seconds, every.skipped, text).where(last_rows(kind)[kinds])
    return shown.with_columns(**{key: Column.of(own)[item] for key, own in names.items()})


def _of_checks(role: str, expected: str) -> str:
    return expected if role == "check" else ""
