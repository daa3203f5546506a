"""A page as the editor receives it. Nothing here names a file, a model or another person."""

from typing import Any

from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import Session

from annotator.annotation.adjudication import at_issue, candidates
from annotator.annotation.answers import ANSWER, Answer
from annotator.annotation.design import design_of
from annotator.annotation.drafts import shown_draft
from annotator.annotation.gold import standing
from annotator.annotation.judgments import newest_judgment
from annotator.annotation.tables import Assignment, Gold, Item
from annotator.studies.tables import Study

Sheet = dict[str, Any]

_STATES = {"answered": "saved", "skipped": "skipped", "reopened": "reopened"}


def _sheet(item: Item, answer: Answer, **rest: Any) -> Sheet:
    return {
        "width": item.page.width,
        "height": item.page.height,
        "words": [{"text": word.text, "box": word.box} for word in item.page.words],
        "answer": ANSWER.dump_python(answer, mode="json"),
        "hints": {},
        "candidates": [],
        "remarks": [],
        "flagged": False,
        "note": "",
    } | rest


def annotator_sheet(session: Session, assignment: Assignment) -> Sheet:
    """The person's own last answer, or else the draft if they are to see one."""
    draft = shown_draft(session, assignment.participant.study, assignment.item)
    judgment = newest_judgment(session, assignment)
    answer: Answer = dict(draft)
    if judgment and not judgment.skipped:
        answer = ANSWER.validate_python(judgment.answer)
    own = select(Assignment.token).filter_by(participant_id=assignment.participant_id)
    seen = own.where(Assignment.state != "reserved").limit(1)
    earlier = seen.where(Assignment.id < assignment.id).order_by(Assignment.id.desc())
    later = seen.where(Assignment.id > assignment.id).order_by(Assignment.id)
    return _sheet(
        assignment.item,
        answer,
        token=assignment.token,
        revision=assignment.revision,
        editable=assignment.reopened or design_of(assignment.participant.study).names,
        state=_STATES.get(assignment.state, "drafted" if draft else "new"),
        hints={name: {"confidence": d.confidence, "cues": d.cues} for name, d in draft.items()},
        flagged=bool(judgment and judgment.flagged),
        note=judgment.note if judgment else "",
        previous=session.scalar(earlier),
        following=session.scalar(later),
    )


def adjudicator_sheet(session: Session, study: Study, item: Item) -> Sheet:
    design = design_of(study)
    now = standing(session, design, item)
    ruled = exists().where(Gold.item_id == Item.id, Gold.origin == "adjudication")

    def neighbour(side: ColumnElement[bool], order: ColumnElement[int]) -> str | None:
        query = select(Item.token).where(Item.study_id == study.id, side)
        return session.scalar(
            query.where(or_(Item.state == "disputed", ruled)).order_by(order).limit(1)
        )

    return _sheet(
        item,
        now.agreed,
        token=item.token,
        revision=item.revision,
        editable=at_issue(design, item, now),
        state={"waiting": "new", "disputed": "disputed", "gold": "saved"}[item.state],
        candidates=[
            ANSWER.dump_python(rival, mode="json") for rival in candidates(study, design, item, now)
        ],
        remarks=sorted(judgment.note for judgment in now.judgments if judgment.note),
        note=now.ruling.note if now.ruling else "",
        previous=neighbour(Item.position < item.position, Item.position.desc()),
        following=neighbour(Item.position > item.position, Item.position.asc()),
    )
