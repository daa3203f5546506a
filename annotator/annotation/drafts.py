"""Proposed answers: from label rules, the files' own labels, a model or the study's learner."""

from collections.abc import Sequence

from sqlalchemy import Select, delete, exists, select, update
from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft
from annotator.annotation.checks import fitting
from annotator.annotation.content import Content, content_of
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.labels import from_labels, joined, label_drafts
from annotator.annotation.tables import Assignment, ImportedDraft, Item, WaitingDraft
from annotator.drafts.spans import draft
from annotator.formats.labels import Label
from annotator.formats.words import Word, set_upright, text_turn
from annotator.pages.tables import Page
from annotator.studies.changes import change_of
from annotator.studies.tables import Study


def shown_draft(session: Session, study: Study, item: Item) -> Draft:
    """The draft that annotators see. It is fixed on first use, and kept even if it is withheld."""
    if item.draft is None:
        # Of two annotators who get the page at the same moment, the first fixes it for both.
        unfixed = update(Item).where(Item.id == item.id, Item.draft.is_(None))
        session.connection().execute(unfixed.values(draft=draft_now(session, study, item)))
        session.refresh(item, ["draft"])
    return {} if item.withheld else item.draft or {}


def draft_now(session: Session, study: Study, item: Item, *, learned: Draft | None = None) -> Draft:
    """Field by field, a run's newer draft comes first, then the `learned` or the learner's last."""
    design = design_of(study)
    content = content_of(session, design, item)
    query = select(WaitingDraft.learned, WaitingDraft.draft).filter_by(item_id=item.id)
    offers = dict(session.execute(query).all())
    if learned is None:
        learned = offers.get(True)
    own = learned or own_draft(session, study, design, content)
    newer = offers.get(False)
    return fitting(own | newer, design, content) if newer else own


def own_draft(session: Session, study: Study, design: AnnotationDesign, content: Content) -> Draft:
    """The draft from the study's source. A field that it does not cover has no entry."""
    if design.drafts in {"rules", "learned"}:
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


def unseen_items(study: Study) -> Select[Item]:
    """Those that wait for answers and whose draft is not fixed yet, in the study's order."""
    query = select(Item).filter_by(study_id=study.id, state="waiting")
    return query.where(Item.draft.is_(None)).order_by(Item.position)


def learning_studies(session: Session) -> list[Study]:
    """One that a job is changing may have half of its gold, and waits."""
    learns = Study.design["drafts"].as_string() == "learned"
    query = select(Study).filter_by(kind="annotation", state="open").where(learns)
    studies = session.scalars(query.order_by(Study.id)).all()
    return [study for study in studies if not change_of(session, study)]


def forget_learned(session: Session, study: Study) -> None:
    """After an erasure, a learned draft stays only as the record of what someone else was given."""
    session.execute(delete(WaitingDraft).filter_by(study_id=study.id, learned=True))
    is_given = exists().where(Assignment.item_id == Item.id)
    unused = update(Item).where(Item.study_id == study.id, Item.draft.is_not(None), ~is_given)
    session.execute(unused.values(draft=None))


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
    height = page.width if text_turn(page.meta) % 180 else page.height
    many = {field.name for field in design.fields if field.multiple}
    for name, found in draft(upright(page, words), design.rules, height=height).items():
        labels[name] = Label("ok", found.spans + found.secondary) if name in many else found
    return labels


def _prefer_last(pages: Sequence[Label]) -> None:
    """Of the pages that have a value, all but the last keep theirs as a secondary span."""
    for label in [label for label in pages if label.spans][:-1]:
        label.status, label.spans, label.secondary = "absent", [], label.spans + label.secondary


def upright(page: Page, words: list[Word]) -> list[Word]:
    turn = text_turn(page.meta)
    return set_upright(words, turn, (page.width, page.height)) if turn else words
