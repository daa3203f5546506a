"""Proposed answers: from label rules, from labels that came with the files, or from a model."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft, FieldDraft
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.labels import from_labels, label_drafts
from annotator.annotation.spans import checked, span_text
from annotator.annotation.tables import ImportedDraft, Item
from annotator.audit.log import record
from annotator.core.database import lock
from annotator.core.errors import ConflictError, UserError
from annotator.core.json_columns import Variant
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
        item.draft = _draft_for(session, study, design_of(study), item.page)
    return {} if item.withheld else item.draft


def _draft_for(session: Session, study: Study, design: AnnotationDesign, page: Page) -> Draft:
    """The page's draft from the study's source. A field that it does not cover has no entry."""
    if design.drafts == "rules":
        return rule_drafts(design, page)
    if design.drafts == "labels" and design.labels:
        return label_drafts(design, page, design.labels)
    if design.drafts == "predictions":
        query = select(ImportedDraft.draft).filter_by(study_id=study.id, page_id=page.id)
        stored = session.scalar(query) or {}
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
            name: [span_text(span, page.words) for span in entry.spans]
            for name, entry in _draft_for(session, study, design, page).items()
        }
        for page in session.scalars(query).all()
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
        # A field of one value keeps the first, and the others as secondary spans.
        labels[name] = Label("ok", found.spans + found.secondary)
    return from_labels(labels, design, page)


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
        # Evidence is never proposed: it has to be the person's own.
        uncited = {name: d.model_copy(update={"evidence": None}) for name, d in proposed.items()}
        entries = checked(uncited, design.fields, page)
        stated = [entry.confidence for entry in entries.values() if entry.confidence is not None]
        confidence = min(stated, default=None)
        predictions.append({"page_id": page_id, "draft": entries, "confidence": confidence})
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
