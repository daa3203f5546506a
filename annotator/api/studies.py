"""A study, from Python."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy.orm import Session

from annotator.annotation.exchange.exporting import export
from annotator.annotation.exchange.jobs import start_import, summary_of
from annotator.annotation.exchange.saving import save_export, warn_of_missing_gold
from annotator.api.calls import Connection, warn, writing
from annotator.api.frames import frame_of
from annotator.api.gold import gold_lines
from annotator.api.language import speaking
from annotator.api.plain import Design, settings_from
from annotator.api.reports import Report
from annotator.audit.log import record
from annotator.core import limits
from annotator.core.errors import NotFoundError, UserError
from annotator.core.home import home_of
from annotator.core.tokens import hash_token
from annotator.jobs.foreground import complete
from annotator.reports.operations import export_report, study_report
from annotator.studies import participants, tables
from annotator.studies.erasing import start_study_deletion
from annotator.studies.kinds import lifecycle
from annotator.studies.opening import open_study
from annotator.studies.operations import close_study, settle
from annotator.studies.study_files import revise_from_settings
from assessment.language import N_, current_language
from assessment.language import gettext as _

if TYPE_CHECKING:
    from pandas import DataFrame

Invited = Sequence[tuple[tables.Participant, str]]


class Study:
    """`Blindmark.create_study` and `Blindmark.study` return one. It always shows what is stored."""

    def __init__(self, connection: Connection, study: tables.Study, invited: Invited = ()) -> None:
        self._connection = connection
        # A link that has been used can no longer be read from the home.
        self._tokens = {person.id: token for person, token in invited}
        self.id: int = study.id
        self.kind: str = study.kind

    @contextmanager
    def _stored(self, kind: str | None = None) -> Iterator[tuple[Session, tables.Study]]:
        if kind not in (None, self.kind):
            raise UserError(
                _(
                    "This is for a study of the kind “%(kind)s”, not “%(found)s”.",
                    kind=kind,
                    found=self.kind,
                )
            )
        with self._connection.call() as session:
            if study := session.get(tables.Study, self.id):
                settle(session, study)
            if study is None or study not in session:
                raise NotFoundError(_("The study %(id)s was deleted.", id=self.id))
            yield session, study

    @property
    def title(self) -> str:
        with self._stored() as (_session, study):
            return study.title

    @property
    def state(self) -> str:
        """draft, open or closed."""
        with self._stored() as (_session, study):
            return study.state

    @property
    def is_blind(self) -> bool:
        """Whether its judgments and report still withhold the methods."""
        with self._stored() as (_session, study):
            return study.is_blind

    @property
    def design(self) -> dict[str, Any]:
        """Every setting, as `create_study` takes them. It lists nobody."""
        with self._stored() as (session, study):
            design = lifecycle(study.kind).present_design(session, study)
            return {"kind": study.kind, "title": study.title, "seed": study.seed} | design

    @property
    def links(self) -> dict[str, str]:
        """Each invited person's link, by pseudonym. They work while the home is served.

        One that was used before this object first saw it is left out: see `renew_link`.
        """
        with self._stored() as (session, study):
            people = participants.participants_of(session, study)
            people = [person for person in people if person.entrance == "invitation"]
            self._links(session, participants.visible_links(session, people))
            known = ((person, self._tokens.get(person.id, "")) for person in people)
            return self._links(session, [(p, t) for p, t in known if hash_token(t) == p.link_hash])

    def people(self) -> "DataFrame":
        """Whose link is whose: each one's pseudonym, name and role, and whether they finished."""
        from annotator.api.people import People

        links = self.links
        with self._stored() as (session, study):
            rows = [
                (p.pseudonym, p.known_as, p.role, bool(p.finished_at), links.get(p.pseudonym))
                for p in participants.participants_of(session, study)
            ]
        return People(rows, columns=["pseudonym", "name", "role", "finished", "link"])

    def _links(self, session: Session, invited: Invited) -> dict[str, str]:
        self._tokens |= {person.id: token for person, token in invited}
        address = home_of(session).address
        return {person.pseudonym: f"{address}/join/{token}" for person, token in invited}

    def renew_link(self, person: str) -> str:
        """A new link for someone, by name or pseudonym. Their old one stops working."""
        with self._stored() as (session, study):
            found = participants.find_participant(session, study, person)
            renewed = [(found, participants.renew_link(session, found))]
            return self._links(session, renewed)[found.pseudonym]

    def invite(self, people: int | Sequence[str], *, adjudicators: bool = False) -> dict[str, str]:
        """Add so many unnamed people, or people of these names. Returns their links."""
        names: Sequence[str | None]
        if isinstance(people, int | np.integer):
            names = [None] * min(int(people), limits.INVITATIONS + 1)
        else:
            names = [people] if isinstance(people, str) else list(map(str, people))
        with self._stored() as (session, study):
            role = "adjudicator" if adjudicators else "participant"
            return self._links(session, participants.invite(session, study, names, role=role))

    def revise(self, design: Design) -> None:
        """Give a draft a whole new design, such as `study.design | {"items": 60}`.

        Its people and their links stay.
        """
        with self._stored() as (session, study):
            if "kind" not in map(str.lower, settings := settings_from(design)):
                raise UserError(_("Give the whole design, as in revise(study.design | changes)."))
            revise_from_settings(session, study, settings)
            session.commit()
            for warning in lifecycle(study.kind).warnings(session, study):
                warn(warning)

    def open(self) -> None:
        """Freeze the design, draw the sample and let people in. An open study stays as it is."""
        with self._stored() as (session, study):
            if (study.state, study.kind) == ("closed", "rating") and not study.unblinded_at:
                raise UserError(
                    _(
                        "“%(title)s” is closed, and its results have been on view. reopen() lets "
                        "people back in, and the report then says that it was unblinded.",
                        title=study.title,
                    )
                )
            open_study(session, study)

    def reopen(self) -> None:
        """Let people back into a closed study. A rating study is no longer blind after that."""
        with self._stored() as (session, study):
            if study.state == "draft":
                raise UserError(
                    _("“%(title)s” is a draft. Open it with open().", title=study.title)
                )
            open_study(session, study)

    def close(self) -> None:
        """Stop taking judgments. A rating study's results by method become visible."""
        with self._stored() as (session, study):
            if study.state != "closed":
                close_study(session, study)

    def delete(self) -> None:
        """Delete it with all of its judgments. This cannot be undone."""
        with self._stored() as (session, study):
            complete(session, start_study_deletion(session, study), quietly=True)

    def judgments(self) -> "DataFrame":
        """The raw export, a row for each answer. It is as blind as the study is."""
        with self._stored() as (session, study):
            [content] = export_report(session, study, ["raw.csv"])
        return frame_of(content)

    def report(self, language: str | None = None) -> Report:
        """It is as blind as the study is. By default it is in English, or as `speaking` says."""
        language = language or current_language()
        with self._stored() as (session, study), speaking(language):
            report = study_report(session, study, site=home_of(session).address)
            if language != "en":
                # The raw export is in English whoever asks.
                [raw] = export_report(session, study, ["raw.csv"])
                report = replace(report, raw=lambda: raw)
            record(session, N_("exported"), study, "report")
        return Report(report, language)

    def add_gold(self, gold: Any = None, *, labels: str | None = None) -> dict[str, Any]:
        """Give an open annotation study gold. Returns the counts that the command prints.

        `gold` is {page: {field: text}}, a DataFrame of pages by fields, or a list of the records of
        Blindmark JSONL. Or `labels` says whose labels, of those that came with the pages, are gold.
        """
        if (gold is None) == (labels is None):
            raise UserError(_("Give either gold or labels."))
        content = None if gold is None else gold_lines(gold)
        with self._stored("annotation") as (session, study):
            job = start_import(
                session, study, source=labels or "gold", content=content, into="gold"
            )
            complete(session, job, quietly=True)
            summary = summary_of(session, job)
        if summary.undecided:
            warn(
                _(
                    "Fields left undecided, as they have no value or it matches no words on the "
                    "page: %(count)s. A page on which no field is decided gets no gold.",
                    count=summary.undecided,
                )
            )
        return asdict(summary)

    def gold(self) -> "DataFrame":
        """An annotation study's gold, a row for each value of each field. It may have none."""
        out = io.BytesIO()
        with self._stored("annotation") as (session, study):
            export(session, study, out, form="csv", whose="gold", may_be_empty=True)
            warn_of_missing_gold(session, study, warn)
        return frame_of(out.getvalue(), "value", "value_norm")

    def export(
        self, path: str | os.PathLike[str], *, format: str | None = None, of: str = "gold"
    ) -> int:
        """Write an annotation study's "gold", "all" work or one annotator's, and count the pages.

        The formats are those of `blindmark annotation export`. By default the name's end decides.
        """
        with self._stored("annotation") as (session, study), writing():
            file = Path(path).expanduser()
            return save_export(session, study, file, form=format, whose=of, warn=warn)

    def __repr__(self) -> str:
        try:
            with self._stored() as (_session, study):
                return f"<Study {self.id} “{study.title}”: {study.kind}, {study.state}>"
        except NotFoundError:
            return f"<Study {self.id}: deleted>"
