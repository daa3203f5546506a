"""A study's design, for another study: as a draft here, or as a study file."""

from typing import Any

import tomlkit
from sqlalchemy.orm import Session

from annotator.studies.kinds import lifecycle
from annotator.studies.operations import create_study, free_title
from annotator.studies.tables import Study


def copy_study(session: Session, study: Study, title: str | None = None) -> Study:
    """A draft with the same design, seed and owners, and none of the people or judgments."""
    return create_study(
        session,
        kind=study.kind,
        title=title or free_title(session, study.title),
        design=lifecycle(study.kind).present_design(session, study),
        seed=study.seed,
        owners=study.owners,
    )


def study_file(session: Session, study: Study) -> str:
    """It lists nobody, so it can be published with a paper."""
    design = lifecycle(study.kind).present_design(session, study)
    settings = {"kind": study.kind, "title": study.title, "seed": study.seed} | design
    return tomlkit.dumps(_without_none(settings))


def _without_none(value: Any) -> Any:
    """TOML has no null. Every key that can be None has that as its default."""
    if isinstance(value, dict):
        return {key: _without_none(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_without_none(each) for each in value]
    return value
