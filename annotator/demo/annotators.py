"""The demo's annotation study, half done by two simulated annotators who err as people do."""

from collections.abc import Mapping, Sequence
from random import Random

from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.annotation.adjudication import adjudicate, disputes, find_item
from annotator.annotation.answers import Answer, FieldAnswer, PageSubmission, Span
from annotator.annotation.claims import claim, find_assignment, hand_back
from annotator.annotation.content import Content
from annotator.annotation.design import design_of
from annotator.annotation.drafts import shown_draft
from annotator.annotation.judgments import submit
from annotator.annotation.labels import from_labels
from annotator.annotation.spans import same_marks
from annotator.annotation.tables import Item
from annotator.demo.forms import store_forms
from annotator.demo.names import FIELDS_TITLE
from annotator.formats.labels import Label
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from annotator.studies.participants import invite
from annotator.studies.tables import Participant, Study

SEED = 7

Truth = Mapping[int, Mapping[str, Label]]


def build_annotation_study(
    session: Session, owners: Sequence[Organiser] = (), *, count: int = 40
) -> Study:
    """Leaves a quarter of the pages to annotate, and most disagreements to adjudicate."""
    collection, truth = store_forms(session, count=count)
    design = {
        "collection": collection.name,
        "preset": "dispatch",
        "double_share": 0.6,
        "withheld_share": 0.2,
    }
    study = create_study(
        session, kind="annotation", title=FIELDS_TITLE, design=design, seed=SEED, owners=owners
    )
    open_study(session, study)
    annotators = [person for person, _link in invite(session, study, [None] * 2, simulated=True)]
    random = Random(SEED)
    for annotator in annotators:
        _annotate(session, annotator, truth, random, until=count * 3 // 4)
    [(judge, _link)] = invite(session, study, [None], role="adjudicator", simulated=True)
    for _ in range(disputes(session, study).left // 3):
        _settle_one(session, judge, truth, random)
    return study


def _true_answer(study: Study, item: Item, truth: Truth) -> Answer:
    return dict(from_labels(truth[item.page_id], design_of(study), Content.of_page(item.page)))


def _annotate(
    session: Session, person: Participant, truth: Truth, random: Random, *, until: int
) -> None:
    """Answer the pages before the position `until`, then hand back those still held."""
    while token := claim(session, person).current:
        item = find_assignment(session, person, token).item
        if item.position >= until:
            break
        true = _true_answer(person.study, item, truth)
        draft = shown_draft(session, person.study, item)
        answer = {
            name: _slipped(entry, draft.get(name), item.page.word_count, random)
            for name, entry in true.items()
        }
        edits = sum(not same_marks(entry, draft.get(name)) for name, entry in answer.items())
        doubt = any(e.status == "string_na" for e in answer.values()) and random.random() < 0.6
        submission = PageSubmission(
            key="simulated",
            revision=0,
            answer=answer,
            seconds=round((9 + 5 * edits) * random.lognormvariate(0, 0.3), 1),
            flagged=doubt,
            note="Simulated: part of a value is hidden." if doubt else "",
        )
        submit(session, person, token, submission)
    hand_back(session, person)


def _slipped(
    true: FieldAnswer, draft: FieldAnswer | None, words: int, random: Random
) -> FieldAnswer:
    """The true answer, or now and then one of the slips that KoDocXAI §4.1 describes."""
    chance = random.random()
    if draft and not same_marks(true, draft) and chance < 0.25:
        return draft
    if true.status == "string_na" and true.spans and chance < 0.45:
        return true.model_copy(update={"status": "ok"})
    if true.secondary and chance < 0.2:
        return true.model_copy(update={"secondary": ()})
    if len(true.words) > 1 and chance > 0.96:
        return true.model_copy(update={"spans": (Span(words=true.words[:-1]),)})
    if true.words and not true.secondary and true.words[-1] + 1 < words and chance < 0.02:
        return true.model_copy(update={"spans": (Span(words=(*true.words, true.words[-1] + 1)),)})
    return true


def _settle_one(session: Session, judge: Participant, truth: Truth, random: Random) -> None:
    study = judge.study
    item = find_item(session, study, str(disputes(session, study).current))
    submission = PageSubmission(
        key="simulated",
        revision=item.revision,
        answer=_true_answer(study, item, truth),
        seconds=round(random.uniform(6, 20), 1),
    )
    adjudicate(session, study, item.token, submission, by=judge)
