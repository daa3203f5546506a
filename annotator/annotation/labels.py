"""Labels that came with a collection's files, as a study's design and as its answers."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Final

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft, FieldDraft, Link, LinkEnd, Span
from annotator.annotation.checks import checked, tidied
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign, FieldSpec, LinkSpec
from annotator.annotation.entities import span_of
from annotator.annotation.structure import end_of
from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.formats.labels import Entity, Label
from annotator.pages.operations import LabelledField, find_collection, label_sets
from annotator.pages.tables import Page
from assessment.language import gettext as _

# A field is absent from a document only if it is absent from every page.
_FIRST_STATUSES: Final = ("string_na", "ok", "undecided", "absent")


def label_drafts(design: AnnotationDesign, content: Content, author: str) -> Draft:
    return from_labels(labels_by(author, content), design, content)


def label_answer(design: AnnotationDesign, content: Content, author: str) -> Draft:
    """A field of several values is undecided if it is on any page, which may hold more of them."""
    labels = dict(labels_by(author, content))
    for field in design.fields:
        if field.multiple or field.group:
            name = spelled(field.name, labels)
            parts = (page.get(name) for page in _labels_of_pages(author, content))
            if any(part is None or part.status == "undecided" for part in parts):
                labels.pop(name, None)
    return from_labels(labels, design, content)


def labels_by(author: str, content: Content) -> Mapping[str, Label]:
    return joined(_labels_of_pages(author, content), content)


def _labels_of_pages(author: str, content: Content) -> list[Mapping[str, Label]]:
    return [page.labels.get(spelled(author, page.labels), {}) for page in content.pages]


def joined(pages: Sequence[Mapping[str, Label]], content: Content) -> Mapping[str, Label]:
    """The labels of each of the content's pages as one set, in its numbering of words."""
    if len(pages) == 1:
        return pages[0]
    places = [dict(enumerate(range(start, end))) for start, end in pairwise(content.starts)]
    whole = {}
    for name in dict.fromkeys(name for labels in pages for name in labels):
        parts = [labels.get(name, Label("undecided")) for labels in pages]
        whole[name] = _joined_label(list(map(Label.renumbered, parts, places)))
    return whole


def _joined_label(parts: Sequence[Label]) -> Label:
    statuses = {part.status for part in parts}
    whole = Label(next(status for status in _FIRST_STATUSES if status in statuses))
    for place, part in enumerate(parts):
        whole.spans += part.spans
        whole.secondary += part.secondary
        whole.entities += [entity._replace(page=place) for entity in part.entities]
        if part.links is not None:
            whole.links = (whole.links or []) + [link._replace(page=place) for link in part.links]
    return whole


def from_labels(labels: Mapping[str, Label], design: AnnotationDesign, content: Content) -> Draft:
    """Where labels give a one-value field several values, the first is its span."""
    drafts = {}
    ends: dict[tuple[int, int], LinkEnd] = {}
    for field in design.fields:
        label = labels.get(spelled(field.name, labels))
        if label is None or label.status == "undecided" or label.links is not None:
            continue
        given = _given_spans(label, field, design)
        if field.group and any(span.row is None for _entity, span in given):
            continue
        values, others = _values_and_others(given, field)
        if label.secondary:
            others += _fresh(label.secondary, {word for _e, span in given for word in span.words})
        status = (
            "string_na" if label.entities and label.status == "ok" and not values else label.status
        )
        spans = tuple(span for _entity, span in values)
        drafts[field.name] = FieldDraft(status=status, spans=spans, secondary=tuple(others))
        for entity, span in values if design.links else ():
            if entity:
                ends[entity.page, entity.number] = end_of(
                    field.name, *tidied([span], field, content)
                )
    for kind in design.links:
        if links := _links_of(kind, labels, design, ends, drafts):
            drafts[kind.name] = links
    return checked(drafts, design, content)


Given = list[tuple[Entity | None, Span]]


def _given_spans(label: Label, field: FieldSpec, design: AnnotationDesign) -> Given:
    if not label.entities:
        return [(None, span) for span in _fresh(label.spans, set())]
    entities = sorted(label.entities, key=lambda entity: (not entity.words, sorted(entity.words)))
    return [(entity, span) for entity in entities if (span := span_of(entity, field, design))]


