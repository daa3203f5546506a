"""Classify one image, and make and score its candidates' maps; for a run's page, store them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn

from annotator.classification.candidates import candidates_of
from annotator.classification.class_folders import class_finder, folder_of
from annotator.classification.curves import CURVES
from annotator.classification.packing import ClassMaps, Measured
from annotator.classification.settings import Explaining, RunSettings, source_of
from annotator.core.home import Home
from annotator.formats.images import read_image
from annotator.pages.tables import Page
from annotator.runs.kinds import PageResult
from annotator.runs.own_models import reopen
from annotator.runs.stored import Candidate
from annotator.runs.tables import Run
from xai_core.classification.catalogue import Key
from xai_core.classification.faithfulness import curves_on
from xai_core.classification.loading import PROBE, load_classifier
from xai_core.classification.network import output_for
from xai_core.classification.sweep import ClassSweep, explain


class ClassMap(NamedTuple):
    """`values` cover the model's input."""

    method: str
    candidate: int
    values: Tensor
    measured: Measured | None


class Explained(NamedTuple):
    candidates: list[Candidate]
    maps: list[ClassMap]
    seconds: dict[str, float]


@dataclass(frozen=True)
class Classifier:
    model: nn.Module
    names: Sequence[str]
    asked: Explaining
    multi_label: bool | None

    def explain(
        self, image: Tensor, truth: int | None, report: Callable[[float], None] = lambda _: None
    ) -> Explained:
        asked = self.asked
        sweep = explain(
            self.model,
            image,
            methods=asked.methods,
            top=asked.top,
            truth=truth,
            layer=asked.layer,
            seed=asked.seed,
            settings=asked,
            multi_label=self.multi_label,
        )
        raw: dict[Key, Tensor] = {}
        for key, values in sweep:
            raw[key] = values
            if key[1] == sweep.classes[-1]:
                report(len(raw) / len(sweep.classes) / (len(asked.methods) + asked.curves))
        measured = self._measured(sweep, raw) if asked.curves else {}
        maps = []
        for (method, index), values in raw.items():
            # RISE gives each pixel a mean probability, so only the differences tell anything.
            shown = values - values.min() if method.startswith("rise") else values
            candidate = sweep.classes.index(index)
            maps.append(ClassMap(method, candidate, shown, measured.get((method, index))))
        probabilities = sweep.probabilities.tolist()
        ranked = [(self.names[index], probabilities[index]) for index in sweep.classes]
        candidates = candidates_of(ranked, None if truth is None else self.names[truth])
        return Explained(candidates, maps, sweep.stopwatch.seconds)

    def _measured(self, sweep: ClassSweep, raw: dict[Key, Tensor]) -> dict[Key, Measured]:
        """The areas and the curves of the prediction's maps."""
        answer = {key: values for key, values in raw.items() if key[1] == sweep.classes[0]}
        with sweep.stopwatch.timing("curves"):
            found = curves_on(sweep.network, answer, steps=self.asked.curve_steps)
        return {
            key: Measured(pair.areas(), vars(pair)) if pair else Measured(dict.fromkeys(CURVES), {})
            for key, pair in found.items()
        }


class ClassExplainer:
    def __init__(self, home: Home, run: Run) -> None:
        assert run.model is not None
        self.files, self.asked = home.files, run.settings.read(RunSettings)
        loaded, source = reopen(home.files, run.model, load_classifier), source_of(run.model)
        numbers = [str(index) for index in range(loaded.class_count)]
        names = source.classes or self.asked.names or numbers
        output = output_for(loaded.module, loaded.preprocessing.apply(PROBE), source.multi_label)
        # Only a published model is added without saying, and its library gives it a softmax.
        self.classifier = Classifier(loaded.module, names, self.asked, bool(output.multi_label))
        self.preprocessing, self.find_class = loaded.preprocessing, class_finder(names)

    def __call__(self, page: Page, report: Callable[[float], None]) -> PageResult:
        picture = read_image(self.files.path(page.image))
        truth = self.find_class(folder_of(page)) if self.asked.truth else None
        explained = self.classifier.explain(self.preprocessing.apply(picture), truth, report)
        maps = ClassMaps(explained.candidates)
        for method, candidate, values, measured in explained.maps:
            placed = self.preprocessing.place(values, picture.size)
            maps.add(placed, method=method, candidate=candidate)
            maps.measure(measured, method=method)
        seen = self.preprocessing.seen(picture.size)
        return maps.store(self.files, seconds=explained.seconds, seen=seen)
