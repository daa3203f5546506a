"""Labels that came with a collection's files, as a study's answers."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Final

from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft, FieldDraft, Span
from annotator.annotation.checks import checked
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign, FieldSpec
from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.formats.labels import Label
from annotator.pages.operations import find_collection, label_sets
from assessment.language import gettext as _

# A field is absent from a document only if it is absent from every page.
_FIRST_STATUSES: Final = ("string_na", "ok", "undecided", "absent")


def label_drafts(design: AnnotationDesign, content: Content, author: str) -> Draft:
    pages = (page.labels.get(spelled(author, page.labels), {}) for page in content.pages)
    return from_labels(joined(list(pages), content), design, content)


def joined(pages: Sequence[Mapping[str, Label]], content: Content) -> Mapping[str, Label]:
    """The labels of each of the content's pages as one set, in its numbering of words."""
    if len(pages) == 1:
        return pages[0]
    whole = {}
    for name in dict.fromkeys(name for labels in pages for name in labels):
        parts = [
            labels[name].renumbered(dict(enumerate(range(start, end))))
            for labels, (start, end) in zip(pages, pairwise(content.starts), strict=True)
            if name in labels
        ]
        statuses = {part.status for part in parts}
        whole[name] = Label(
            next(status for status in _FIRST_STATUSES if status in statuses),
            [span for part in parts for span in part.spans],
            [span for part in parts for span in part.secondary],
        )
    return whole


def from_labels(labels: Mapping[str, Label], design: AnnotationDesign, content: Content) -> Draft:
    """Where labels give a one-value field several values, the first is its span."""
    drafts = {}
    for field in design.flat_fields:
        label = labels.get(spelled(field.name, labels))
        if label is not None and label.status != "undecided":
            spans, secondary = _spans_of(label, field)
            drafts[field.name] = FieldDraft(status=label.status, spans=spans, secondary=secondary)
    return checked(drafts, design, content)


def _spans_of(label: Label, field: FieldSpec) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """The label's values and secondary spans, with each word left in the first that holds it."""
    taken: set[int] = set()

    def fresh(lists: Sequence[Sequence[int]]) -> tuple[Span, ...]:
        spans = []
        for words in lists:
            spans.append(Span(words=tuple(word for word in words if word not in taken)))
            taken.update(words)
        return tuple(spans)

    values = len(label.spans) if field.multiple else 1
    return fresh(label.spans[:values]), fresh(label.spans[values:] + label.secondary)


def check_labels(session: Session, design: AnnotationDesign, author: str) -> str:
    """The author as the pages spell it. Refuses labels that have none of the study's fields."""
    sets = label_sets(session, find_collection(session, design.collection).id)
    if (author := spelled(author, sets)) not in sets:
        raise UserError(
            _(
                "The pages have no labels by “%(name)s”. Their labels are by: %(known)s.",
                name=author,
                known=", ".join(sets) or _("nobody"),
            )
        )
    if not any(spelled(name, sets[author]) in sets[author] for name in design.names):
        raise UserError(
            _(
                "The labels by “%(name)s” have none of the study's fields. They have: %(known)s.",
                name=author,
                known=", ".join(sets[author]),
            )
        )
    return author
