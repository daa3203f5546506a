"""Word scores made elsewhere, as a run. With a study's gold their plausibility is measured."""

from sqlalchemy.orm import Session

from annotator.annotation.design import design_of
from annotator.core.home import home_of
from annotator.core.validation import validate
from annotator.kie.examples import library_page
from annotator.kie.gold import StandingGold, freeze, standing_gold
from annotator.kie.operations import collection_of
from annotator.kie.outcomes import is_correct, page_result
from annotator.kie.score_files import Scored, notes_on, read_scores
from annotator.kie.settings import FieldExplaining
from annotator.kie.stored import WordImport
from annotator.pages.operations import pages_of
from annotator.pages.tables import Collection
from annotator.runs.operations import create_run, store_page
from annotator.runs.tables import Run
from annotator.studies.tables import Study
from assessment.files.tables import Table
from xai_core.kie.measurements import FieldResult, RivalValue
from xai_core.kie.pages import Gold, Page, Truth
from xai_core.kie.spans import Prediction


def import_scores(
    session: Session,
    table: Table,
    pages: Study | Collection,
    *,
    name: str | None,
    dilation: float | str = 0,
) -> Run:
    protocol = validate(FieldExplaining, {"dilation": dilation}).protocol()
    study = pages if isinstance(pages, Study) else None
    gold = standing_gold(session, study) if study else StandingGold({}, {})
    collection = pages if isinstance(pages, Collection) else collection_of(session, pages)
    fields = design_of(study).names if study else []
    scored = read_scores(table, pages_of(session, collection), fields=fields)
    answers = [(field, each[0]) for found in scored.values() for field, each in found.items()]
    is_marked = any(answer.marks for _field, answer in answers)
    covered = dict.fromkeys(field for field, _answer in answers)
    results = {}
    for stored, by_field in scored.items():
        page, truth = library_page(stored), gold.truths.get(stored.id, {})
        measured = {
            field: _result(page, truth, field, each, protocol.dilation)
            for field, each in by_field.items()
        }
        # Whether the model missed these or nobody explained them, the file does not say.
        unscored = [
            field for field in covered if field not in by_field and truth.get(field, Gold()).words
        ]
        results[stored.id] = page_result(
            home_of(session), page, truth if is_marked else {}, {0: measured}, unscored=unscored
        )
    run = create_run(
        session,
        name=name,
        kind="kie",
        collection=collection,
        model=None,
        settings=WordImport(file=table.name, dilation=protocol.dilation, notes=notes_on(table)),
        study_id=study.id if study else None,
    )
    freeze(session, run, gold.rows, results)
    for page_id, result in results.items():
        store_page(session, run.id, page_id, result)
    return run


def _result(
    page: Page, truth: Truth, field: str, candidates: list[Scored], dilation: float
) -> FieldResult:
    from xai_core.kie.regions import measure_plausibility

    answer, gold = candidates[0], truth.get(field)
    prediction = Prediction((answer.span,) if answer.span else (), None)
    measured = gold and measure_plausibility(page, truth, field, answer.scores, dilation=dilation)
    rivals = [RivalValue(each.span, None, each.scores) for each in candidates[1:]]
    is_offered = any(is_correct(page, each.span, gold) for each in candidates)
    if rivals and gold and not (gold.drawn or is_offered):
        # As one more, it would show by the count that the model is wrong.
        rivals[-1] = RivalValue(gold.words, None, {})
    skipped = "no_words" if gold and gold.drawn and not gold.words else None
    return FieldResult(prediction, answer.scores, list(measured or ()), skipped, rivals)
