"""A rating study's design, with the runs that it draws on."""

import hashlib
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from pydantic_core import from_json, to_json

from annotator.studies.tables import Study
from annotator.translations import PresetTranslator, speaking
from assessment.design import plans
from assessment.design.plans import Names, preset_texts
from assessment.design.primary import Primary
from assessment.records import KeptOut, Scale
from assessment.tasks.rating import WORDINGS, Wording

REGISTRATION = "registration"

translate_preset = PresetTranslator(preset_texts())


class RatingDesign(plans.Design):
    runs: Annotated[Names, Field(min_length=1, max_length=100)]
    palette: Literal["blue_red", "red_yellow_green"] = "blue_red"


class Registration(BaseModel):
    """What opening adds to the stored design, under the key `REGISTRATION`."""

    text: str
    primary: Primary | None
    #: With the reasons in English.
    kept_out: list[KeptOut]
    #: Each method's blank maps among the main items.
    blank: dict[str, int]

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


def settings_of(study: Study) -> dict[str, Any]:
    return {key: value for key, value in study.design.root.items() if key != REGISTRATION}


def design_of(study: Study) -> RatingDesign:
    return _validated(to_json(settings_of(study)))


@lru_cache(maxsize=32)
def _validated(settings: bytes) -> RatingDesign:
    """Every save asks for its study's design."""
    return RatingDesign.model_validate(from_json(settings))


def worded_for_its_arms(design: RatingDesign) -> RatingDesign:
    """A preset speaks of explanations only if every arm gets some. An organiser's words stay."""
    task = design.protocol
    with speaking("en"):
        given = Wording(translate_preset(task.title), translate_preset(task.instructions))
    for usual, silent in WORDINGS:
        unfit, fit = (usual, silent) if design.has_unexplained_arm else (silent, usual)
        is_preset = given.instructions == unfit.instructions
        if is_preset:
            task = task.model_copy(update={"instructions": fit.instructions})
        # The presets share their silent title, so only the instructions can say whose it was.
        if given.title == unfit.title and (is_preset or design.has_unexplained_arm):
            task = task.model_copy(update={"title": fit.title})
    return design.model_copy(update={"protocol": task})


def frozen_registration(study: Study) -> Registration | None:
    """A draft has none yet, and a study that release 0.1.0 opened never had one."""
    stored = study.design.root.get(REGISTRATION)
    return Registration.model_validate(stored) if stored else None


def scales_of(design: RatingDesign) -> list[Scale]:
    """With their titles in the reader's language."""
    return [replace(each, title=translate_preset(each.title)) for each in design.protocol.scales()]
