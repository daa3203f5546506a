"""Makes or revises a study from a TOML file, or from the same settings in Python."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.core import limits
from annotator.core.errors import USER_ERRORS, ConflictError, UserError
from annotator.core.names import clean_name, spelled
from annotator.core.validation import validate
from annotator.studies.kinds import KINDS, lifecycle
from annotator.studies.operations import create_study, revise_study
from annotator.studies.participants import invite, participants_of
from annotator.studies.settings_text import read_toml, typed
from annotator.studies.tables import Participant, Study
from assessment.files.text import decode
from assessment.language import gettext as _


def _count_or_names(value: object) -> object:
    """A number on its own, also in quotation marks, is that many unnamed people."""
    match value:
        case [str(count)] if count.isdecimal() and len(count) < 20:
            return [None] * min(int(count), limits.INVITATIONS + 1)
        case [str(count)] if count.startswith("-"):
            raise ValueError(_("this should be greater than or equal to %(ge)s", ge=0))
    return value


People = Annotated[list[str | None], BeforeValidator(_count_or_names)]


class StudyFile(BaseModel):
    """The keys that every study has. The rest are its kind's design."""

    model_config = ConfigDict(extra="allow")

    kind: str = Field(json_schema_extra={"enum": list(KINDS)})
    title: str = Field(min_length=1)
    seed: int | None = None
    participants: People = Field(default_factory=list)
    adjudicators: People = Field(default_factory=list)


def create_from_file(
    session: Session,
    content: bytes,
    name: str,
    *,
    owners: Sequence[Organiser],
    encoding: str | None = None,
) -> tuple[Study, list[tuple[Participant, str]]]:
    """Make the draft that a study file describes, and invite the people that it lists."""
    with _reading(content, name, encoding) as settings:
        return create_from_settings(session, settings, owners=owners)


def revise_from_file(
    session: Session, study: Study, content: bytes, name: str, *, encoding: str | None = None
) -> None:
    with _reading(content, name, encoding) as settings:
        revise_from_settings(session, study, settings)


def create_from_settings(
    session: Session, settings: dict[str, Any], *, owners: Sequence[Organiser]
) -> tuple[Study, list[tuple[Participant, str]]]:
    design = _design(session, file := _checked(settings))
    study = create_study(
        session, kind=file.kind, title=file.title, seed=file.seed, design=design, owners=owners
    )
    invited = invite(session, study, file.participants)
    if file.adjudicators:
        invited += invite(session, study, file.adjudicators, role="adjudicator")
    return study, invited


def revise_from_settings(session: Session, study: Study, settings: dict[str, Any]) -> None:
    """Give a draft their title, seed and design. Its people and their links stay."""
    if (file := _checked(settings)).kind != study.kind:
        raise UserError(
            _("kind: “%(title)s” is of the kind “%(kind)s”.", title=study.title, kind=study.kind)
        )
    revise_study(session, study, title=file.title, design=_design(session, file), seed=file.seed)


def made_from_settings(session: Session, settings: dict[str, Any]) -> Study | None:
    """The study that these settings made before. Another of their title is refused."""
    file = _checked(settings)
    study = session.scalar(select(Study).filter_by(title=clean_name(file.title)))
    if study and (keys := _differences(session, study, file)):
        raise ConflictError(
            _(
                "There is already a study called “%(title)s”, which differs in: %(settings)s. "
                "Choose another title, or revise or delete that study.",
                title=study.title,
                settings=", ".join(keys),
            )
        )
    return study


def _differences(session: Session, study: Study, file: StudyFile) -> list[str]:
    if file.kind != study.kind:
        return ["kind"]
    kind = lifecycle(study.kind)
    given = validate(kind.Design, _design(session, file))
    checked, _sources = kind.check(session, given, study, study.seed)
    design = checked.model_dump(mode="json")
    keys = [key for key, value in design.items() if study.design.root.get(key) != value]
    listed = [*file.participants, *file.adjudicators]
    names = {person.name for person in participants_of(session, study)}
    if len(listed) > study.participants_admitted or {clean_name(n) for n in listed if n} - names:
        keys.append("participants")
    return keys if file.seed in (None, study.seed) else [*keys, "seed"]


@contextmanager
def _reading(content: bytes, name: str, encoding: str | None) -> Iterator[dict[str, Any]]:
    """Yield the file's settings, and put its name before any refusal."""
    if len(content) > limits.STUDY_FILE_BYTES:
        raise UserError(_("%(name)s: a study file may hold 1 MB at most.", name=name))
    settings = read_toml(decode(content, name=name, encoding=encoding), name=name)
    try:
        yield settings
    except USER_ERRORS as error:
        raise UserError(f"{name}: {error}") from None


def _checked(settings: dict[str, Any]) -> StudyFile:
    return validate(StudyFile, typed(settings, _schema(settings)))


def _schema(settings: dict[str, Any]) -> dict[str, Any]:
    """The keys that every study has, with those of the file's kind."""
    given = (str(value) for key, value in settings.items() if spelled(key, ["kind"]) == "kind")
    if (kind := spelled(next(given, ""), KINDS)) not in KINDS:
        message = _(
            'kind: this is required, and is "annotation" or "rating". Every task that judges '
            'explanations has the kind "rating", and its name, such as "pairwise", as the protocol.'
        )
        raise UserError(message)
    schema = lifecycle(kind).Design.model_json_schema()
    schema["properties"] |= StudyFile.model_json_schema()["properties"]
    return schema


def _design(session: Session, file: StudyFile) -> dict[str, Any]:
    design = dict(file.model_extra or {})
    lifecycle(file.kind).from_file(session, design, len(file.participants))
    return design
