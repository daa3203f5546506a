"""Storing annotations from elsewhere as gold, as drafts or as a named annotator's work."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.annotation.answers import Answer, stored
from annotator.annotation.claims import assignment_of
from annotator.annotation.design import Design, design_of
from annotator.annotation.drafts import store_predictions
from annotator.annotation.exchange.entries import Entry
from annotator.annotation.exchange.lines import Provenance
from annotator.annotation.gold import IS_NEWEST, newest_gold, settle, standing
from annotator.annotation.guidelines import require_sample, version_seen
from annotator.annotation.judgments import append, newest_judgment
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.audit.log import record
from annotator.database import lock, now
from annotator.errors import UserError
from annotator.names import clean_name
from annotator.pages.tables import Page
from annotator.studies.participants import invite, participants_of
from annotator.studies.tables import Participant, Study
from assessment.language import N_
from assessment.language import gettext as _

_BATCH = 100
# SQLite has no queue of writers: those who wait look again every 100 ms at the most.
_PAUSE_SECONDS = 0.11


@dataclass
class Summary:
    stored: int = 0
    unchanged: int = 0
    outside: int = 0
    undecided: int = 0

    def __str__(self) -> str:
        return _(
            "Pages stored: %(stored)d. Already there: %(unchanged)d. Outside the study's sample: "
            "%(outside)d. Fields left undecided: %(undecided)d.",
            **vars(self),
        )


def take_entries(
    session: Session,
    study: Study,
    entries: Sequence[Entry],
    *,
    source: str,
    into: str = "stated",
    annotator: str | None = None,
    report: Callable[[float], None] = lambda _fraction: None,
) -> Summary:
    """Store entries as "gold", "drafts", an "annotator"'s work, or what each says that it is.

    Whatever can be refused is refused first. A long import then commits as it goes, so that it
    holds up nobody's save; run again after an interruption, it adds only what is missing.
    """
    entries = [_recast(entry, into, annotator, source) for entry in entries]
    places = Counter(
        (page_id, None if into == "drafts" or said.origin else said.annotator)
        for page_id, _draft, said in entries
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
    design = design_of(study)
    undecided = sum(len(design.fields) - len(e.draft) for e in entries if not e.provenance.skipped)
    if into == "drafts":
        drafts = {entry.page_id: entry.draft for entry in entries}
        return Summary(
            store_predictions(session, study, drafts, source=source), undecided=undecided
        )
    require_sample(study)
    changed: Counter[bool | None] = Counter()
    try:
        for outcome in _store(session, study, entries):
            changed[outcome] += 1
            report(changed.total() / len(entries))
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    record(session, N_("annotations imported"), study, source)
    return Summary(changed[True], changed[False], changed[None], undecided)


def _recast(entry: Entry, into: str, annotator: str | None, source: str) -> Entry:
    said = entry.provenance
    if into == "gold":
        said = said.model_copy(update={"origin": said.origin or "import"})
    elif into == "annotator":
        name = clean_name(annotator) if annotator else said.annotator
        said = said.model_copy(update={"origin": None, "annotator": name})
    if into != "drafts" and not (said.origin or said.annotator):
        raise UserError(
            _(
                "%(name)s does not say whose work it is. Name an annotator, or choose gold.",
                name=source,
            )
        )
    return entry._replace(provenance=said)


def _store(session: Session, study: Study, entries: Sequence[Entry]) -> Iterator[bool | None]:
    """For each entry, whether it changed anything, or None if the study does not have its page."""
    design, guideline = design_of(study), version_seen(session, study)
    people = _people(session, study, [entry for entry in entries if not entry.provenance.origin])
    # Work before gold, which rests on it.
    ordered = sorted(entries, key=lambda entry: bool(entry.provenance.origin))
    for start in range(0, len(ordered), _BATCH):
        if start:
            session.commit()
            time.sleep(_PAUSE_SECONDS)
        lock(session, study)
        batch = ordered[start : start + _BATCH]
        query = select(Item).filter_by(study_id=study.id).execution_options(populate_existing=True)
        found = session.scalars(query.where(Item.page_id.in_([entry.page_id for entry in batch])))
        items = {item.page_id: item for item in found}
        for page_id, draft, said in batch:
            said.created_at, said.guideline = said.created_at or now(), said.guideline or guideline
            if page_id not in items:
                yield None
            elif not (draft or said.skipped):
                yield False
            elif said.origin:
                yield _store_gold(session, design, items[page_id], dict(draft), said)
            else:
                assignment = assignment_of(session, items[page_id], people[said.annotator])
                yield _store_work(session, design, assignment, dict(draft), said)


def _people(
    session: Session, study: Study, entries: Sequence[Entry]
) -> dict[str | None, Participant]:
    """Each named annotator, added to the study if new."""
    known = participants_of(session, study)
    by_name = {person.name: person for person in known}
    by_pseudonym = {person.pseudonym: person for person in known}
    named = {str(entry.provenance.annotator): entry.provenance.simulated for entry in entries}
    people: dict[str | None, Participant] = {}
    # P2 before P10, so that a study read into an empty one keeps its pseudonyms.
    for name in sorted(named, key=lambda name: (len(name.split(" ")[0]), name)):
        person = by_name.get(name)
        if person is None and (person := by_pseudonym.get(name)):
            _check_same_person(session, person, entries)
        person = person or invite(session, study, [name], simulated=named[name])[0][0]
        if person.role != "participant":
            raise UserError(_("“%(name)s” is an adjudicator in this study.", name=name))
        people[name] = person
    return people


def _check_same_person(session: Session, person: Participant, entries: Sequence[Entry]) -> None:
    """Every study has a P1. Another study's must not overwrite the work of this one's."""
    query = select(Item.page_id, Judgment.answer).select_from(Item).join(Assignment).join(Judgment)
    own = dict(session.execute(query.where(Assignment.participant == person, IS_NEWEST)).all())
    if own and any(
        own.get(page_id) != stored(dict(draft))
        for page_id, draft, said in entries
        if said.annotator == person.pseudonym
    ):
        raise UserError(
            _(
                "%(name)s is already someone with other work in this study. Import one annotator "
                "at a time, under a name of their own.",
                name=person.pseudonym,
            )
        )


def _store_work(
    session: Session, design: Design, assignment: Assignment, answer: Answer, said: Provenance
) -> bool:
    before = newest_judgment(session, assignment)
    if before and (before.answer, before.skipped) == (stored(answer), said.skipped):
        return False
    columns = said.model_dump(exclude={"annotator", "simulated", "origin"})
    append(session, design, assignment, answer, **columns)
    return True


def _store_gold(
    session: Session, design: Design, item: Item, answer: Answer, said: Provenance
) -> bool:
    before = standing(session, design, item)
    gold = newest_gold(session, item) if item.state == "gold" else None
    there = gold and stored(answer).items() <= gold.answer.items()
    if gold and there and (before.ruling or gold.created_at == said.created_at):
        return False
    session.add(
        Gold(
            item_id=item.id,
            answer=stored(answer),
            ruled=list(answer),
            last_judgment=before.last_judgment,
            author=said.annotator,
            **said.model_dump(
                include={"origin", "simulated", "guideline", "created_at", "seconds", "note"}
            ),
        )
    )
    if len(answer) == len(design.fields):
        item.wanted = 0
    settle(session, design, item)
    return True
