"""A rating study's design, with the runs that it draws on."""

from typing import Annotated, Literal

from pydantic import Field

from annotator.studies.tables import Study
from annotator.translations import preset_translator
from assessment.design import plans
from assessment.design.plans import Names
from assessment.design.presets import preset_texts

translate_preset = preset_translator(preset_texts())


class Design(plans.Design):
    runs: Annotated[Names, Field(min_length=1, max_length=100)]
    palette: Literal["blue_red", "red_yellow_green"] = "blue_red"


def design_of(study: Study) -> Design:
    return Design.model_validate(study.design)
