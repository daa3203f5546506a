"""A home, from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.api import serving
from annotator.api.calls import Connection, warn
from annotator.api.columns import EDGES, by_titles
from annotator.api.pages import existing_paths, page_cases
from annotator.api.plain import Design, settings_from
from annotator.api.runs import Run
from annotator.api.studies import Invited, Study
from annotator.classification import from_memory
from annotator.classification.batches import items_of, naming
from annotator.classification.bringing import bring_pages, bring_run
from annotator.classification.from_memory import Arguments, Inputs
from annotator.classification.labels import read_classes
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.core.terminal import usual_home
from annotator.pages.importing import import_paths
from annotator.pages.operations import find_collection, pages_of
from annotator.runs.operations import all_runs, find_run
from annotator.studies import tables
from annotator.studies.kinds import lifecycle
from annotator.studies.opening import open_study
from annotator.studies.operations import find_study, settle
from annotator.studies.owners import owners_named
from annotator.studies.study_files import create_from_settings, made_from_settings
from xai_core.classification.catalogue import USUAL_METHODS

if TYPE_CHECKING:
    from pandas import DataFrame

#: Something with an item for each input: a list, an array, a tensor or a pandas Series.
Each: TypeAlias = Any
#: A batch for each method, under its name or under (method, layer).
ByMethod: TypeAlias = Mapping[Any, Each]


class Blindmark:
    """The home in this folder, which is made if need be. By default it is the commands' home.

    Other processes, such as a server, may use the home meanwhile. `with` is optional.
    """

    def __init__(
        self, home: str | os.PathLike[str] | None = None, *, database_url: str | None = None
    ) -> None:
        url = os.environ.get("BLINDMARK_DATABASE_URL") if database_url is None else database_url
        self._connection = Connection(Path(home) if home else usual_home(), url)
        self._server: serving.Server | None = None
        self.home: Path = self._connection.home.root

    def import_files(
        self,
        collection: str,
        *paths: str | os.PathLike[str],
        encoding: str | None = None,
        languages: str | None = None,
        ocr: bool = True,
    ) -> list[str]:
        """As `blindmark import`: scans and PDFs with their word files, in folders or zips too.

        Returns the names of all the collection's pages. A file that is not taken gets a warning.
        """
        found = existing_paths(paths)
        with self._connection.call() as session:
            name = _name(collection, "collection")
            summary = import_paths(
                session, found, name, encoding=encoding, languages=languages, use_ocr=ocr
            )
            skips = [f"Not taken: {skip.reason}" for skip in summary.skips]
            if not (summary.added or summary.present or summary.updated):
                raise UserError(" ".join(["There is no page to import.", *skips[:3]]))
            for note in [*skips, *summary.notes, *(skip.reason for skip in summary.unused)]:
                warn(note)
            return [page.name for page in pages_of(session, find_collection(session, name))]

    def add_pages(
        self, collection: str, images: Each, *, names: Each = None, words: Each = None
    ) -> list[str]:
        """Add images to a collection, and return the pages' names. A repeat changes nothing.

        `words` holds for each page a list of (text, [left, top, right, bottom]), in pixels, or
        a DataFrame with those five columns.
        """
        with self._connection.call() as session:
            cases = page_cases(images, names, words)
            return bring_pages(session, cases, collection=_name(collection, "collection"))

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
            raise UserError("Give one of maps, pictures and scores.")
        [(argument, explanations)] = chosen.items()
        if (tokens is None) == (argument == "scores") or not (tokens is None or images is None):
            raise UserError("tokens go with scores, and images with maps or pictures.")
        if boxes is not None and argument != "maps":
            raise UserError("boxes go with maps.")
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
        name = _name(name, "name")
        collection = None if collection is None else _name(collection, "collection")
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
        settings: `top`, `layer`, `seed`, and the methods' own, such as `integration_steps`.

        The other arguments are as in `add_explanations`.
        """
        from annotator.api.explaining import explained_cases, read_settings

        name = _name(name, "name")
        collection = None if collection is None else _name(collection, "collection")
        with self._connection.call() as session:
            inputs = items_of(inputs, "inputs")
            cases = explained_cases(
                model,
                inputs,
                from_memory.image_inputs(inputs if images is None else images, names),
                read_settings(methods, settings),
                classes=classes,
                truths=truths,
                boxes=by_titles(boxes, EDGES, "boxes"),
                stretch=stretch,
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
            raise UserError("Give either collection or gold.")
        with self._connection.call() as session:
            table = read_score_table(scores.to_csv(index=False).encode(), name="scores")
            pages = (
                find_study(session, gold, "annotation")
                if gold
                else find_collection(session, str(collection))
            )
            return Run(self._connection, import_scores(session, table, pages, name=name))

    def create_study(
        self, design: Design, *, open: bool = False, owners: Sequence[str] = ()
    ) -> Study:
        """Make a study from a study file's settings, or its path. `open` also opens a draft.

        The same settings again return the same study, with its links and judgments. `owners` are
        needed if there are several organisers.
        """
        settings = settings_from(design)
        with self._connection.call() as session:
            invited: Invited = ()
            if (study := made_from_settings(session, settings)) is None:
                named = [owners] if isinstance(owners, str) else owners
                chosen = owners_named(session, named, option="owners=[…]")
                study, invited = create_from_settings(session, settings, owners=chosen)
                session.commit()
                for warning in lifecycle(study.kind).warnings(session, study):
                    warn(warning)
            settle(session, study)
            if open and study.state == "draft":
                open_study(session, study)
            return Study(self._connection, study, invited)

    def study(self, title: str | int) -> Study:
        """The study with this title or number."""
        with self._connection.call() as session:
            by_number = session.get(tables.Study, title) if isinstance(title, int) else None
            return Study(self._connection, by_number or find_study(session, str(title)))

    def studies(self) -> list[Study]:
        with self._connection.call() as session:
            found = session.scalars(select(tables.Study).order_by(tables.Study.id))
            return [Study(self._connection, study) for study in found]

    def run(self, name: str | int) -> Run:
        """The run with this name or number."""
        with self._connection.call() as session:
            return Run(self._connection, find_run(session, name))

    def runs(self) -> list[Run]:
        with self._connection.call() as session:
            return [Run(self._connection, run) for run, _pages in reversed(all_runs(session))]

    def serve(self, port: int | None = None, *, host: str = "127.0.0.1") -> serving.Server:
        """Serve the home in the background, until `close` or the end of this process.

        The port is by default the one that the links name, at first 8000. The host 0.0.0.0 admits
        your network. A second call returns the server that is running.
        """
        self._server = serving.serve(self._connection, host, port)
        return self._server

    def close(self) -> None:
        """Stop serving, and let go of the database."""
        if self._server:
            self._server.stop()
        self._connection.home.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Blindmark({str(self.home)!r})"


def _name(given: object, argument: str) -> str:
    with naming(argument):
        return clean_name(given if isinstance(given, str) else "")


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
    raise UserError("images: give them, or else a collection and the names of its pages.")
