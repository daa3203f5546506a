"""The job that fine-tunes a model for each seed, and scores it on the pages held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.drafts import rule_drafts
from annotator.core.home import Home
from annotator.jobs.steps import Work
from annotator.kie.checkpoints import store_checkpoints
from annotator.kie.examples import (
    library_page,
    loaded_pages,
    multiple_fields,
    note_trained,
    truth_of,
)
from annotator.kie.gold import gold_of
from annotator.kie.operations import register
from annotator.kie.outcomes import outcome
from annotator.kie.settings import TaggerTrainingJob
from annotator.kie.stored import Extraction, TaggerSource
from annotator.pages.tables import Page
from annotator.runs.stored import StoredWeights
from annotator.studies.tables import Study
from xai_core.kie import pages as library
from xai_core.kie.loading import load_tagger
from xai_core.kie.pages import Truth
from xai_core.kie.predictions import predict
from xai_core.kie.prior import mean_places
from xai_core.kie.training import fine_tune


@dataclass(frozen=True)
class _Labels:
    home: Home
    design: AnnotationDesign
    gold: dict[int, Truth]

    def examples(
        self, page_ids: Sequence[int], *, weak: bool = False, images: bool = False
    ) -> Iterator[tuple[library.Page, Truth]]:
        for page in loaded_pages(self.home, page_ids):
            truth = self._weak(page) if weak else self.gold.get(page.id, {})
            yield library_page(page, self.home if images else None), truth

    def _weak(self, page: Page) -> Truth:
        """A rule that finds nothing leaves its field undecided: it may have missed the value."""
        content = Content.of_page(page)
        drafted = truth_of(rule_drafts(self.design, content), content)
        return {field: gold for field, gold in drafted.items() if gold.words}


def perform(work: Work) -> None:
    home, params = work.home, work.job.params.read(TaggerTrainingJob)
    training = params.training
    with home.session() as session:
        study = session.get_one(Study, work.job.study_id)
        labels = _Labels(home, design_of(study), gold_of(session, study))
    # A page may have been reopened while the job waited, or was stopped.
    params.held_out = [page_id for page_id in params.held_out if page_id in labels.gold]
    if training.labels == "gold":
        params.trained = [page_id for page_id in params.trained if page_id in labels.gold]
    trained = params.trained
    with home.scratch.subfolder() as folder:
        outcomes = [
            row for seed in training.seeds for row in _train(work, labels, params, seed, folder)
        ]
        file = store_checkpoints(home, folder)
    source = TaggerSource(
        **training.model_dump(),
        fields=labels.design.names,
        multiple=multiple_fields(labels.design),
        places=mean_places(labels.examples(trained, weak=training.labels == "rules")),
        study_id=work.job.study_id,
        held_out_pages=len(params.held_out),
        outcomes=outcomes,
    )
    note_trained(home, trained, source)
    with work.finish(StoredWeights(file=file)) as session:
        register(session, params.name, file, source)


def _train(
    work: Work, labels: _Labels, params: TaggerTrainingJob, seed: int, folder: Path
) -> list[Extraction]:
    training = params.training
    tagger = load_tagger(training.base, fields=labels.design.names, seed=seed, boxes=training.boxes)
    # The model's record keeps the boxes that the base's family chose.
    training.boxes = tagger.boxes
    images, seeds = bool(tagger.image_size), training.seeds
    fine_tune(
        tagger,
        labels.examples(params.trained, weak=training.labels == "rules", images=images),
        recipe=training.recipe(seed),
        progress=lambda done, steps: work.report((seeds.index(seed) + done / steps) / len(seeds)),
    )
    tagger.save(folder / str(seed))
    return [
        outcome(seed, page, field, prediction, truth.get(field))
        for page, truth in labels.examples(params.held_out, images=images)
        for field, prediction in predict(
            tagger, page, multiple=multiple_fields(labels.design)
        ).items()
    ]
