"""A run's predictions as an annotation study's drafts: the review queue of KoDocXAI §5."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.annotation.answers import FieldDraft, Span
from annotator.annotation.content import contents_of
from annotator.annotation.design import UNDRAFTED_DOUBLES, design_of
from annotator.annotation.document_drafts import by_document
from annotator.annotation.predictions import store_predictions
from annotator.core.errors import ConflictError, UserError
from annotator.core.names import spelled
from annotator.kie.examples import multiple_fields
from annotator.kie.operations import check_fields, untrained
from annotator.kie.stored import FieldsSummary, PredictedField, TaggerSource, WordEvidence
from annotator.pages.operations import pages_of
from annotator.runs.operations import summaries_of
from annotator.runs.tables import Explanation, Run
from annotator.studies.operations import create_study, free_title
from annotator.studies.tables import Study
from assessment.language import gettext as _
from xai_core.kie.options import CONTROLS, METHODS
from xai_core.kie.ranking import supporting

_EVIDENCE_WORDS = 5


def methods_of(session: Session, run: Run) -> list[str]:
    """The run's methods in the usual order, and imported ones after them."""
    found = set(session.scalars(select(Explanation.method).filter_by(run_id=run.id).distinct()))
    return [method for method in METHODS if method in found] + sorted(found.difference(METHODS))


def review_study(session: Session, run: Run, owner: Organiser) -> Study:
    """A new annotation study of the run's collection, with the fields that the run predicts."""
    several = run.model.source.read(TaggerSource).multiple if run.model else []
    design = {
        "collection": run.collection.name,
        "fields": [{"name": name, "multiple": name in several} for name in _fields(session, run)],
        "drafts": "predictions",
        "double_withheld_share": UNDRAFTED_DOUBLES,
    }
    title = free_title(session, _("Review of %(name)s", name=run.name))
    return create_study(session, kind="annotation", title=title, design=design, owners=[owner])


def _fields(session: Session, run: Run) -> list[str]:
    summaries = summaries_of(session, run, FieldsSummary).values()
    return list(dict.fromkeys(field for summary in summaries for field in summary.fields))


def use_as_drafts(session: Session, run: Run, study: Study, *, method: str | None = None) -> int:
    """Give the study the run's predictions, with `method`'s evidence. Returns how many pages."""
    if run.kind != "kie" or run.state != "done":
        raise ConflictError(_("Drafts come from a KIE run that has finished."))
    evidence = _evidence(session, run, method)
    fields = _fields(session, run)
    check_fields(fields, study)
    design = design_of(study)
    names = {field: spelled(field, design.names) for field in fields}
    multiple = multiple_fields(design)
    # A run finds a column's cells, but not their rows.
    flat = [field.name for field in design.flat_fields]
    drafts = {
        page_id: {
            names[field]: _draft(shown, evidence[page_id, field], names[field] in multiple)
            for field, shown in summary.fields.items()
            # An imported file that marks no prediction does not say that the field is absent.
            if names[field] in flat and (shown.span or run.model)
        }
        for page_id, summary in summaries_of(session, run, FieldsSummary).items()
    }
    learned = _learned(session, run)
    if design.whole_documents:
        documents = list(contents_of(session, design, study.id))
        learned = {
            each.pages[0].id for each in documents if any(page.id in learned for page in each.pages)
        }
        drafts = by_document(documents, drafts, multiple)
    fair = {page_id: draft for page_id, draft in drafts.items() if page_id not in learned}
    if drafts and not fair:
        raise UserError(
            _("The model was trained on the gold of all these pages. Run it on other pages.")
        )
    return store_predictions(session, study, fair, source=run.name)


def _learned(session: Session, run: Run) -> set[int]:
    """The pages whose gold the model was taught. Its drafts there would be that gold, recalled."""
    source = run.model.source.read(TaggerSource) if run.model else None
    if source is None or source.labels == "rules":
        return set()
    pages = pages_of(session, run.collection, words=True)
    return {page.id for page in pages} - {page.id for page in untrained(source, pages)}


def _evidence(session: Session, run: Run, method: str | None) -> dict[tuple[int, str], list[int]]:
    """A control explains nothing, so is never offered to annotators as evidence."""
    known = [each for each in methods_of(session, run) if each not in CONTROLS]
    if method and method not in known:
        choices = ", ".join(known) or _("none")
        raise UserError(_("The run's methods that give evidence are: %(names)s.", names=choices))
    query = select(Explanation.page_id, Explanation.target, Explanation.data)
    query = query.filter_by(run_id=run.id, method=method or next(iter(known), ""))
    cues = {
        (page_id, field): list(supporting(data.read(WordEvidence).scores))[:_EVIDENCE_WORDS]
        for page_id, field, data in session.execute(query)
    }
    return defaultdict(list, cues)


def _draft(shown: PredictedField, cues: list[int], multiple: bool) -> FieldDraft:
    if not shown.span:
        return FieldDraft(status="absent", confidence=shown.confidence)
    spans = tuple(Span(words=words) for words in shown.candidates)
    values = len(spans) if multiple else 1
    return FieldDraft(
        status="ok",
        spans=spans[:values],
        secondary=spans[values:],
        confidence=shown.confidence,
        cues=tuple(cues),
    )
