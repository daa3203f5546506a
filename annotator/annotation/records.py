"""An annotation study as the plain records that its report is made from."""

from collections.abc import Mapping
from itertools import chain, groupby
from typing import Any

from sqlalchemy import Row, exists, func, select
from sqlalchemy.orm import Session, contains_eager

from annotator.annotation.amendments import amendments_of, in_words
from annotator.annotation.answers import FieldAnswer, Span
from annotator.annotation.content import Content, content_of
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.gold import gold_rows
from annotator.annotation.spans import ocr_text, span_text
from annotator.annotation.structure import linked_spans
from annotator.annotation.tables import Assignment, Gold, ImportedDraft, Item, Judgment
from annotator.pages.tables import Page
from annotator.studies.disclosures import erasures, organisers_among
from annotator.studies.participants import participants_of
from annotator.studies.tables import Participant, Study
from assessment import records
from assessment.language import gettext as _
from assessment.report import counts


def study_records(session: Session, study: Study) -> records.AnnotationStudy:
    design = design_of(study)
    people = {person.id: person for person in participants_of(session, study)}
    judgments = _judgments(session, study)
    golds = gold_rows(study).with_only_columns(Item.id, Gold.answer, Gold.origin)
    gold = {row.id: row for row in session.execute(golds)}
    annotations, settled, links = [], [], {}
    query = select(Item).join(Item.page).where(Item.study_id == study.id).order_by(Item.position)
    query = query.options(contains_eager(Item.page).undefer(Page.words))
    for item in session.scalars(query.execution_options(yield_per=200)):
        if item.id not in judgments and item.id not in gold:
            continue
        content = content_of(session, design, item)
        page, recorder = content.name, _Recorder(design, content)
        links[page] = f"/annotation/{study.id}/adjudicate?page={item.token}"
        drafts = recorder.fields(item.draft) if item.draft else None
        annotations += [
            records.Annotation(
                page=page,
                annotator=people[row.participant_id].pseudonym,
                fields=recorder.fields(row.answer),
                revision=row.revision,
                guideline=row.guideline,
                seconds=row.seconds,
                # Imported work has no key: it was made without this study's drafts.
                drafts=drafts if row.key else None,
                drafts_withheld=item.withheld,
                skipped=row.skipped,
                flagged=row.flagged,
                note=row.note,
            )
            for row in judgments.get(item.id, ())
        ]
        if found := gold.get(item.id):
            fields, ruled = recorder.fields(found.answer), found.origin == "adjudication"
            settled.append(records.GoldRecord(page=page, fields=fields, adjudicated=ruled))
    facts = records.Facts(
        title=study.title,
        seed=study.seed,
        design=[
            *design_sentences(session, study, design),
            *_drafted_elsewhere(judgments),
            *_organisers(session, study),
            *erasures(session, study),
        ],
        simulated=frozenset(person.pseudonym for person in people.values() if person.simulated),
    )
    return records.AnnotationStudy(
        facts=facts,
        fields=design.names,
        annotations=annotations,
        gold=settled,
        links=links,
        groups=design.groups,
        link_kinds=design.link_names,
        has_corrections=design.corrections,
        of_documents=design.whole_documents,
    )


def _drafted_elsewhere(judgments: Mapping[int, list[Row[Any]]]) -> list[str]:
    """An export says that a draft was shown, but not what it held."""
    rows = chain.from_iterable(judgments.values())
    count = len({row.assignment_id for row in rows if row.accepted and not row.key})
    said = _(
        "Imported answers that were made from a draft, which can raise agreement: %(count)d.",
        count=count,
    )
    return [said] if count else []


def _organisers(session: Session, study: Study) -> list[str]:
    """What those who run the study judged in it themselves."""
    judged = exists().where(Assignment.participant_id == Participant.id, Assignment.revision > 0)
    people = select(Participant).where(Participant.study_id == study.id, judged)
    sentences = organisers_among(session.scalars(people.order_by(Participant.number)))
    own = gold_rows(study).where(Gold.origin == "adjudication", Gold.author == "organiser")
    if count := session.scalar(own.with_only_columns(func.count()).order_by(None)):
        sentences.append(_("Pages adjudicated by an organiser: %(count)d.", count=count))
    return sentences


def _judgments(session: Session, study: Study) -> dict[int, list[Row[Any]]]:
    query = select(Assignment.item_id, Assignment.participant_id, *Judgment.__table__.columns)
    query = query.select_from(Assignment).join(Judgment).join(Item).where(Item.study_id == study.id)
    rows = session.execute(query.order_by(Assignment.item_id, Judgment.id))
    return {item_id: list(group) for item_id, group in groupby(rows, lambda row: row.item_id)}


