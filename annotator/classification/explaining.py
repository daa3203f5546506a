"""Classify one page of a run, and make, score and store its candidates' maps."""

from collections.abc import Callable

from torch import Tensor

from annotator.classification.candidates import candidates_of
from annotator.classification.class_folders import class_finder, folder_of
from annotator.classification.curves import CURVES
from annotator.classification.packing import ClassMaps
from annotator.classification.settings import RunSettings, source_of
from annotator.core.home import Home
from annotator.formats.images import read_image
from annotator.pages.tables import Page
from annotator.runs.kinds import PageResult
from annotator.runs.own_models import reopen
from annotator.runs.tables import Run
from xai_core.classification.catalogue import Key
from xai_core.classification.faithfulness import curves
from xai_core.classification.loading import load_classifier
from xai_core.classification.sweep import ClassSweep, explain


def as_shown(method: str, values: Tensor) -> Tensor:
    """RISE gives each pixel a mean probability, so only the differences tell anything."""
    return values - values.min() if method.startswith("rise") else values


class ClassExplainer:
    def __init__(self, home: Home, run: Run) -> None:
        assert run.model is not None
        self.files, self.asked = home.files, run.settings.read(RunSettings)
        self.loaded = reopen(home.files, run.model, load_classifier)
        numbers = [str(index) for index in range(self.loaded.class_count)]
        self.names = source_of(run.model).classes or self.asked.names or numbers
        self.find_class = class_finder(self.names)

    def __call__(self, page: Page, report: Callable[[float], None]) -> PageResult:
        picture, asked = read_image(self.files.path(page.image)), self.asked
        image = self.loaded.preprocessing.apply(picture)
        truth = self.find_class(folder_of(page)) if asked.truth else None
        sweep = explain(
            self.loaded.module,
            image,
            methods=asked.methods,
            top=asked.top,
            truth=truth,
            layer=asked.layer,
            seed=asked.seed,
            settings=asked,
        )
        raw: dict[Key, Tensor] = {}
        for key, values in sweep:
            raw[key] = values
            if key[1] == sweep.classes[-1]:
                report(len(raw) / len(sweep.classes) / (len(asked.methods) + asked.curves))
        ranked = [(self.names[index], float(sweep.probabilities[index])) for index in sweep.classes]
        maps = ClassMaps(candidates_of(ranked, None if truth is None else self.names[truth]))
        measured = self._measured(sweep, image, raw) if asked.curves else {}
        for (method, index), values in raw.items():
            scores, points = measured.get((method, index), ({}, {}))
            maps.add(
                self.loaded.preprocessing.place(as_shown(method, values), picture.size),
                method=method,
                candidate=sweep.classes.index(index),
                scores=scores,
                curves=points,
            )
        return maps.store(self.files, seconds=sweep.stopwatch.seconds)

    def _measured(
        self, sweep: ClassSweep, image: Tensor, raw: dict[Key, Tensor]
    ) -> dict[Key, tuple[dict[str, float | None], dict[str, list[float]]]]:
        """The areas and the curves of the prediction's maps."""
        answer = {key: values for key, values in raw.items() if key[1] == sweep.classes[0]}
        with sweep.stopwatch.timing("curves"):
            found = curves(self.loaded.module, image, answer, steps=self.asked.curve_steps)
        return {
            key: ({**pair.areas()}, vars(pair)) if pair else (dict.fromkeys(CURVES), {})
            for key, pair in found.items()
        }
