"""Storing annotations from elsewhere as gold, as drafts or as a named annotator's work."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.annotation.design import design_of
from annotator.annotation.exchange.entries import ImportedAnswer
from annotator.annotation.exchange.merging import store_entry
from annotator.annotation.guidelines import version_seen
from annotator.annotation.tables import Item
from annotator.core.database import lock
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.pages.tables import Page
from annotator.studies.participants import pass_over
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
        elif store_entry(session, design, items[page_id], entry, people):
            summary.stored += 1
        else:
            summary.unchanged += 1


def _has_withdrawn(session: Session, said: Provenance, people: Mapping[str, int]) -> bool:
    """Someone can, while their work is being imported."""
    return not said.origin and session.get(Participant, people[str(said.annotator)]) is None
