"""The first trials of a study as its organiser may see them, whether it is a draft or open."""

from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.home import Home, home_of
from annotator.core.json_columns import Variant
from annotator.rating.designs import design_of
from annotator.rating.plan_sentences import CONDITIONS, level_title
from annotator.rating.sampling import draft_of, preview_orders, previewed_part
from annotator.rating.seats import arms_of_versions, stored_trials
from annotator.rating.shown import Shown
from annotator.rating.tables import Slot, Trial
from annotator.stimuli.stimulus import STIMULI, Look
from annotator.studies.tables import Study
from assessment.design.allocation import arms_among
from assessment.design.trials import Turn


class Previewed(NamedTuple):
    turn: Turn
    shown: Shown
    #: Each slot's explanation and look.
    slots: list[tuple[int, Variant]]


def preview_of(session: Session, study: Study, arm: int = 0) -> list[Previewed]:
    """Raises IndexError if the study has not so many arms."""
    if study.state != "draft":
        return _stored_preview(home_of(session), study.id, arm)
    draft = draft_of(session, study)
    trials = ((turn, *draft.trials[turn.id]) for turn in draft.orders[arm])
    return [
        Previewed(turn, row["shown"], [(slot["explanation_id"], slot["look"]) for slot in slots])
        for turn, row, slots in trials
    ]


def arms_of(session: Session, study: Study) -> dict[str, str]:
    """Their names as people read them, in the order of their previews."""
    if study.state == "draft":
        versions = [turn.arm for order in draft_of(session, study).orders for turn in order]
    else:
        versions = arms_of_versions(session, study)
    return {
        arm: level_title("condition" if arm in CONDITIONS else "method", arm)
        for arm in arms_among(versions)
        if arm
    }


def first_look(session: Session, study: Study, kind: str) -> Look:
    """For what all looks of a study have in common, such as whether a region is outlined."""
    if study.state == "draft":
        _explanation_id, look = preview_of(session, study)[0].slots[0]
    else:
        look = session.scalars(select(Slot.look).filter_by(study_id=study.id).limit(1)).one()
    return look.read(STIMULI.load(kind).look_model)


@lru_cache(maxsize=4)
def _stored_preview(home: Home, study_id: int, arm: int) -> list[Previewed]:
    with home.session() as session:
        study = session.get_one(Study, study_id)
        order = preview_orders(design_of(study), stored_trials(session, study), study.seed)[arm]
        order = previewed_part(order)
        query = select(Trial.id, Trial.shown).where(Trial.id.in_([turn.id for turn in order]))
        shown = dict(session.execute(query).all())
        slots: dict[int, list[tuple[int, Variant]]] = {number: [] for number in shown}
        query_slots = select(Trial.id, Slot.explanation_id, Slot.look).join(Slot)
        query_slots = query_slots.where(Trial.id.in_(shown)).order_by(Slot.place)
        for number, explanation_id, look in session.execute(query_slots):
            slots[number].append((explanation_id, look))
        return [Previewed(turn, shown[turn.id], slots[turn.id]) for turn in order]
