"""A model's predictions as drafts: a new study's own, or an open study's newer ones."""

from collections.abc import Mapping, Sequence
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
        return offer_predictions(session, study, rows, source=source)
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


def offer_predictions(
    session: Session, study: Study, rows: Sequence[Mapping[str, Any]], *, source: str
) -> int:
    """An open study takes `prediction_rows` for the pages that nobody has been shown.

    A page that has had gold takes none, since the model may have learned from that.
    """
    unseen = unseen_items(study).where(~exists().where(Gold.item_id == Item.id))
    items = dict(session.execute(unseen.with_only_columns(Item.page_id, Item.id)).all())
    offers = [
        {"item_id": items[row["page_id"]], "draft": row["draft"]}
        for row in rows
        if row["page_id"] in items
    ]
    if not offers:
        raise UserError(_("None of those pages is still to be shown in this study."))
    earlier = delete(WaitingDraft).where(
        WaitingDraft.item_id == bindparam("item_id"), ~WaitingDraft.learned
    )
    session.connection().execute(earlier, [{"item_id": offer["item_id"]} for offer in offers])
    session.connection().execute(
        insert(WaitingDraft).values(study_id=study.id, learned=False), offers
    )
    note_drafts(session, study, len(offers), source)
    return len(offers)


def _require_unclosed(study: Study) -> None:
    if study.state == "closed":
        raise ConflictError(_("This study is closed."))


def _require_unopened(study: Study) -> None:
    if study.state != "draft":
        raise ConflictError(_("The drafts were frozen when the study opened."))
