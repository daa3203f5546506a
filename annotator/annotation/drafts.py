"""Proposed answers: from label rules, from labels that came with the files, or from a model."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft, FieldDraft
from annotator.annotation.checks import checked, fitting
from annotator.annotation.content import Content, content_of, contents_of, first_contents
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.labels import from_labels, joined, label_drafts
from annotator.annotation.spans import span_text
from annotator.annotation.tables import ImportedDraft, Item
from annotator.audit.log import record
from annotator.core.database import lock
from annotator.core.errors import ConflictError, UserError
from annotator.core.json_columns import Variant
from annotator.drafts.spans import draft
from annotator.formats.labels import Label
from annotator.formats.words import Word, set_upright, text_turn
from annotator.pages.tables import Page
from annotator.studies.changes import require_settled
from annotator.studies.tables import Study
from assessment.language import N_
from assessment.language import gettext as _


def shown_draft(session: Session, study: Study, item: Item) -> Draft:
    """The draft that annotators see. It is made on first use, and kept even if it is withheld."""
    if item.draft is None:
        design = design_of(study)
        item.draft = _draft_for(session, study, design, content_of(session, design, item))
    return {} if item.withheld else item.draft


def _draft_for(session: Session, study: Study, design: AnnotationDesign, content: Content) -> Draft:
    """The draft from the study's source. A field that it does not cover has no entry."""
    if design.drafts == "rules":
        return rule_drafts(design, content)
    if design.drafts == "labels" and design.labels:
        return label_drafts(design, content, design.labels)
    if design.drafts == "predictions":
        query = select(ImportedDraft.draft).filter_by(
            study_id=study.id, page_id=content.pages[0].id
        )
        # The design may have been edited since the predictions came.
        return fitting(session.scalar(query) or {}, design, content)
    return {}


def preview(
    session: Session, study: Study, design: AnnotationDesign, *, count: int = 20
) -> dict[str, dict[str, list[str]]]:
    """The drafted values on the collection's first pages, by which to try out label rules."""
    return {
        content.name: {
            name: [span_text(span, content) for span in entry.spans]
            for name, entry in _draft_for(session, study, design, content).items()
        }
        for content in first_contents(session, design, count)
    }


def rule_drafts(design: AnnotationDesign, content: Content) -> Draft:
    """A field whose rule finds nothing is proposed as absent, unless there are no words."""
    if not (design.rules and content.all_words()):
        return {}
    pages = [
        _ruled(design, page, content.words_on(place)) for place, page in enumerate(content.pages)
    ]
    for field in design.fields:
        if field.rule and field.rule.prefer == "last" and not field.multiple:
            _prefer_last([labels[field.name] for labels in pages])
    return from_labels(joined(pages, content), design, content)


def _ruled(design: AnnotationDesign, page: Page, words: list[Word]) -> dict[str, Label]:
    labels = {name: Label("absent") for name in design.rules}
    turn = text_turn(page.meta)
    words = set_upright(words, turn, (page.width, page.height)) if turn else words
    height = page.width if turn % 180 else page.height
    many = {field.name for field in design.fields if field.multiple}
    for name, found in draft(words, design.rules, height=height).items():
        labels[name] = Label("ok", found.spans + found.secondary) if name in many else found
    return labels


def _prefer_last(pages: Sequence[Label]) -> None:
    """Of the pages that have a value, all but the last keep theirs as a secondary span."""
    for label in [label for label in pages if label.spans][:-1]:
        label.status, label.spans, label.secondary = "absent", [], label.spans + label.secondary


def prediction_rows(
    session: Session, study: Study, drafts: Mapping[int, Mapping[str, FieldDraft]]
) -> list[dict[str, Any]]:
    """A model's predictions, by page id, checked against their pages."""
    _require_unopened(study)
    design = design_of(study)
    contents = {content.pages[0].id: content for content in contents_of(session, design)}
    predictions = []
    for page_id, proposed in drafts.items():
        if page_id not in contents:
            raise UserError(_("The predictions are not for “%(name)s”.", name=design.collection))
        # Evidence is never proposed: it has to be the person's own.
        uncited = {name: d.model_copy(update={"evidence": None}) for name, d in proposed.items()}
        entries = checked(uncited, design, contents.pop(page_id))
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
