"""Storing annotations from elsewhere as gold, as drafts or as a named annotator's work."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from annotator.annotation.answers import Answer, without_hints
from annotator.annotation.claims import assignment_of
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.exchange.entries import ImportedAnswer, moment
from annotator.annotation.gold import IS_NEWEST, newest_gold, settle, standing
from annotator.annotation.guidelines import version_seen
from annotator.annotation.judgments import append, newest_judgment
from annotator.annotation.spans import same_marks
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.audit.tables import Event
from annotator.core.database import lock, now
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.jobs.operations import forget_jobs
from annotator.jobs.tables import Job
from annotator.pages.tables import Page
from annotator.studies.participants import free_numbers, invite, participants_of, pass_over
from annotator.studies.tables import Participant, Study
from assessment.files.blindmark_lines import Provenance
from assessment.language import gettext as _


@dataclass
class JudgmentImportSummary:
    stored: int = 0
    unchanged: int = 0
    outside: int = 0
    #: Pages on which no field is decided, or whose annotator has withdrawn.
    empty: int = 0
    undecided: int = 0
    warnings: Sequence[str] = ()

    @property
    def seen(self) -> int:
        return self.stored + self.unchanged + self.outside + self.empty

    def __str__(self) -> str:
        return _(
            "Pages stored: %(stored)d. Already there: %(unchanged)d. Outside the study's sample: "
            "%(outside)d. With nothing to store: %(empty)d. Fields left undecided: %(undecided)d.",
            **vars(self),
        )


def prepared(
    session: Session,
    entries: Sequence[ImportedAnswer],
    *,
    source: str,
    into: str,
    annotator: str | None,
) -> list[ImportedAnswer]:
    """The entries as what they are to become. Work comes before gold, which rests on it."""
    entries = [_recast(entry, into, annotator, source) for entry in entries]
    places = Counter(
        (page_id, None if into == "drafts" or said.origin else said.annotator)
        for page_id, _draft, said, _earlier in entries
    )
    [((page_id, _whose), count)] = places.most_common(1)
    if count > 1:
        raise UserError(
            _(
                "%(name)s has several answers for the page %(page)s, and only one can be taken.",
                name=source,
                page=session.get_one(Page, page_id).name,
            )
        )
    return sorted(entries, key=lambda entry: bool(entry.provenance.origin))


def count_undecided(study: Study, entries: Sequence[ImportedAnswer]) -> int:
    fields = len(design_of(study).all_names)
    return sum(fields - len(entry.draft) for entry in entries if not entry.provenance.skipped)


def forget_sources(session: Session, study: Study) -> None:
    """Take the imported files' names out of the log, since they often say whose work it was."""
    imports = update(Event).filter_by(study_id=study.id, action="annotations imported")
    session.execute(imports.values(detail=""))
    # So can what a finished import had to say.
    done = Job.study_id == study.id, Job.kind == "annotation_import", Job.state == "done"
    forget_jobs(session, *done)


def _recast(entry: ImportedAnswer, into: str, annotator: str | None, source: str) -> ImportedAnswer:
    said = entry.provenance
    if into == "gold":
        said = said.model_copy(update={"origin": said.origin or "import"})
    elif into == "annotator":
        name = clean_name(annotator) if annotator else said.annotator
        said = said.model_copy(update={"origin": None, "annotator": name, "unsettled": False})
    if into != "drafts" and not (said.origin or said.annotator):
        raise UserError(
            _(
                "%(name)s does not say whose work it is. Name an annotator, or choose gold.",
                name=source,
            )
        )
    return entry._replace(provenance=said)


def store(
    session: Session,
    study: Study,
    entries: Sequence[ImportedAnswer],
    people: Mapping[str, int],
    summary: JudgmentImportSummary,
) -> None:
    """Store prepared entries, and count each. `people` holds the annotators' ids, by name."""
    lock(session, study)
    design, guideline = design_of(study), version_seen(session, study)
    pages = Item.study_id == study.id, Item.page_id.in_([entry.page_id for entry in entries])
    items = {item.page_id: item for item in session.scalars(select(Item).where(*pages))}
    for entry in entries:
        page_id, draft, said, earlier = entry
        for revision in (*(earlier or ()), entry):
            revision.provenance.guideline = revision.provenance.guideline or guideline
        if said.origin and said.annotator:
            pass_over(study, said.annotator)
        is_skip = said.skipped and not said.origin
        if page_id not in items:
            summary.outside += 1
        elif not (draft or is_skip) or _has_withdrawn(session, said, people):
            summary.empty += 1
        elif _store_entry(session, design, items[page_id], entry, people):
            summary.stored += 1
        else:
            summary.unchanged += 1


def _has_withdrawn(session: Session, said: Provenance, people: Mapping[str, int]) -> bool:
    """Someone can, while their work is being imported."""
    return not said.origin and session.get(Participant, people[str(said.annotator)]) is None


def _store_entry(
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


class ImportedAnnotator(NamedTuple):
    """Someone whose work is among the entries. One who is new to the study has no id yet."""

    name: str
    simulated: bool
    id: int | None


def find_annotators(
    session: Session, study: Study, entries: Sequence[ImportedAnswer]
) -> list[ImportedAnnotator]:
    work = [entry for entry in entries if not entry.provenance.origin]
    known = participants_of(session, study)
    by_name = {person.name: person for person in known}
    by_pseudonym = {person.pseudonym: person for person in known}
    named = {str(entry.provenance.annotator): entry.provenance.simulated for entry in work}
    found = []
    # P2 before P10.
    for name in sorted(named, key=lambda name: (len(name.split(" ")[0]), name)):
        person = by_name.get(name)
        if person is None and (person := by_pseudonym.get(name)):
            _check_same_person(session, person, work)
        if person and person.role != "participant":
            raise UserError(_("“%(name)s” is an adjudicator in this study.", name=name))
        found.append(ImportedAnnotator(name, named[name], person.id if person else None))
    return found


def admit(
    session: Session, study: Study, annotators: Sequence[ImportedAnnotator]
) -> dict[str, int]:
    """Add the new ones to the study, under the file's pseudonyms where those are free.

    Returns everyone's id, by name.
    """
    people = {name: number for name, _simulated, number in annotators if number}
    new = [annotator for annotator in annotators if annotator.id is None]
    kept = free_numbers(session, study, [annotator.name for annotator in new])
    # These go first, or someone else could take one of their numbers.
    new.sort(key=lambda annotator: annotator.name not in kept)
    for simulated, group in groupby(new, key=lambda annotator: annotator.simulated):
        names = [annotator.name for annotator in group]
        invited = invite(session, study, names, simulated=simulated, numbers=kept)
        people |= {name: person.id for name, (person, _token) in zip(names, invited, strict=True)}
    return people


def _check_same_person(
    session: Session, person: Participant, entries: Sequence[ImportedAnswer]
) -> None:
    """Every study has a P1. Another study's must not overwrite the work of this one's."""
    query = select(Item.page_id, Judgment.answer).select_from(Item).join(Assignment).join(Judgment)
    own = dict(session.execute(query.where(Assignment.participant == person, IS_NEWEST)).all())
    if own and any(
        own.get(page_id) != without_hints(draft)
        for page_id, draft, said, _earlier in entries
        if said.annotator == person.pseudonym
    ):
        raise UserError(
            _(
                "%(name)s is already someone with other work in this study. Import one annotator "
                "at a time, under a name of their own.",
                name=person.pseudonym,
            )
        )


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
