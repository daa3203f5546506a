"""The job that copies someone's own fine-tuned checkpoints into the home."""

from annotator.annotation.design import design_of
from annotator.core.errors import UserError
from annotator.core.home import Home
from annotator.jobs.steps import Work
from annotator.kie.checkpoints import store_checkpoints
from annotator.kie.examples import library_page, loaded_pages, multiple_fields, note_trained
from annotator.kie.gold import gold_of
from annotator.kie.operations import register
from annotator.kie.settings import AddingJob
from annotator.kie.stored import TaggerSource
from annotator.runs.stored import StoredWeights
from annotator.studies.tables import Study
from assessment.language import gettext as _
from xai_core.kie.loading import load_tagger
from xai_core.kie.prior import mean_places
from xai_core.models import model_hash


def perform(work: Work) -> None:
    params = work.job.params.read(AddingJob)
    sources, boxes = params.sources, params.boxes
    fields: list[str] = []
    hashes = set()
    with work.home.scratch.subfolder() as folder:
        for seed, source in enumerate(sources, 1):
            tagger = load_tagger(source, boxes=boxes)
            fields, boxes = fields or tagger.fields, tagger.boxes
            if set(fields) != set(tagger.fields):
                raise UserError(_("%(name)s has other fields than the first model.", name=source))
            hashes.add(model_hash(tagger.model))
            if len(hashes) < seed:
                message = _(
                    "%(name)s has the weights of an earlier checkpoint. Each counts as a seed, so "
                    "give it only once.",
                    name=source,
                )
                raise UserError(message)
            tagger.save(folder / str(seed))
            work.report(seed / (len(sources) + 1))
        file = store_checkpoints(work.home, folder)
    seeds = list(range(1, len(sources) + 1))
    known = TaggerSource(base=", ".join(sources), seeds=seeds, fields=fields, boxes=tagger.boxes)
    if work.job.study_id:
        _note_training(work.home, work.job.study_id, known)
    with work.finish(StoredWeights(file=file)) as session:
        register(session, params.name, file, known)


def _note_training(home: Home, study_id: int, source: TaggerSource) -> None:
    """What the study that the model was trained on tells."""
    with home.session() as session:
        study = session.get_one(Study, study_id)
        gold = gold_of(session, study)
    source.study_id = study_id
    source.multiple = multiple_fields(design_of(study))
    source.places = mean_places((library_page(p), gold[p.id]) for p in loaded_pages(home, gold))
    note_trained(home, gold, source)
