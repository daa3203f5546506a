"""Register classifiers. Only commands and workers import this."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy.orm import Session

from annotator.classification.labels import read_classes
from annotator.classification.settings import ClassifierAdding, ClassifierSource
from annotator.core.errors import UserError
from annotator.core.files import FileStore
from annotator.core.home import home_of
from annotator.core.json_columns import Variant
from annotator.jobs.steps import Work
from annotator.runs.kinds import OwnModel
from annotator.runs.operations import register_model
from annotator.runs.own_models import absolute, given_names, keep_weights
from annotator.runs.stored import ModelLayer, StoredWeights
from annotator.runs.tables import Model
from assessment.language import gettext as _
from xai_core.classification.layers import gradcam_layer, list_layers
from xai_core.classification.loading import PROBE, load_classifier
from xai_core.classification.network import bare_logits_error, output_for
from xai_core.errors import XaiError
from xai_core.loading.sources import LoadedModel
from xai_core.models import model_hash


def add_classifier(session: Session, own: OwnModel, classes: list[str] | None = None) -> Model:
    """This runs the model's code."""
    loaded = load_classifier(own.source, weights=own.weights, preprocessing=own.preprocessing)
    if classes and len(classes) != loaded.class_count:
        raise UserError(
            _(
                "%(source)s has %(count)s classes, and the list %(listed)s.",
                source=own.source,
                count=loaded.class_count,
                listed=len(classes),
            )
        )
    # A published model's library gives it a softmax unless it says otherwise.
    is_published = not (own.weights or ":" in own.source or Path(own.source).exists())
    output = output_for(loaded.module, loaded.preprocessing.apply(PROBE), own.multi_label)
    if output.multi_label is None and not is_published:
        raise bare_logits_error("--single-label", "--multi-label")
    source, digest, file = _keep(home_of(session).files, loaded, own.source, classes)
    source.multi_label = own.multi_label
    return _register(session, own.name, source, digest, file)


def perform(work: Work) -> None:
    """The job that fetches a published classifier."""
    params = work.job.params.read(ClassifierAdding)
    source, digest, file = _keep(work.home.files, load_classifier(params.source), params.source)
    if params.multi_label:  # Otherwise the model may say so itself.
        source.multi_label = True
    with work.finish(StoredWeights(file=file)) as session:
        _register(session, params.name, source, digest, file)


def _keep(
    files: FileStore, loaded: LoadedModel, code: str, classes: list[str] | None = None
) -> tuple[ClassifierSource, str, str]:
    """What is known of the model, its hash, and its stored weights."""
    module, image = loaded.module, loaded.preprocessing.apply(PROBE)
    names = classes or given_names(loaded)
    source = ClassifierSource(
        class_count=loaded.class_count,
        classes=names and read_classes(names, "--classes" if classes else code),
        preprocessing=Variant.of(loaded.preprocessing),
        code=absolute(code),
        unused=list(loaded.unused[:20]),
    )
    for name, shape in list_layers(module, image).items():
        kind = type(module.get_submodule(name)).__name__
        source.layers.append(ModelLayer(name=name, kind=kind, shape=shape, refused={}))
    with suppress(XaiError):  # The other methods need no layer.
        source.usual_layer = gradcam_layer(module, image)
    return source, model_hash(module), keep_weights(files, loaded)


def _register(
    session: Session, name: str, source: ClassifierSource, digest: str, file: str
) -> Model:
    return register_model(
        session, name=name, kind="classification", digest=digest, source=source, file=file
    )
