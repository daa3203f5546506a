"""One imported answer, laid over what its page holds already."""

from collections.abc import Iterable, Mapping

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.annotation.answers import Answer, without_hints
from annotator.annotation.claims import assignment_of
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.exchange.entries import ImportedAnswer, moment
from annotator.annotation.gold import newest_gold, settle, standing
from annotator.annotation.judgments import append, newest_judgment
from annotator.annotation.spans import same_marks
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.core.database import now
from annotator.studies.tables import Participant
from assessment.files.blindmark_lines import Provenance


def store_entry(
    session: Session,
    design: AnnotationDesign,
    item: Item,
    entry: ImportedAnswer,
    people: Mapping[str, int],
) -> bool:
    answer, said = without_hints(entry.draft), entry.provenance
    if said.origin:
        return _store_gold(session, design, item, answer, said)
    person = session.get_one(Participant, people[str(said.annotator)])
    assignment = assignment_of(session, item, person)
    before = newest_judgment(session, assignment)
    if before and before.key:
        copies = select(Judgment).filter_by(assignment_id=assignment.id, key=None)
        if _is_among(answer, said, session.scalars(copies)):
            return False
    for _page, draft, then, _earlier in entry.earlier or ():
        if before is None or _is_later(then, before):
            _store_work(session, design, assignment, without_hints(draft), then)
    if _store_work(session, design, assignment, answer, said):
        return True
    is_copy = before is not None and before.key is None
    return is_copy and said.unsettled and _unsettle(session, design, item)


def _is_as_old(said: Provenance, held: Gold | Judgment) -> bool:
    return moment(said.created_at) == moment(held.created_at)


def _is_among(answer: Answer, said: Provenance, copies: Iterable[Gold | Judgment]) -> bool:
    """A line that was imported before must not undo what people have done here since."""
    return any(_is_as_old(said, copy) and _holds(copy, answer) for copy in copies)


def _holds(held: Gold | Judgment, answer: Answer) -> bool:
    return all(held.answer.get(name) == entry for name, entry in answer.items())


def _is_later(said: Provenance, held: Gold | Judgment) -> bool:
    if said.created_at is None or _is_as_old(said, held):
        return False
    return said.created_at > held.created_at


def _unsettle(session: Session, design: AnnotationDesign, item: Item) -> bool:
    """The page lost its gold after an earlier export. A ruling that was made here stands."""
    ruling = standing(session, design, item).ruling
    if item.referred or item.state == "disputed" or (ruling and ruling.key):
        return False
    item.referred = True
    settle(session, design, item)
    return True


def _laid_over(earlier: Answer, answer: Answer, design: AnnotationDesign) -> Answer:
    """What `answer` leaves undecided stays, but for columns and links that its changes upset."""
    changed = [name for name in answer if not same_marks(answer[name], earlier.get(name))]
    upset = design.with_dependents(changed)
    whole = {name: entry for name, entry in earlier.items() if name not in upset} | answer
    return {name: whole[name] for name in design.all_names if name in whole}


def _store_work(
    session: Session,
    design: AnnotationDesign,
    assignment: Assignment,
    answer: Answer,
    said: Provenance,
) -> bool:
    before = newest_judgment(session, assignment)
    if before:
        answer = answer if said.skipped else _laid_over(before.answer, answer, design)
        # On a reopened page, to give the same answer anew is to confirm it.
        confirms = assignment.state == "reopened" and not _is_as_old(said, before)
        is_same = (before.answer, before.skipped) == (answer, said.skipped)
        if is_same and not (confirms or _is_later(said, before)):
            return False
    columns = said.model_dump(
        exclude={"annotator", "simulated", "origin", "total_seconds", "unsettled"}
    )
    columns["created_at"] = said.created_at or now()
    if said.total_seconds is not None:
        spent = select(func.sum(Judgment.seconds)).filter_by(assignment_id=assignment.id)
        columns["seconds"] = max(0.0, said.total_seconds - (session.scalar(spent) or 0))
    assignment.item.referred |= said.unsettled
    append(session, design, assignment, answer, **columns)
    return True


def _store_gold(
    session: Session, design: AnnotationDesign, item: Item, answer: Answer, said: Provenance
) -> bool:
    before = standing(session, design, item)
    gold = newest_gold(session, item) if item.state == "gold" else None
    ruling = before.ruling
    if ruling and (
        ruling.key or any(work.key and work.id > ruling.last_judgment for work in before.judgments)
    ):
        copies = select(Gold).filter_by(item_id=item.id, key=None).where(Gold.ruled.is_not(None))
        if _is_among(answer, said, session.scalars(copies)):
            return False
    # The same answer has since been agreed on, or confirmed by an adjudicator.
    renewed = ruling and said.origin not in {"import", ruling.origin} and _is_later(said, ruling)
    if gold and _holds(gold, answer) and not renewed and (ruling or _is_as_old(said, gold)):
        return False
    if ruling:
        answer = _laid_over({name: ruling.answer[name] for name in before.settled}, answer, design)
        # An import never decides for annotators who have since contradicted the ruling.
        if set(before.disputed).difference(answer).intersection(ruling.ruled or ()):
            item.referred = True
    session.add(
        Gold(
            item_id=item.id,
            answer=answer,
            ruled=list(answer),
            last_judgment=before.last_judgment,
            author=said.annotator,
            created_at=said.created_at or now(),
            **said.model_dump(include={"origin", "simulated", "guideline", "seconds", "note"}),
        )
    )
    if len(answer) == len(design.all_names):
        item.wanted, item.referred = 0, False
    settle(session, design, item)
    return True
