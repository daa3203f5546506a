"""A model's predictions as drafts: a new study's own, or an open study's newer ones."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

from sqlalchemy import bindparam, delete, exists, insert
from sqlalchemy.orm import Session

from annotator.annotation.amendments import note_drafts
from annotator.annotation.answers import FieldDraft
from annotator.annotation.checks import checked
from annotator.annotation.content import contents_of
from annotator.annotation.design import design_of
from annotator.annotation.drafts import unseen_items
from annotator.annotation.tables import Gold, ImportedDraft, Item, WaitingDraft
from annotator.audit.log import record
from annotator.core.database import lock
from annotator.core.errors import ConflictError, UserError
from annotator.core.json_columns import Variant
from annotator.jobs.turns import ROWS, committing_in_turns
from annotator.studies.changes import require_settled
from annotator.studies.tables import Study
from assessment.language import N_
from assessment.language import gettext as _


def prediction_rows(
    session: Session, study: Study, drafts: Mapping[int, Mapping[str, FieldDraft]]
) -> list[dict[str, Any]]:
    """A model's predictions, by page id, checked against their pages."""
    _require_unclosed(study)
    design = design_of(study)
    contents = {content.pages[0].id: content for content in contents_of(session, design, study.id)}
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
    """Make them the study's drafts, in place of any earlier ones. Returns on how many pages."""
    rows = prediction_rows(session, study, drafts)
    if study.state == "open":
        lock(session, study)
        require_settled(session, study)
        offers = offers_among(session, study, rows)
        announce_offers(session, study, offers, source=source)
        for start in committing_in_turns(session, range(0, len(offers), ROWS)):
            store_offers(session, study, offers[start : start + ROWS])
        return len(offers)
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


def offers_among(
    session: Session, study: Study, rows: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """Those `prediction_rows` that an open study takes: of unshown pages, in the study's order.

    A page that has had gold takes none, since the model may have learned from that.
    """
    unseen = unseen_items(study).where(~exists().where(Gold.item_id == Item.id))
    items = session.execute(unseen.with_only_columns(Item.page_id, Item.id))
    drafts = {row["page_id"]: row["draft"] for row in rows}
    return [{"item_id": item, "draft": drafts[page]} for page, item in items if page in drafts]


def announce_offers(session: Session, study: Study, offers: Sized, *, source: str) -> None:
    """Before any is stored, so that no draft changes without the report saying so."""
    if not offers:
        raise UserError(_("None of those pages is still to be shown in this study."))
    note_drafts(session, study, len(offers), source)


def store_offers(session: Session, study: Study, offers: Sequence[dict[str, Any]]) -> None:
    earlier = delete(WaitingDraft).where(
        WaitingDraft.item_id == bindparam("item_id"), ~WaitingDraft.learned
    )
    session.connection().execute(earlier, [{"item_id": offer["item_id"]} for offer in offers])
    session.connection().execute(
        insert(WaitingDraft).values(study_id=study.id, learned=False), offers
    )


def _require_unclosed(study: Study) -> None:
    if study.state == "closed":
        raise ConflictError(_("This study is closed."))


def _require_unopened(study: Study) -> None:
    if study.state != "draft":
        raise ConflictError(_("The drafts were frozen when the study opened."))
