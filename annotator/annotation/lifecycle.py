"""Checking an annotation study's design, drawing its sample, and letting a participant go."""

import re
from pathlib import PureWindowsPath
from typing import Any

from sqlalchemy import Select, and_, delete, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from annotator.annotation import sampling
from annotator.annotation.claims import hand_back, has_work
from annotator.annotation.content import first_pages, item_pages, require_short_documents
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.drafts import forget_learned
from annotator.annotation.exchange.traces import forget_name as forget_name
from annotator.annotation.gold import settle, withdraw
from annotator.annotation.guidelines import guidelines_of
from annotator.annotation.labels import check_labels, label_settings
from annotator.annotation.tables import (
    Assignment,
    Gold,
    Guideline,
    ImportedDraft,
    Item,
    ItemPage,
    Judgment,
)
from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.jobs.turns import Rows
from annotator.pages.operations import find_collection
from annotator.pages.tables import Collection, Page
from annotator.studies.kinds import Checked, DrawnSample
from annotator.studies.tables import Participant, Source, Study
from assessment.language import gettext as _

__all__ = ["hand_back", "has_work"]

Design = AnnotationDesign
BLIND_TITLE, HAS_GOLD = None, True
QUICK_JUDGMENTS = 1_000
DRAFT_COMMANDS = ("annotation drafts",)

_FILE_NAME = re.compile(r"(?:\w:\\.*|[^ ]+)\.(?:txt|md|docx?|hwpx?|pdf)", re.IGNORECASE)


def from_file(session: Session, design: dict[str, Any], people: int) -> None:
    if isinstance(collection := design.get("collection"), str):
        names = session.scalars(select(Collection.name)).all()
        # An imported folder gave the collection its name.
        tried = (spelled(name, names) for name in (collection, PureWindowsPath(collection).name))
        design["collection"] = next((name for name in tried if name in names), collection)
        if isinstance(design.get("labels"), str) and design.keys().isdisjoint({"fields", "preset"}):
            design |= label_settings(session, design["collection"], design["labels"]) | design
    if _FILE_NAME.fullmatch(str(design.get("guideline", ""))):
        raise UserError(_("guideline: give the text itself, not the name of a file."))


def warnings(session: Session, study: Study) -> list[str]:
    design = design_of(study)
    return check_labels(session, design, design.labels)[1] if design.labels else []


_PAGES = 15  # released at a time


def check(session: Session, design: AnnotationDesign, earlier: Study | None, seed: int) -> Checked:
    collection = find_collection(session, design.collection)
    count = _count_items(session, design, collection.id)
    if design.whole_documents and count < (design.sample or 1):
        raise UserError(
            _(
                "“%(name)s” has %(count)d documents, and the study needs %(size)d.",
                name=collection.name,
                count=count,
                size=design.sample or 1,
            )
        )
    if count < (design.sample or 1):
        raise UserError(
            _(
                "“%(name)s” has %(count)d pages, and the study needs %(size)d.",
                name=collection.name,
                count=count,
                size=design.sample or 1,
            )
        )
    if design.whole_documents:
        require_short_documents(session, collection.id)
    known = strata_of(session, collection.id) if design.strata else []
    if unknown := set(design.strata).difference(known):
        raise UserError(
            _(
                "The pages have no “%(name)s” to stratify by. They have: %(known)s.",
                name=min(unknown),
                known=", ".join(known),
            )
        )
    if design.drafts == "labels" and design.labels:
        check_labels(session, design, design.labels)
    return Checked(design, [Source(collection_id=collection.id)])


def strata_of(session: Session, collection_id: int) -> list[str]:
    """What is known about the collection's pages, such as their folder or year."""
    metas = session.scalars(select(Page.meta).where(Page.collection_id == collection_id))
    return sorted({key for meta in metas for key in meta if not key.startswith("label_")})


def require_ready(session: Session, study: Study) -> None:
    predicted = select(ImportedDraft.id).filter_by(study_id=study.id).limit(1)
    if design_of(study).drafts == "predictions" and not session.scalar(predicted):
        raise UserError(_("The drafts are to be predictions. Import those before opening."))


def pool_size(session: Session, study: Study) -> int:
    [source] = study.sources
    return (
        session.scalar(select(func.count()).where(Page.collection_id == source.collection_id)) or 0
    )


def _count_items(session: Session, design: AnnotationDesign, collection_id: int) -> int:
    pages = first_pages(design, collection_id)
    return session.scalar(pages.with_only_columns(func.count(Page.id))) or 0


def draw(session: Session, study: Study) -> DrawnSample:
    design = design_of(study)
    check(session, design, study, study.seed)
    items = draw_items(session, study, design.sample, start=0)
    guideline = Guideline(study_id=study.id, version=1, text=design.guideline)
    order = [item["page_id"] for item in items]
    parts = item_pages(session, order) if design.whole_documents else []
    return DrawnSample({Item: items, ItemPage: parts}, guideline)


