"""Make, score and store the maps of one page of a run."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor

from annotator.core.errors import UserError
from annotator.core.home import Home
from annotator.formats.images import read_image
from annotator.pages.tables import Page
from annotator.runs.kinds import PageResult
from annotator.runs.tables import Explanation, Run
from annotator.segmentation.models import open_model
from annotator.segmentation.page_maps import PREDICTION, MadeMap, PageMaps
from annotator.segmentation.settings import settings_of
from annotator.segmentation.stored import MapsSummary, source_of
from annotator.segmentation.truth import load_labels
from xai_core.engine.baselines import LastBaseline
from xai_core.engine.settings import RiseSettings
from xai_core.maps.postprocess import Map, enlarge
from xai_core.segmentation.catalogue import Key, MisureSettings
from xai_core.segmentation.masks import Labels
from xai_core.segmentation.metrics.accuracy import confusion, segmentation_scores
from xai_core.segmentation.metrics.faithfulness import infidelity, max_sensitivity
from xai_core.segmentation.sweep import Sweep, explain

_CORRECT_IOU = 0.5


class MapExplainer:
    def __init__(self, home: Home, run: Run) -> None:
        assert run.model, "imported runs have no job"
        self.files, self.source = home.files, source_of(run.model)
        self.loaded = open_model(home.files, run.model)
        self.asked = settings_of(run)
        self.names = self.asked.names
        # Max-sensitivity must repeat the sweep with the very same options.
        self.options: dict[str, Any] = {
            "seed": self.asked.seed,
            "guided_layer": self.asked.guided_layer,
            "rise": RiseSettings(masks=self.asked.rise_masks, cell=self.asked.rise_cell),
            "misure": MisureSettings(steps=self.asked.misure_steps),
            "last_baseline": LastBaseline(),
        }

    def __call__(self, page: Page, report: Callable[[float], None]) -> PageResult:
        image = self.loaded.preprocessing.apply(read_image(self.files.path(page.image)))
        labels = load_labels(self.files, page, self.names)
        sweep = self._sweep(image)
        timing = sweep.stopwatch.timing
        maps = PageMaps(labels, self.names, self.asked)
        rows: dict[Key, Explanation] = {}
        raw: dict[Key, Tensor] = {}
        # Max-sensitivity repeats the sweep ten times.
        share = 1 / 11 if self.asked.sensitivity else 1
        for _label, class_maps in groupby(sweep, key=lambda made: made[0][2]):
            of_class = dict(class_maps)
            made = [
                MadeMap(values.numpy(), method, self.source.label_of(layer), label)
                for (method, layer, label), values in of_class.items()
            ]
            with timing("scores"):
                added = maps.add_all(made, threads=torch.get_num_threads())
            bipolar: dict[Key, Map] = {}
            for key, (row, unit) in zip(of_class, added, strict=True):
                rows[key], bipolar[key] = row, unit
            if self.asked.sensitivity:
                raw |= of_class
            if self.asked.infidelity and labels is not None:
                truth = enlarge(labels, image.shape[1:])
                with timing("infidelity"):
                    figures = infidelity(
                        self.loaded.module, image, bipolar, truth, seed=self.asked.seed
                    )
                _note(rows, "infidelity", figures)
            report(share * len(rows) / sweep.total)
        if raw:
            with timing("sensitivity"):
                figures = max_sensitivity(self.loaded.module, image, raw, **self.options)
            _note(rows, "sensitivity", figures)
        predicted = sweep.prediction.numpy().astype(np.uint8)
        maps.pack(PREDICTION, predicted)
        return maps.store(self.files, self._judge(sweep, rows, predicted, labels))

    def _sweep(self, image: Tensor) -> Sweep:
        sweep = explain(
            self.loaded.module,
            image,
            methods=self.asked.methods,
            layers=self.asked.layers,
            classes=[self.names.index(name) for name in self.asked.classes] or None,
            skip_refused=True,
            **self.options,
        )
        if sweep.targets and not sweep.total:
            raise UserError(next(iter(sweep.refused.values())))
        return sweep

    def _judge(
        self, sweep: Sweep, rows: dict[Key, Explanation], predicted: Labels, labels: Labels | None
    ) -> MapsSummary:
        """Mark each row's prediction as right or wrong, and return the page's summary."""
        summary = MapsSummary(
            skipped=tuple(self.names[label] for label in sweep.skipped),
            flagged=tuple(self.names[label] for label in sweep.flagged),
            refused=tuple(dict.fromkeys(sweep.refused.values())),
            seconds=sweep.stopwatch.seconds,
        )
        for (_method, _layer, label), row in rows.items():
            row.ratable &= label not in sweep.flagged
        if labels is not None:
            matrix = confusion(enlarge(predicted, labels.shape), labels, len(self.names))
            classes = segmentation_scores(matrix).classes
            for (_method, _layer, label), row in rows.items():
                iou = classes[label]["iou"]
                row.correct = None if iou is None else iou >= _CORRECT_IOU
            summary.confusion = matrix.tolist()
        return summary


def _note(rows: dict[Key, Explanation], metric: str, figures: dict[Key, float | None]) -> None:
    for key, figure in figures.items():
        rows[key].scores[metric] = figure
