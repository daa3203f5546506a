"""Storing what an annotator submits: once for each key, and as a new revision every time."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.annotation.answers import Answer, PageSubmission
from annotator.annotation.checks import checked, fitting
from annotator.annotation.claims import find_assignment
from annotator.annotation.content import content_of
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.drafts import shown_draft
from annotator.annotation.gold import adjudicated_answer, settle
from annotator.annotation.guidelines import version_seen
from annotator.annotation.spans import same_marks
from annotator.annotation.structure import with_links_mended
from annotator.annotation.tables import Assignment, Item, Judgment
from annotator.core.database import lock
from annotator.core.errors import ConflictError, UserError
from annotator.studies.tables import Participant
from assessment.language import gettext as _


def submit(
    session: Session, participant: Participant, token: str, submission: PageSubmission
) -> None:
    study = participant.study
    lock(session, study)
    assignment = find_assignment(session, participant, token)
    if session.scalar(select(Judgment.id).filter_by(assignment=assignment, key=submission.key)):
        return
    if study.state != "open":
        raise ConflictError(_("This study is closed."))
    if submission.revision != assignment.revision:
        raise ConflictError(_("This page was changed elsewhere after you opened it."))
    if submission.skipped and assignment.state in {"answered", "reopened"}:
        raise UserError(_("A page that you have answered cannot be skipped. Flag it instead."))
    design = design_of(study)
    answer = {} if submission.skipped else _whole(session, design, assignment, submission)
    assignment.sketch = None
    if submission.skipped:
        # What was marked is kept, but for any field that was left half done.
        content = content_of(session, design, assignment.item)
        assignment.sketch = fitting(submission.answer, design, content)
    shown = shown_draft(session, study, assignment.item)
    append(
        session,
        design,
        assignment,
        answer,
        accepted={name: same_marks(answer[name], shown[name]) for name in answer if name in shown},
        guideline=version_seen(session, study, submission.guideline),
        **submission.model_dump(include={"key", "seconds", "skipped", "flagged", "note"}),
    )


def _whole(
    session: Session, design: AnnotationDesign, assignment: Assignment, submission: PageSubmission
) -> Answer:
    """The submitted fields. On a reopened page, the others stay as they were."""
    asked = assignment.reopened or design.all_names
    given = decided(session, design, assignment.item, submission.answer, asked)
    for name, entry in given.items():
        if not design.evidence or entry.status == "absent" or entry.links:
            given[name] = entry.model_copy(update={"evidence": None})
        elif entry.evidence is None:
            raise UserError(_("Mark the evidence for %(name)s.", name=name))
    whole = _earlier_answer(session, assignment) | given
    return with_links_mended({name: whole[name] for name in design.all_names if name in whole})


def decided(
    session: Session, design: AnnotationDesign, item: Item, answer: Answer, asked: Sequence[str]
) -> Answer:
    """The fields that were asked for, checked against the page. None of them may be missing."""
    given = checked(answer, design, content_of(session, design, item), earlier=item.draft)
    if missing := [name for name in asked if name not in given]:
        raise UserError(_("Select the words of %(name)s, or mark it absent.", name=missing[0]))
    return {name: given[name] for name in asked}


def append(
    session: Session,
    design: AnnotationDesign,
    assignment: Assignment,
    answer: Answer,
    **columns: Any,
) -> None:
    """Add the assignment's next judgment, and settle its item."""
    before = _earlier_answer(session, assignment)
    if answer and not before:
        # Work that comes after a ruling was not before the adjudicator, who must hear of it.
        before = adjudicated_answer(session, assignment.item)
    changed = {name for name in before if not same_marks(before[name], answer.get(name))}
    assignment.revision += 1
    judgment = Judgment(
        assignment=assignment,
        revision=assignment.revision,
        answer=answer,
        revised=sorted(changed.union(assignment.reopened or [])),
        **columns,
    )
    session.add(judgment)
    assignment.state = "skipped" if judgment.skipped else "answered"
    assignment.expires_at = assignment.reopened = None
    session.flush()
    settle(session, design, assignment.item, judgment)


def newest_judgment(session: Session, assignment: Assignment) -> Judgment | None:
    if assignment.revision == 0:
        return None
    query = select(Judgment).filter_by(assignment_id=assignment.id)
    return session.scalar(query.order_by(Judgment.revision.desc()).limit(1))


def _earlier_answer(session: Session, assignment: Assignment) -> Answer:
    judgment = newest_judgment(session, assignment)
    return judgment.answer if judgment else {}