def _fresh(lists: Sequence[Sequence[int]], taken: set[int]) -> list[Span]:
    """Each word is left in the first span that holds it."""
    spans = []
    for words in lists:
        spans.append(Span(words=tuple(word for word in words if word not in taken)))
        taken.update(words)
    return spans


def _values_and_others(given: Given, field: FieldSpec) -> tuple[Given, list[Span]]:
    values: Given = []
    others, filled = [], set()
    for entity, span in given:
        if field.multiple or span.row not in filled:
            values.append((entity, span))
            filled.add(span.row)
        else:
            others.append(span.model_copy(update={"row": None}))
    return values, others


def _links_of(
    kind: LinkSpec,
    labels: Mapping[str, Label],
    design: AnnotationDesign,
    ends: Mapping[tuple[int, int], LinkEnd],
    fields: Draft,
) -> FieldDraft | None:
    """A file's links have no kind. They go to any that can be meant and can join their ends."""
    name, label = next(
        ((name, label) for name, label in labels.items() if label.links is not None), ("", Label())
    )
    is_meant = len(design.links) == 1 or kind.name == name or (kind.sources and kind.targets)
    has_ends = all(name in fields for name in design.names if kind.touches(name))
    if label.links is None or label.status == "undecided" or not (is_meant and has_ends):
        return None
    pairs = ((ends.get((page, a)), ends.get((page, b))) for a, b, page in label.links)
    links = tuple(
        Link(source=source, target=target)
        for source, target in pairs
        if source and target and source != target and kind.joins(source.field, target.field)
    )
    return FieldDraft(status="ok" if links else "absent", links=links)


def label_settings(session: Session, collection: str, author: str) -> dict[str, Any]:
    """The start of a design that takes all that these labels have."""
    collection_id = find_collection(session, collection).id
    author, labelled = _labelled(session, collection, author)
    fields = [
        {"name": name, "multiple": field.multiple, "group": field.group}
        for name, field in labelled.items()
        if not field.is_link
    ]
    has_text = any(field.has_text for field in labelled.values())
    is_long = exists().where(Page.collection_id == collection_id, Page.number > 1)
    has_rows = any(field.group for field in labelled.values())
    return {
        "fields": fields,
        "links": [{"name": name} for name, field in labelled.items() if field.is_link],
        "corrections": has_text,
        "whole_documents": bool((has_rows or has_text) and session.scalar(select(is_long))),
        "drafts": "labels",
        "labels": author,
    }


def _labelled(
    session: Session, collection: str, author: str
) -> tuple[str, dict[str, LabelledField]]:
    """The author as the pages spell it, and what they have labelled."""
    sets = label_sets(session, find_collection(session, collection).id)
    if (author := spelled(author, sets)) not in sets:
        raise UserError(
            _(
                "The pages have no labels by “%(name)s”. Their labels are by: %(known)s.",
                name=author,
                known=", ".join(sets) or _("nobody"),
            )
        )
    return author, sets[author]


def check_labels(session: Session, design: AnnotationDesign, author: str) -> tuple[str, list[str]]:
    """The author as the pages spell it, and sentences on the structure that the study drops.

    Refuses labels that have none of the study's fields.
    """
    author, labelled = _labelled(session, design.collection, author)
    shared = {
        f: labelled[name] for f in design.fields if (name := spelled(f.name, labelled)) in labelled
    }
    if not shared:
        raise UserError(
            _(
                "The labels by “%(name)s” have none of the study's fields. They have: %(known)s.",
                name=author,
                known=", ".join(labelled),
            )
        )
    lacking = {
        "links": not design.links and any(label.is_link for label in labelled.values()),
        "corrections": not design.corrections and any(label.has_text for label in shared.values()),
        "group": any(label.group and not field.group for field, label in shared.items()),
    }
    if not (keys := [key for key, is_lacking in lacking.items() if is_lacking]):
        return author, []
    warning = _(
        "The labels by “%(name)s” have links, rows or texts that this study drops. To take them, "
        "its design needs: %(keys)s.",
        name=author,
        keys=", ".join(keys),
    )
    return author, [warning]
