"""What is withheld from every report and export while a study is blind."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from assessment.factors import WITHOUT_EXPLANATION, factor_of
from assessment.judgments import Column, Judgments
from assessment.language import gettext as _
from assessment.records import RatingStudy, Scale
from assessment.statistics.inference.groupings import (
    Ints,
    count_of,
    last_rows,
    numbered,
    order_by,
    parents,
    ranks,
)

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
    said = np.select([trials.skipped, is_check & is_failed, is_check], [0, 1, 2], 3)
    kept = [name for name in trials.factors if factor_of(name).is_of_raters]
    return Judgments.blank(len(trials)).with_columns(
        **{name: trials[name] for name in ("rater", "role", *kept)},
        item=Column.serial("", np.arange(len(trials)) + 1),
        question=_WITHHELD.key,
        value=Column(["", "failed", "passed", "withheld"], said),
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
    seconds = ranks(np.nan_to_num(every.seconds, nan=-1))[0]
    kind = numbered(*(c.codes for c in text.values()), seconds, every.skipped.astype(np.intp))
    text |= {name: every[name] for name in every.factors if factor_of(name).is_of_raters}
    page = every.with_columns(document="").clusters
    # A document holds pages, a page items, and an item rows. Each is ranked by what it holds.
    document = every.clusters
    places = [numbered(document, page, every["item"].codes), numbered(document, page), document]
    keys, content, inner = [kind], kind, np.arange(len(kind))
    for place in places:
        content = _by_content(parents(inner, place), content)
        keys, inner = [content[place], place, *keys], place
    order = order_by(*keys)
    shown = Judgments(every.seconds, every.skipped, text).where(last_rows(kind)[kind[order]])
    names = ["item", "page", "document"][: 3 if any(every["document"].present) else 2]
    return shown.with_columns(
        **{
            name: _counted_off(name, place[order])
            for name, place in zip(names, places, strict=False)
        }
    )


def _by_content(group: Ints, member: Ints) -> Ints:
    """Each group's rank, by its members in order. Groups with the same members share one."""
    if count_of(group) == len(group):
        return numbered(parents(group, member))
    # Big-endian bytes compare as the numbers do.
    ordered = member[order_by(group, member)].astype(">u4").tobytes()
    ends = (4 * np.bincount(group).cumsum()).tolist()
    contents = [ordered[start:end] for start, end in pairwise([0, *ends])]
    rank = {content: number for number, content in enumerate(sorted(set(contents)))}
    return np.array([rank[content] for content in contents], dtype=np.intp)


def _counted_off(name: str, place: Ints) -> Column:
    """`page-1`, `page-2` and so on, for each run of rows that share a place."""
    return Column.serial(f"{name}-", (np.diff(place, prepend=-1) != 0).cumsum())


def _of_checks(role: str, expected: str) -> str:
    return expected if role == "check" else ""
