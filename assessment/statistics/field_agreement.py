"""Agreement on one field over many pages (KoDocXAI's Table 2), for any number of annotators."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

from assessment.judgments import Judgments
from assessment.language import gettext as _
from assessment.records import Annotation, FieldRecord, Scale
from assessment.statistics import spans
from assessment.statistics.answers import Answers
from assessment.statistics.figures import PAGES, Figure
from assessment.statistics.gaffke import mean_fraction
from assessment.statistics.kappa import fleiss_kappa, pairs, raw_agreement

#: For each page, each annotator's answer.
ByPage = Mapping[str, Mapping[str, FieldRecord]]
#: For each page, the pairs of answers to compare.
Comparisons = Sequence[Sequence[tuple[FieldRecord, FieldRecord]]]

_PRESENCE = Scale(key="", title="", labels=("absent", "present"), level="nominal")


def standing(annotations: Iterable[Annotation]) -> list[Annotation]:
    """Each annotator's last revision of each page, unless that was a skip."""
    revisions = sorted(annotations, key=lambda annotation: annotation.revision)
    last = {(annotation.page, annotation.annotator): annotation for annotation in revisions}
    return [last[key] for key in sorted(last) if not last[key].skipped]


def shared_pages(annotations: Iterable[Annotation], field: str) -> ByPage:
    """The pages on which at least two annotators answered `field`."""
    pages: defaultdict[str, dict[str, FieldRecord]] = defaultdict(dict)
    for annotation in annotations:
        if field in annotation.fields:
            pages[annotation.page][annotation.annotator] = annotation.fields[field]
    return {page: answers for page, answers in pages.items() if len(answers) > 1}


def between_annotators(pages: ByPage) -> Comparisons:
    return [list(combinations(answers.values(), 2)) for answers in pages.values()]


def presence(pages: ByPage) -> Answers:
    rows = [
        {"item": page, "rater": annotator, "value": _PRESENCE.labels[spans.is_present(answer)]}
        for page, answers in pages.items()
        for annotator, answer in answers.items()
    ]
    return Answers.of(_PRESENCE, Judgments.of(rows))


def field_agreement(pages: ByPage) -> dict[str, Figure]:
    """κ on presence is Cohen's between two annotators, and Fleiss' among more."""
    answers = presence(pages)
    kappa = next(pairs(answers)).kappa() if len(answers.raters) == 2 else fleiss_kappa(answers)
    figures = {"kappa": kappa, "presence_agreement": raw_agreement(answers)}
    figures = {key: _of_pages(figure, bool(pages)) for key, figure in figures.items()}
    return figures | span_agreement(between_annotators(pages))


def span_agreement(comparisons: Comparisons) -> dict[str, Figure]:
    """Each measure is averaged over a page's pairs, then over the pages where it applies."""

    def average(
        measure: Callable[[FieldRecord, FieldRecord], float | None], reason: str, percent: bool
    ) -> Figure:
        results = ([measure(a, b) for a, b in page] for page in comparisons)
        known = ([result for result in page if result is not None] for page in results)
        values = [fmean(page) for page in known if page]
        if not values:
            return _of_pages(Figure(None, 0, PAGES, reason=reason), bool(comparisons))
        return replace(mean_fraction(values, PAGES), percent=percent)

    nowhere = _("on no page did both find the field")
    return {
        "status_agreement": average(spans.same_status, "", True),
        "exact_span": average(spans.exact_span, nowhere, True),
        "span_jaccard": average(spans.span_jaccard, nowhere, False),
        "string_match": average(spans.string_match, _("on no page did both give a value"), True),
        "box_iou": average(spans.box_iou, _("on no page did both draw a box"), False),
    }


def _of_pages(figure: Figure, overlap: bool) -> Figure:
    reason = figure.reason if overlap else _("the annotators have no page in common")
    return replace(figure, unit=PAGES, reason=reason)
