"""What is stored of a classifier, and the choices for its runs."""

from pydantic import Field

from annotator.jobs.params import JobParams
from annotator.runs.stored import ImportNotes, OwnSource, Seed, Settings
from annotator.runs.tables import Model
from xai_core.classification.catalogue import USUAL_METHODS, MethodSettings


class ClassifierSource(OwnSource):
    #: Where Grad-CAM is taken, unless the model has no grid of cells.
    usual_layer: str | None = None
    #: Whether each logit takes a sigmoid, in place of a softmax. By default, as the model says.
    multi_label: bool | None = None


class ClassifierAdding(JobParams):
    name: str
    source: str
    multi_label: bool = False


class Explaining(Settings, MethodSettings):
    """`top` classes are explained, and the true one. Without a `layer`, the model's usual one."""

    methods: list[str] = Field(default=list(USUAL_METHODS), min_length=1)
    top: int = Field(default=4, ge=1, le=20)
    layer: str | None = None
    #: Whether a page's folder names its class.
    truth: bool = True
    curves: bool = True
    curve_steps: int = Field(default=20, ge=2, le=1000)
    seed: Seed = 0


class RunSettings(ImportNotes, Explaining):
    """With every default and loose spelling resolved."""

    #: The classes of a model that does not name its own.
    names: list[str] = Field(default=[])


def source_of(model: Model) -> ClassifierSource:
    return model.source.read(ClassifierSource)
