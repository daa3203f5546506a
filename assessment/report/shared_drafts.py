"""Agreement with and without a shared draft, which two annotators can simply both accept."""

from collections import Counter
from collections.abc import Mapping, Sequence

from assessment.language import gettext as _
from assessment.records import Annotation
from assessment.statistics.field_agreement import ByPage, between_annotators, field_agreement
from assessment.statistics.figures import JUDGMENTS, Figure
from assessment.statistics.shares import share
from assessment.statistics.spans import same_answer

#: For each field, its pages with a shared draft and those without.
Split = dict[str, tuple[ByPage, ByPage]]


def times_seen(current: Sequence[Annotation]) -> Counter[tuple[str, str]]:
    """By page and field, how many annotators were shown its draft."""
    return Counter(
        (a.page, field) for a in current if not a.drafts_withheld for field in a.drafts or ()
    )


def split_by_draft(shared: Mapping[str, ByPage], current: Sequence[Annotation]) -> Split:
    """A draft is shared if two of the page's annotators saw it. Other fields are left out."""
    seen = times_seen(current)
    split: Split = {}
    for field, pages in shared.items():
        drafted = {page: answers for page, answers in pages.items() if seen[page, field] > 1}
        if drafted:
            split[field] = drafted, {page: by for page, by in pages.items() if page not in drafted}
    return split


def agreement_rows(split: Split) -> dict[tuple[str, ...], dict[str, Figure]]:
    return {
        (field, name): field_agreement(pages)
        for field, sides in split.items()
        for name, pages in zip((_("With a draft"), _("Without a draft")), sides, strict=True)
        if pages
    }


def finding(split: Split) -> str:
    drafted, plain = (_same_answers([sides[side] for sides in split.values()]) for side in (0, 1))
    if not plain.n:
        return _(
            "Every page with several annotators showed them the same draft, so their agreement "
            "is higher than it might be without."
        )
    included = _("The agreement includes pages whose annotators saw the same draft.")
    compared = _(
        "Two annotators gave a field the same answer in %(drafted)s of cases with a shared draft, "
        "and in %(plain)s without.",
        drafted=drafted,
        plain=plain,
    )
    return f"{included} {compared}"


def _same_answers(fields: Sequence[ByPage]) -> Figure:
    cases = [
        (page, same_answer(*pair))
        for pages in fields
        for page, pairs in zip(pages, between_annotators(pages), strict=True)
        for pair in pairs
    ]
    return share([same for _page, same in cases], [page for page, _same in cases], JUDGMENTS)
