"""The ways to make a run from what is in memory."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from sqlalchemy.orm import Session

from annotator.api.calls import Connection
from annotator.api.columns import EDGES, by_titles, require_one_order
from annotator.api.plain import Each, name_from
from annotator.api.runs import Run
from annotator.classification import from_memory
from annotator.classification.bringing import bring_run
from annotator.classification.from_memory import Arguments, Inputs
from annotator.classification.labels import read_classes
from annotator.core.errors import UserError
from annotator.pages.operations import find_collection, pages_of
from annotator.studies.operations import find_study
from assessment.language import gettext as _
from xai_core.classification.catalogue import USUAL_METHODS

if TYPE_CHECKING:
    from pandas import DataFrame

#: A batch for each method, under its name or under (method, layer).
ByMethod: TypeAlias = Mapping[Any, Each]


class RunMaker:
    """The part of `Blindmark` that makes runs."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add_explanations(
        self,
        name: str,
        *,
        predictions: Each,
        images: Each = None,
        maps: ByMethod | None = None,
        pictures: ByMethod | None = None,
        tokens: Each = None,
        scores: ByMethod | None = None,
        truths: Each = None,
        confidences: Each = None,
        classes: Sequence[str] | Mapping[int, str] | None = None,
        rivals: Sequence[Mapping[str, Any]] = (),
        boxes: Each = None,
        names: Each = None,
        collection: str | None = None,
        stretch: bool = False,
        replace: bool = False,
    ) -> Run:
        """Store a classifier's explanations as a run: all of them or, on any error, none.

        Give `images` with `maps` or finished `pictures`, or else `tokens` with `scores`.

        predictions, truths: names, or numbers into `classes`. A truth may be None.
        images: paths, PIL images or an (N, H, W, 3) array. Without them, `names` are pages of
            `collection`.
        maps: (N, H, W) or (N, C, H, W), NumPy or torch, at any resolution; or what SHAP returns.
        confidences: the predictions' probabilities, or (N, classes) with those of all classes.
        rivals: for each rank, {"labels": …, "maps": …, "confidences": …}. Labels are enough.
        boxes: where the evidence should lie: [left, top, right, bottom], several, or None.
        stretch: the model saw each whole image resized, so maps may have another shape.
        replace: take the place of a different run of this name, unless a study uses it.
        """
        offered = {"maps": maps, "pictures": pictures, "scores": scores}
        chosen = {key: value for key, value in offered.items() if value is not None}
        if len(chosen) != 1:
            raise UserError(_("Give one of maps, pictures and scores."))
        [(argument, explanations)] = chosen.items()
        if (tokens is None) == (argument == "scores") or not (tokens is None or images is None):
            raise UserError(_("tokens go with scores, and images with maps or pictures."))
        if boxes is not None and argument != "maps":
            raise UserError(_("boxes go with maps."))
        require_one_order(
            images=images,
            tokens=tokens,
            names=names,
            predictions=predictions,
            truths=truths,
            confidences=confidences,
            boxes=boxes,
            **_parts(explanations, argument),
            **_parts(rivals, "rivals"),
        )
        if hasattr(confidences, "columns"):
            titles = [] if classes is None else read_classes(classes, "classes")
            confidences = by_titles(confidences, titles, "confidences")
        given = Arguments(
            argument,
            explanations,
            predictions,
            truths,
            confidences,
            classes,
            rivals,
            by_titles(boxes, EDGES, "boxes"),
            stretch,
        )
        name = name_from(name, "name")
        collection = None if collection is None else name_from(collection, "collection")
        with self._connection.call() as session:
            inputs = _inputs(session, given, images, tokens, names, collection)
            cases = from_memory.cases_from(inputs, given)
            run = bring_run(session, cases, name=name, collection=collection, replace=replace)
            return Run(self._connection, run)

    def explain(
        self,
        name: str,
        model: Any,
        inputs: Each,
        *,
        images: Each = None,
        multi_label: bool | None = None,
        methods: Sequence[str] = USUAL_METHODS,
        truths: Each = None,
        classes: Sequence[str] | Mapping[int, str] | None = None,
        boxes: Each = None,
        names: Each = None,
        collection: str | None = None,
        stretch: bool = False,
        replace: bool = False,
        **settings: Any,
    ) -> Run:
        """Explain a PyTorch classifier's top classes and the true one, and store that as a run.

        inputs: an (N, C, H, W) tensor, as the model takes it.
        images: what people see, if that is not `inputs`, as when those are normalised.
        multi_label: whether bare logits take a sigmoid each, or else a softmax.
        settings: the command's, such as `top`, `layer`, `seed`, `curves` and `integration_steps`.

        The other arguments are as in `add_explanations`.
        """
        from annotator.api import explaining

        name = name_from(name, "name")
        collection = None if collection is None else name_from(collection, "collection")
        with self._connection.call() as session:
            explaining.require_module(model)
            require_one_order(inputs=inputs, images=images, names=names, truths=truths, boxes=boxes)
            inputs = explaining.read_inputs(inputs)
            shown = inputs if images is None else images
            cases = explaining.explained_cases(
                model,
                inputs,
                from_memory.image_inputs(shown, names),
                explaining.read_settings(methods, settings),
                classes=classes,
                truths=truths,
                boxes=by_titles(boxes, EDGES, "boxes"),
                stretch=stretch,
                multi_label=multi_label,
            )
            run = bring_run(session, cases, name=name, collection=collection, replace=replace)
            return Run(self._connection, run)

    def add_word_scores(
        self,
        name: str,
        scores: "DataFrame",
        *,
        collection: str | None = None,
        gold: str | None = None,
    ) -> Run:
        """Store a field extractor's word scores, in the columns of `blindmark run words`.

        They are of a `collection`, or of the pages of the annotation study titled `gold`.
        """
        from annotator.kie.importing import import_scores
        from annotator.kie.score_files import read_score_table

        if (collection is None) == (gold is None):
            raise UserError(_("Give either collection or gold."))
        with self._connection.call() as session:
            table = read_score_table(scores.to_csv(index=False).encode(), name="scores")
            pages = (
                find_study(session, gold, "annotation")
                if gold
                else find_collection(session, str(collection))
            )
            return Run(self._connection, import_scores(session, table, pages, name=name))


def _parts(given: Any, name: str) -> dict[str, Any]:
    """The batches in a dictionary of them, or in a list of such dictionaries, by their places."""
    if isinstance(given, Mapping):
        keyed = list(given.items())
    elif isinstance(given, list | tuple) and given and isinstance(given[0], Mapping):
        keyed = list(enumerate(given))
    else:
        return {name: given}
    return {
        at: part for key, each in keyed for at, part in _parts(each, f"{name}[{key!r}]").items()
    }


def _inputs(
    session: Session, given: Arguments, images: Any, tokens: Any, names: Any, collection: str | None
) -> Inputs:
    if tokens is not None:
        return from_memory.text_inputs(tokens, names)
    if images is not None:
        return from_memory.image_inputs(images, names)
    if collection and names is not None:
        pages = pages_of(session, find_collection(session, collection))
        return from_memory.stored_inputs(pages, names)
    if given.argument == "pictures":
        return from_memory.no_inputs(given.predictions, names)
    raise UserError(_("images: give them, or else a collection and the names of its pages."))
