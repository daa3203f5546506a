"""A run's work on one page: the whole protocol, with each seed's checkpoint."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from annotator.annotation.design import design_of
from annotator.core.home import Home
from annotator.core.names import spelled
from annotator.kie.checkpoints import checkpoint_folders
from annotator.kie.examples import library_page, loaded_pages, multiple_fields
from annotator.kie.gold import frozen_pages, frozen_truth, is_still_frozen
from annotator.kie.outcomes import page_result
from annotator.kie.settings import FieldExplaining
from annotator.kie.stored import TaggerSource
from annotator.pages.tables import Page
from annotator.runs.kinds import PageExplainer, PageResult
from annotator.runs.tables import Run
from annotator.studies.tables import Study
from assessment.statistics.values import value_norm
from xai_core.kie.evaluation import evaluate
from xai_core.kie.forms import FieldForms, field_forms
from xai_core.kie.loading import load_tagger
from xai_core.kie.morphemes import count_units
from xai_core.kie.options import Protocol
from xai_core.kie.prior import Places
from xai_core.kie.taggers import Tagger
from xai_core.kie.tags import Tag
from xai_core.timing import Stopwatch

_FORM_PAGES = 100


@dataclass(frozen=True)
class _Explainer:
    home: Home
    taggers: dict[int, Tagger]
    protocol: Protocol
    run_id: int
    places: Places
    multiple: list[str]
    forms: FieldForms

    def __call__(self, stored: Page, report: Callable[[float], None]) -> PageResult:
        taggers = list(self.taggers.values())
        page = library_page(stored, self.home if any(t.image_size for t in taggers) else None)
        with self.home.session() as session:
            truth = frozen_truth(session, self.run_id, stored.id)
        seeds, stopwatch = {}, Stopwatch()
        for done, (seed, tagger) in enumerate(self.taggers.items()):
            # A page can take minutes, so cancelling is heard at every pass through the model.
            share = done / len(taggers)
            with tagger.model.register_forward_pre_hook(lambda *_, share=share: report(share)):
                seeds[seed] = evaluate(
                    tagger,
                    page,
                    truth,
                    protocol=replace(self.protocol, seed=self.protocol.seed + seed),
                    places=self.places,
                    multiple=self.multiple,
                    evidence=not done,
                    forms=self.forms,
                    normalise=value_norm,
                    stopwatch=stopwatch,
                )
        seconds = {step: spent / len(seeds) for step, spent in stopwatch.seconds.items()}
        units = count_units(taggers[0], [page]) if "morpheme" in self.protocol.levels else None
        result = page_result(self.home, page, truth, seeds, seconds=seconds, units=units)
        has_gold = partial(is_still_frozen, run_id=self.run_id, page_id=stored.id)
        return replace(result, is_current=has_gold) if truth else result


def page_explainer(home: Home, run: Run) -> PageExplainer:
    assert run.model, "imported runs have no job"
    source = run.model.source.read(TaggerSource)
    names, multiple = list(source.places), source.multiple
    folders = checkpoint_folders(home, run.model)
    if run.study_id is None:
        # Only the first seed is shown, and without gold the others have nothing to add.
        folders = dict([next(iter(folders.items()))])
    else:
        with home.session() as session:
            design = design_of(session.get_one(Study, run.study_id))
        names, multiple = design.names, multiple_fields(design)
    taggers = {seed: load_tagger(folder, boxes=source.boxes) for seed, folder in folders.items()}
    # A model's TOTAL is a study's total.
    for tagger in taggers.values():
        tagger.tags = [
            Tag(prefix, field and spelled(field, names)) for prefix, field in tagger.tags
        ]
    places = {spelled(field, names): place for field, place in source.places.items()}
    protocol = run.settings.read(FieldExplaining).protocol(run.seed)
    return _Explainer(home, taggers, protocol, run.id, places, multiple, _forms(home, run))


def _forms(home: Home, run: Run) -> FieldForms:
    """Of the run's own gold, so that a true value looks no different from its rivals."""
    with home.session() as session:
        page_ids = frozen_pages(session, run.id, most=_FORM_PAGES)
        truths = {page_id: frozen_truth(session, run.id, page_id) for page_id in page_ids}
    return field_forms((library_page(page), truths[page.id]) for page in loaded_pages(home, truths))