def pages_outside(session: Session, study: Study, before: int) -> Select[int]:
    """The first pages of what the study could take, less its items `before` that position."""
    design, own = design_of(study), aliased(Page)
    collection = find_collection(session, design.collection)
    is_same = own.document_id == Page.document_id if design.whole_documents else own.id == Page.id
    items = Item.study_id == study.id, Item.position < before, Item.page_id == own.id
    first = first_pages(design, collection.id).with_only_columns(Page.id)
    return first.where(~exists().where(*items, is_same))


def draw_items(
    session: Session, study: Study, size: int | None, *, start: int
) -> list[dict[str, Any]]:
    """Items for `size` more pages (None for all), to follow the first `start`."""
    design, seed = design_of(study), study.seed + start
    query = pages_outside(session, study, start).add_columns(Page.meta, Page.name)
    # By name in Python, so that neither the order of import nor a collation moves the sample.
    pages = sorted(session.execute(query), key=lambda page: page.name)
    strata = [tuple(page.meta.get(key) for key in design.strata) for page in pages]
    order = [pages[place].id for place in sampling.sample(strata, size, seed=seed)]
    if design.drafts == "predictions":
        order = _least_confident_first(session, study, order)
    double = sampling.doubled(len(order), design.double_share)
    withheld = sampling.withheld(len(order), design.withheld_share, seed=seed)
    withheld |= sampling.undrafted(double, design.undrafted_doubles)
    return [
        {
            "page_id": page_id,
            "position": start + place,
            "wanted": design.double_annotators if place in double else 1,
            "withheld": place in withheld,
        }
        for place, page_id in enumerate(order)
    ]


def bulk(study: Study) -> list[Rows]:
    return [(table, table.study_id == study.id) for table in (Item, ItemPage, ImportedDraft)]


def _least_confident_first(session: Session, study: Study, page_ids: list[int]) -> list[int]:
    query = select(ImportedDraft.page_id, ImportedDraft.confidence).filter_by(study_id=study.id)
    predicted = session.execute(query).all()
    stated = {page_id: confidence for page_id, confidence in predicted if confidence is not None}
    return sorted(page_ids, key=lambda page_id: stated.get(page_id, float("inf")))


def present_design(session: Session, study: Study) -> dict[str, Any]:
    versions = guidelines_of(session, study)
    return study.design.root | ({"guideline": versions[0].text} if versions else {})


def count_answered(session: Session, participant: Participant) -> tuple[int, int]:
    """Without `pages_each`, nobody has a number of pages of their own."""
    if not (pages := design_of(participant.study).pages_each):
        return 0, 0
    own = select(func.count(Assignment.id)).filter_by(participant_id=participant.id)
    return session.scalar(own.where(Assignment.state.in_(("answered", "reopened")))) or 0, pages


def count_work(session: Session, participant: Participant) -> int:
    counts = (
        select(func.count()).where(table.participant_id == participant.id)
        for table in (Assignment, Gold)
    )
    return sum(session.scalar(count) or 0 for count in counts)


def release_some(session: Session, participant: Participant) -> int:
    """Free some of their pages, and withdraw the gold that rested on their answers or rulings."""
    assigned = select(Assignment.item_id).filter_by(participant_id=participant.id)
    ruled = select(Gold.item_id).filter_by(participant_id=participant.id)
    touched = {item for query in (assigned, ruled) for item in session.scalars(query.limit(_PAGES))}
    their_rulings = Gold.participant_id == participant.id, Gold.item_id.in_(touched)
    overruled = session.scalars(select(Gold.item_id).where(*their_rulings)).all()
    answers = assigned.join(Judgment).where(Assignment.item_id.in_(touched), ~Judgment.skipped)
    shaped = {*overruled, *session.scalars(answers)}
    # In a study that was moved here, such gold is a copy of the answers that came with it.
    imported = set(session.scalars(answers.where(Judgment.key.is_(None))))
    is_copy = Gold.item_id.in_(imported) & Gold.origin.in_(("single", "agreement"))
    moved = Item.id.in_(select(Gold.item_id).where(is_copy)), Item.wanted == 0
    session.execute(update(Item).where(*moved).values(wanted=Item.taken))
    is_derived = Gold.item_id.in_(shaped) & Gold.ruled.is_(None)
    withdraw(session, and_(*their_rulings) | is_derived | is_copy)
    session.execute(
        delete(Assignment)
        .filter_by(participant_id=participant.id)
        .where(Assignment.item_id.in_(touched))
    )
    design = design_of(participant.study)
    for item in session.scalars(select(Item).where(Item.id.in_(touched))).all():
        # What they ruled on goes back to adjudication, never to the answers that they overruled.
        item.referred |= item.id in overruled and item.state == "gold"
        settle(session, design, item)
    if touched and design.drafts == "learned":
        forget_learned(session, participant.study)
    return len(touched)


def is_quick(session: Session, study: Study, extension: str) -> bool:
    judgments = select(Judgment.id).join(Assignment).join(Item).filter_by(study_id=study.id)
    return session.scalar(judgments.offset(QUICK_JUDGMENTS).limit(1)) is None
