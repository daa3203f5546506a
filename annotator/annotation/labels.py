"""Labels that came with a collection's files, as a study's answers."""

from collections.abc import Mapping, Sequence

from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft, FieldDraft, Span
from annotator.annotation.design import AnnotationDesign, FieldSpec
from annotator.annotation.spans import checked
from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.formats.labels import Label
from annotator.pages.operations import find_collection, label_sets
from annotator.pages.tables import Page
from assessment.language import gettext as _


def label_drafts(design: AnnotationDesign, page: Page, author: str) -> Draft:
    return from_labels(page.labels.get(spelled(author, page.labels), {}), design, page)


def from_labels(labels: Mapping[str, Label], design: AnnotationDesign, page: Page) -> Draft:
    """Where labels give a one-value field several values, the first is its span."""
    drafts = {}
    for field in design.fields:
        label = labels.get(spelled(field.name, labels))
        if label is not None and label.status != "undecided":
            spans, secondary = _spans_of(label, field)
            drafts[field.name] = FieldDraft(status=label.status, spans=spans, secondary=secondary)
    return checked(drafts, design.fields, page)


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
