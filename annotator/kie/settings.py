"""The choices for a training and for a run, as commands and forms give them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from annotator.jobs.params import JobParams
from annotator.runs.stored import Seed, Settings
from xai_core.kie.options import METHODS, Boxes, Protocol, Recipe, available_levels

DEFAULT_BASE = "microsoft/layoutlm-base-uncased"


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class TaggerTraining(Settings):
    """One model is trained for each seed. `held_out` is the share of gold kept for evaluation."""

    base: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = DEFAULT_BASE
    labels: Literal["gold", "rules"] = "gold"
    boxes: Boxes | None = None
    held_out: float = Field(default=0.2, gt=0, lt=1)
    seeds: Annotated[
        list[Seed],
        BeforeValidator(_listed),
        AfterValidator(lambda seeds: list(dict.fromkeys(seeds))),
        Field(min_length=1, max_length=20),
    ] = Field(default=[1])
    epochs: int = Field(default=Recipe.epochs, ge=1, le=10_000)
    batch_size: int = Field(default=Recipe.batch_size, ge=1, le=4096)
    learning_rate: float = Field(default=Recipe.learning_rate, gt=0, lt=1)

    def recipe(self, seed: int) -> Recipe:
        return Recipe(
            epochs=self.epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            seed=seed,
        )


class FieldExplaining(Settings):
    """The library's `Protocol`, which checks the values. A model's run stores this."""

    methods: Annotated[list[str], BeforeValidator(_listed)] = Field(default=list(METHODS))
    levels: Annotated[list[str], BeforeValidator(_listed)] = Field(default=list(available_levels()))
    steps: int = Protocol.steps
    strategy: str = Protocol.strategy
    protect: bool = Protocol.protect
    budgets: Annotated[list[float], BeforeValidator(_listed)] = Field(default=[])
    dilation: float = Protocol.dilation
    rivals: bool = Protocol.rivals
    seed: Seed = Field(default=Protocol.seed, exclude=True)

    def protocol(self, seed: int = 0) -> Protocol:
        return Protocol(**self.model_dump(), seed=seed)


class TaggerTrainingJob(JobParams):
    name: str
    training: TaggerTraining
    #: Both are pages' ids.
    trained: list[int]
    held_out: list[int]


class AddingJob(JobParams):
    name: str
    sources: list[str]
    boxes: Boxes | None = None
