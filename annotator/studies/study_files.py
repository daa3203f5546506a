"""Makes a study from a TOML file."""

import tomllib
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy.orm import Session

from annotator import limits
from annotator.accounts.tables import Organiser
from annotator.errors import USER_ERRORS, UserError
from annotator.studies.operations import create_study
from annotator.studies.participants import invite
from annotator.studies.tables import Participant, Study
from annotator.validation import validate
from assessment.language import gettext as _
from assessment.text import decode


def _count_or_names(value: object) -> object:
    if isinstance(value, int):
        return [None] * min(value, limits.INVITATIONS + 1)
    return [value] if isinstance(value, str) else value


People = Annotated[list[str | None], BeforeValidator(_count_or_names)]


class StudyFile(BaseModel):
    """The keys that every study has. The rest are its kind's design."""

    model_config = ConfigDict(extra="allow")

    kind: Annotated[Literal["annotation", "rating"], BeforeValidator(lambda v: str(v).lower())]
    title: str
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
    if len(content) > limits.STUDY_FILE_BYTES:
        raise UserError(_("%(name)s: a study file may hold 1 MB at most.", name=name))
    text = decode(content, name=name, encoding=encoding)
    try:
        file = validate(StudyFile, tomllib.loads(text))
        study = create_study(
            session,
            kind=file.kind,
            title=file.title,
            seed=file.seed,
            design=file.model_extra or {},
            owners=owners,
        )
        invited = invite(session, study, file.participants)
        if file.adjudicators:
            invited += invite(session, study, file.adjudicators, role="adjudicator")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(
            _("%(name)s is not valid TOML: %(cause)s.", name=name, cause=error)
        ) from None
    except USER_ERRORS as error:
        raise UserError(f"{name}: {error}") from None
    return study, invited
