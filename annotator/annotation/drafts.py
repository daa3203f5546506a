"""Proposed answers: from label rules, from labels that came with the files, or from a model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from annotator.annotation.answers import DRAFT, Draft, FieldDraft, Span
from annotator.annotation.design import AnnotationDesign, FieldSpec, design_of
from annotator.annotation.spans import checked, span_text
from annotator.annotation.tables import ImportedDraft, Item
from annotator.audit.log import record
from annotator.core.database import lock
from annotator.core.errors import ConflictError, UserError
from annotator.core.json_columns import Variant
from annotator.core.names import spelled
from annotator.drafts.spans import draft
from annotator.formats.labels import Label
from annotator.formats.words import set_upright, text_turn
from annotator.pages.operations import find_collection
from annotator.pages.tables import Page
from annotator.studies.changes import require_settled
from annotator.studies.tables import Study
from assessment.language import N_
from assessment.language import gettext as _


def shown_draft(session: Session, study: Study, item: Item) -> Draft:
    """The draft that annotators see. It is made on first use, and kept even if it is withheld."""
    if item.draft is None:
        item.draft = _stored(_draft_for(session, study, design_of(study), item.page))
    return {} if item.withheld else DRAFT.validate_python(item.draft)


def _stored(draft: Draft) -> dict[str, Any]:
    """Evidence is never proposed: it has to be the person's own."""
    dropped = {"__all__": {"evidence"}}
    return dict(DRAFT.dump_python(draft, mode="json", exclude=dropped, exclude_defaults=True))


def _draft_for(session: Session, study: Study, design: AnnotationDesign, page: Page) -> Draft:
    """The page's draft from the study's source. A field that it does not cover has no entry."""
    if design.drafts == "rules":
        return rule_drafts(design, page)
    if design.drafts == "labels" and design.labels:
        return label_drafts(design, page, design.labels)
    if design.drafts == "predictions":
        query = select(ImportedDraft.draft).filter_by(study_id=study.id, page_id=page.id)
        stored = DRAFT.validate_python(session.scalar(query) or {})
        # The fields may have been edited since the predictions came.
        return {name: entry for name, entry in stored.items() if name in design.names}
    return {}


def preview(
    session: Session, study: Study, design: AnnotationDesign, *, count: int = 20
) -> dict[str, dict[str, list[str]]]:
    """The drafted values on the collection's first pages, by which to try out label rules."""
    collection = find_collection(session, design.collection)
    query = select(Page).filter_by(collection_id=collection.id).order_by(Page.id).limit(count)
    return {
        page.name: {
            name: [span_text(span, words) for span in entry.spans]
            for name, entry in _draft_for(session, study, design, page).items()
        }
        for page in session.scalars(query).all()
        for words in [page.words]
    }


def rule_drafts(design: AnnotationDesign, page: Page) -> Draft:
    """A field whose rule finds nothing is proposed as absent, unless the page has no words."""
    if not (design.rules and page.word_count):
        return {}
    labels = {name: Label("absent") for name in design.rules}
    turn = text_turn(page.meta)
    words = set_upright(page.words, turn, (page.width, page.height)) if turn else page.words
    height = page.width if turn % 180 else page.height
    for name, found in draft(words, design.rules, height=height).items():
        multiple = design.fields[design.names.index(name)].multiple
        spans = [found.span, *found.secondary] if multiple else [found.span]
        labels[name] = Label("ok", spans, [] if multiple else found.secondary)
    return from_labels(labels, design, page)


def label_drafts(design: AnnotationDesign, page: Page, author: str) -> Draft:
    labels = page.labels
    return from_labels(labels.get(spelled(author, labels), {}), design, page)


def from_labels(labels: Mapping[str, Label], design: AnnotationDesign, page: Page) -> Draft:
    """Where labels give a one-value field several values, the first is its span."""
    drafts = {}
    for field in design.fields:
        label = labels.get(spelled(field.name, labels))
        if label is not None and label.status != "undecided":
            spans, secondary = _apart(label, field)
            drafts[field.name] = FieldDraft(status=label.status, spans=spans, secondary=secondary)
    return checked(drafts, design.fields, page)


def _apart(label: Label, field: FieldSpec) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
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


def label_sets(session: Session, collection_id: int) -> dict[str, dict[str, bool]]:
    """By author, the fields labelled on the collection's pages, and which have several values."""
    sets: dict[str, dict[str, bool]] = defaultdict(dict)
    query = select(Page.labels).filter_by(collection_id=collection_id).order_by(Page.id)
    for stored in session.scalars(query.execution_options(yield_per=500)):
        for author, labels in stored.items():
            for name, label in labels.items():
                sets[author][name] = sets[author].get(name, False) or len(label.spans) > 1
    return dict(sets)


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


def prediction_rows(
    session: Session, study: Study, drafts: Mapping[int, Mapping[str, FieldDraft]]
) -> list[dict[str, Any]]:
    """A model's predictions, by page id, checked against their pages."""
    _require_unopened(study)
    design = design_of(study)
    collection = find_collection(session, design.collection)
    predictions = []
    for page_id, proposed in drafts.items():
        page = session.get(Page, page_id)
        if page is None or page.collection_id != collection.id:
            raise UserError(_("The predictions are not for “%(name)s”.", name=collection.name))
        entries = checked(proposed, design.fields, page)
        stated = [entry.confidence for entry in entries.values() if entry.confidence is not None]
        confidence = min(stated, default=None)
        predictions.append(
            {"page_id": page_id, "draft": _stored(entries), "confidence": confidence}
        )
    return predictions


def store_predictions(
    session: Session, study: Study, drafts: Mapping[int, Mapping[str, FieldDraft]], *, source: str
) -> int:
    """Make them the study's drafts, in place of any earlier ones."""
    rows = prediction_rows(session, study, drafts)
    adopt_predictions(session, study, source=source)
    require_settled(session, study)
    session.execute(delete(ImportedDraft).filter_by(study_id=study.id))
    if rows:
        session.connection().execute(
            insert(ImportedDraft).values(study_id=study.id, source=source), rows
        )
    return len(rows)


def adopt_predictions(session: Session, study: Study, *, source: str) -> None:
    lock(session, study)
    _require_unopened(study)
    study.design = Variant.of(design_of(study).model_copy(update={"drafts": "predictions"}))
    record(session, N_("predictions imported"), study, source)


def _require_unopened(study: Study) -> None:
    if study.state != "draft":
        raise ConflictError(_("The drafts were frozen when the study opened."))