class _Recorder:
    """Makes records of the answers to one item."""

    def __init__(self, design: AnnotationDesign, content: Content) -> None:
        self._content = content
        self._is_flat = not (design.groups or design.links or design.corrections)
        self._texts: dict[object, str] = {}

    def fields(self, answer: Mapping[str, FieldAnswer]) -> dict[str, records.FieldRecord]:
        spans = {name: [self._span(name, span) for span in answer[name].spans] for name in answer}
        return {
            name: records.FieldRecord(
                entry.status,
                frozenset(entry.words),
                tuple(span.text for span in spans[name]),
                tuple(box for span in spans[name] for box in span.boxes),
                () if self._is_flat else tuple(spans[name]),
                tuple((spans[a][i], spans[b][j]) for (a, i), (b, j) in linked_spans(answer, name)),
            )
            for name, entry in answer.items()
        }

    def _span(self, field: str, span: Span) -> records.SpanRecord:
        # One text for each set of words, so that their order is never a disagreement.
        key = frozenset(span.words), span.boxes, span.corrections, span.text
        if key not in self._texts:
            self._texts[key] = span_text(span, self._content)
        ocr = ocr_text(span, self._content) if span.text or span.corrections else ""
        boxes = tuple(records.on_page(drawn.box, drawn.page) for drawn in span.boxes)
        return records.SpanRecord(field, key[0], boxes, self._texts[key], ocr, span.row)


def design_sentences(session: Session, study: Study, design: AnnotationDesign) -> list[str]:
    """The design in words, for the overview and for the report's methods paragraph."""
    sample = _("The study takes every page of “%(name)s”.", name=design.collection)
    amendments = amendments_of(session, study)
    if study.state != "draft":
        items = session.scalar(select(func.count()).where(Item.study_id == study.id)) or 0
        template = _(
            "The study takes every page that “%(name)s” held when it opened, %(count)d in all."
        )
        if design.whole_documents:
            template = _(
                "The study takes every document that “%(name)s” held when it opened, "
                "%(count)d in all."
            )
        first = items - sum(added.pages for added in amendments if added.source is None)
        sample = template % {"name": design.collection, "count": first}
    if design.sample:
        sample = _(
            "The study takes a random sample of %(pages)s of “%(name)s”.",
            pages=(counts.documents if design.whole_documents else counts.pages)(design.sample),
            name=design.collection,
        )
    strata = _("It is stratified by %(keys)s, in proportion.", keys=", ".join(design.strata))
    order = _("Pages come in shuffled order.")
    if design.drafts == "predictions":
        order = _("Pages come in order of the model's confidence, lowest first.")
    double = _(
        "%(share)g%% of them, evenly spaced, go to %(count)d annotators who cannot see each "
        "other's work.",
        share=round(100 * design.double_share, 2),
        count=design.double_annotators,
    )
    source = session.scalar(select(ImportedDraft.source).filter_by(study_id=study.id).limit(1))
    drafts = {
        "learned": _(
            "Drafts are learned from the pages that have gold, by logistic regression on each "
            "word and its surroundings. A page's draft is fixed when it is first shown."
        ),
        "rules": _("Drafts come from label rules."),
        "labels": _("Drafts are the labels by %(name)s.", name=design.labels),
        "predictions": _("Drafts are a model's predictions (%(name)s).", name=source or "–"),
    }
    withheld = _(
        "They are withheld on a random %(share)g%% of the pages.",
        share=round(100 * design.withheld_share, 2),
    )
    undrafted = _(
        "Of the pages with several annotators, %(share)g%%, evenly spaced, get no draft.",
        share=round(100 * design.undrafted_doubles, 2),
    )
    sentences = [
        (sample, True),
        (strata, design.sample and design.strata),
        (
            _("Each item is a whole document, and what is said here of a page holds for it."),
            design.whole_documents,
        ),
        (order, True),
        (double, design.double_share),
        (drafts[design.drafts] if design.has_drafts else _("There are no drafts."), True),
        (_("The learner also uses label rules."), design.drafts == "learned" and design.rules),
        (withheld, design.withheld_share),
        (undrafted, design.double_share and design.undrafted_doubles),
        (
            _("The most pages for one annotator is %(n)d.", n=design.pages_each or 0),
            design.pages_each,
        ),
        (_("Annotators also mark the words that they would cite as evidence."), design.evidence),
        (_("Line items: %(names)s.", names=", ".join(design.groups)), design.groups),
        (_("Links between spans: %(names)s.", names=", ".join(design.link_names)), design.links),
        (_("Annotators correct the text where OCR misread it."), design.corrections),
    ]
    return [*(sentence for sentence, applies in sentences if applies), *map(in_words, amendments)]
