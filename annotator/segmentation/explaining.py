"""Make, score and store the maps of one page of a run."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextvars import copy_context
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
from xai_core.maps.postprocess import ClippedMap, enlarge
from xai_core.segmentation.catalogue import Key, MisureSettings
from xai_core.segmentation.masks import Labels
from xai_core.segmentation.metrics.accuracy import confusion, segmentation_scores
from xai_core.segmentation.metrics.faithfulness import infidelity, max_sensitivity
from xai_core.segmentation.sweep import Sweep, explain

_CORRECT_IOU = 0.5
_BATCH_BYTES = 2**28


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
        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            return self._explain(page, report, threads)

    def _explain(
        self, page: Page, report: Callable[[float], None], threads: Executor
    ) -> PageResult:
        truth = threads.submit(copy_context().run, load_labels, self.files, page, self.names)
        image = self.loaded.preprocessing.apply(read_image(self.files.path(page.image)))
        labels = truth.result()
        maps = PageMaps(labels, self.names, self.asked)
        sweep = self._sweep(image)
        timing = sweep.stopwatch.timing
        rows: dict[Key, Explanation] = {}
        raw: dict[Key, Tensor] = {}
        for batch in self._batches(sweep, report):
            with timing("scores"):
                rows |= zip(batch, maps.add_all(self._labelled(batch), threads), strict=True)
            if self.asked.sensitivity:
                raw |= batch
            if self.asked.infidelity and labels is not None:
                with timing("infidelity"):
                    _note(rows, "infidelity", self._infidelity(image, batch, labels))
        if raw:
            with timing("sensitivity"):
                figures = max_sensitivity(self.loaded.module, image, raw, **self.options)
            _note(rows, "sensitivity", figures)
        predicted = sweep.prediction.numpy().astype(np.uint8)
        maps.pack(PREDICTION, predicted)
        return maps.store(self.files, self._judge(sweep, rows, predicted, labels))

    def _batches(
        self, sweep: Sweep, report: Callable[[float], None]
    ) -> Iterator[dict[Key, Tensor]]:
        """The maps of whole classes, many at a time: a core idles whenever torch stops or starts.

        Scoring beside the sweep would gain little, and would count in each method's time.
        """
        # Max-sensitivity repeats the sweep ten times.
        share = 1 / 11 if self.asked.sensitivity else 1
        batch: dict[Key, Tensor] = {}
        classes = groupby(sweep, key=lambda made: made[0][2])
        for done, (_label, class_maps) in enumerate(classes, 1):
            batch.update(class_maps)
            is_full = sum(values.nbytes for values in batch.values()) > _BATCH_BYTES
            # Infidelity is slow, and progress and cancelling wait for it.
            if is_full or self.asked.infidelity or done == len(sweep.targets):
                yield batch
                batch.clear()
            report(share * done / len(sweep.targets))

    def _labelled(self, raw: dict[Key, Tensor]) -> list[MadeMap]:
        return [
            MadeMap(values.numpy(), method, self.source.label_of(layer), label)
            for (method, layer, label), values in raw.items()
        ]

    def _infidelity(
        self, image: Tensor, raw: dict[Key, Tensor], labels: Labels
    ) -> dict[Key, float | None]:
        bipolar = {
            key: ClippedMap(values.numpy(), self.asked.clip, rule=self.asked.clip_rule).bipolar
            for key, values in raw.items()
        }
        truth = enlarge(labels, image.shape[1:])
        return infidelity(self.loaded.module, image, bipolar, truth, seed=self.asked.seed)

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
