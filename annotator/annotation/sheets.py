"""A page as the editor receives it. Nothing here names a file, a model or another person."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.annotation.adjudication import at_issue, candidates, shown_note
from annotator.annotation.answers import Answer, Span
from annotator.annotation.content import content_of
from annotator.annotation.design import design_of
from annotator.annotation.drafts import shown_draft
from annotator.annotation.gold import standing
from annotator.annotation.guidelines import version_seen
from annotator.annotation.judgments import newest_judgment
from annotator.annotation.tables import Assignment, Gold, Item
from annotator.studies.tables import Participant, Study

Sheet = dict[str, Any]

_STATES = {"answered": "saved", "skipped": "skipped", "reopened": "reopened"}
_RULED = {"waiting": "waiting", "disputed": "disputed", "gold": "saved"}


def _sent(answer: Answer) -> dict[str, Any]:
    parts: dict[str, Any] = {"words": [], "boxes": []}

    def spans(given: Sequence[Span]) -> list[dict[str, Any]]:
        return [parts | span.model_dump(mode="json", exclude_defaults=True) for span in given]

    return {
        name: {
            "status": entry.status,
            "spans": spans(entry.spans),
            "secondary": spans(entry.secondary),
        }
        | entry.model_dump(mode="json", include={"evidence", "links"})
        for name, entry in answer.items()
    }


def _sheet(session: Session, study: Study, item: Item, answer: Answer, **rest: Any) -> Sheet:
    content = content_of(session, design_of(study), item)
    return {
        "pages": [
            {"width": page.width, "height": page.height, "start": start, "end": end}
            for page, (start, end) in zip(content.pages, pairwise(content.starts), strict=True)
        ],
        "words": [{"text": word.text, "box": word.box} for word in content.all_words()],
        "answer": _sent(answer),
        "guideline": version_seen(session, study),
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
        answer = judgment.answer
    elif assignment.sketch is not None:
        answer = assignment.sketch
    own = select(Assignment.token).filter_by(participant_id=assignment.participant_id)
    seen = own.where(Assignment.state != "reserved").limit(1)
    earlier = seen.where(Assignment.id < assignment.id).order_by(Assignment.id.desc())
    later = seen.where(Assignment.id > assignment.id).order_by(Assignment.id)
    return _sheet(
        session,
        assignment.participant.study,
        assignment.item,
        answer,
        token=assignment.token,
        revision=assignment.revision,
        editable=assignment.reopened or design_of(assignment.participant.study).all_names,
        state=_STATES.get(assignment.state, "drafted" if draft else "new"),
        hints={name: {"confidence": d.confidence, "cues": d.cues} for name, d in draft.items()},
        flagged=bool(judgment and judgment.flagged),
        note=judgment.note if judgment and not judgment.skipped else "",
        previous=session.scalar(earlier),
        following=session.scalar(later),
    )


def adjudicator_sheet(
    session: Session, study: Study, item: Item, reader: Participant | Organiser
) -> Sheet:
    """Annotators' notes could say who they are, so only an owner gets those."""
    design = design_of(study)
    now = standing(session, design, item)
    notes = sorted(judgment.note for judgment in now.judgments if judgment.note)
    ruled = exists().where(Gold.item_id == Item.id, Gold.origin == "adjudication")

    def neighbour(side: ColumnElement[bool], order: ColumnElement[int]) -> str | None:
        query = select(Item.token).where(Item.study_id == study.id, side)
        return session.scalar(
            query.where(or_(Item.state == "disputed", ruled)).order_by(order).limit(1)
        )

    return _sheet(
        session,
        study,
        item,
        now.agreed,
        token=item.token,
        revision=item.revision,
        editable=at_issue(design, item, now),
        state="referred" if item.referred and item.state == "disputed" else _RULED[item.state],
        candidates=[_sent(rival) for rival in candidates(study, design, item, now)],
        remarks=notes if isinstance(reader, Organiser) else [],
        note=shown_note(now, reader),
        previous=neighbour(Item.position < item.position, Item.position.desc()),
        following=neighbour(Item.position > item.position, Item.position.asc()),
    )
