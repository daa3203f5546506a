import pytest
from sqlalchemy import select

from annotator.annotation.adjudication import adjudicate, disputes
from annotator.annotation.answers import PageSubmission
from annotator.annotation.claims import claim
from annotator.annotation.guidelines import reopen, revise_guideline
from annotator.annotation.records import study_records
from annotator.annotation.sheets import adjudicator_sheet, annotator_sheet
from annotator.annotation.stranded import refer
from annotator.annotation.tables import Gold, Judgment
from annotator.core.errors import ConflictError, UserError
from annotator.jobs.foreground import complete
from annotator.studies.erasing import start_erasure
from annotator.studies.participants import revoke_link
from tests.factories.annotation import (
    ABSENT,
    RIGHT,
    annotation_study,
    annotators,
    answer_next,
    current_gold,
    ok,
    span,
    submission,
)

OTHER = RIGHT | {"title": ok(1)}


class Case:
    """One page, answered by an annotator for each of `answers`."""

    def __init__(self, session, *answers, **design):
        self.session = session
        self.study = annotation_study(session, pages=1, **design)
        self.people = [person for person, _link in annotators(session, self.study, len(answers))]
        self.held = [answer_next(session, *pair) for pair in zip(self.people, answers, strict=True)]
        self.item = self.held[0].item
        [(self.judge, _link)] = annotators(session, self.study, 1, role="adjudicator")

    def revise(self, who, answer):
        answer_next(self.session, self.people[who], answer, token=self.held[who].token)

    def rule(self, answer, **more):
        sent = PageSubmission(**submission(answer, self.item.revision) | more)
        adjudicate(self.session, self.study, self.item.token, sent, by=self.judge)

    @property
    def gold(self):
        found = current_gold(self.session, self.study).get(self.item.page_id)
        return found and {name: entry.words for name, entry in found.items()}

    @property
    def origins(self):
        return self.session.scalars(select(Gold.origin).order_by(Gold.id)).all()


def test_a_page_annotated_once_is_gold(session):
    case = Case(session, RIGHT, double_share=0)
    assert (case.gold, case.origins) == ({"title": (1, 2), "total": (5,)}, ["single"])


def test_a_double_page_waits_for_its_second_annotator(session):
    assert Case(session, RIGHT).gold is None


def test_answers_that_differ_only_in_edge_punctuation_agree(session):
    assert Case(session, RIGHT, RIGHT | {"total": ok(5, 4)}).origins == ["agreement"]


@pytest.mark.parametrize(
    "title", [ok(1), ABSENT, ok(1, 2, status="string_na"), ok(1, 2, secondary=[span(0)])]
)
def test_any_disagreement_leaves_no_gold_and_is_all_that_is_asked(session, title):
    case = Case(session, RIGHT, RIGHT | {"title": title})
    assert (case.gold, disputes(session, case.study).current) == (None, case.item.token)
    sheet = adjudicator_sheet(session, case.study, case.item, case.judge)
    assert sheet["editable"] == ["title"]
    assert [list(candidate) for candidate in sheet["candidates"]] == [["title"]] * 2


def test_a_ruling_is_stored_once_and_replaces_nobodys_judgment(session):
    case = Case(session, RIGHT, OTHER)
    for _ in range(2):
        case.rule({"title": ok(2), "total": ABSENT}, key="same")
    assert (case.gold, case.origins) == ({"title": (2,), "total": (5,)}, ["adjudication"])
    found = study_records(session, case.study)
    assert [a.fields["title"].values for a in found.annotations] == [("Page 1",), ("Page",)]
    assert [gold.adjudicated for gold in found.gold] == [True]


def test_a_ruling_on_answers_that_have_since_changed_is_refused(session):
    case = Case(session, RIGHT, OTHER)
    seen = case.item.revision
    case.revise(1, RIGHT | {"title": ABSENT})
    with pytest.raises(ConflictError):
        case.rule(RIGHT, revision=seen)


def test_a_ruling_outlasts_changes_to_other_fields(session):
    case = Case(session, RIGHT, OTHER)
    case.rule({"title": ok(2)})
    case.revise(0, RIGHT | {"total": ok(3)})
    assert case.gold is None
    case.revise(1, OTHER | {"total": ok(3)})
    assert case.gold == {"title": (2,), "total": (3,)}


def test_annotators_cannot_overrule_the_adjudicator(session):
    case = Case(session, RIGHT, OTHER)
    case.rule({"title": ok(2)})
    case.revise(1, RIGHT)
    assert (case.item.state, case.gold) == ("disputed", None)


def test_the_order_of_rival_answers_changes_from_page_to_page(session):
    study = annotation_study(session, pages=10)
    (first, _), (second, _) = annotators(session, study)
    items = [answer_next(session, first).item for _ in range(10)]
    for _ in items:
        answer_next(session, second, OTHER)
    leading = [adjudicator_sheet(session, study, item, first)["candidates"][0] for item in items]
    assert {len(answer["title"]["spans"][0]["words"]) for answer in leading} == {1, 2}


def test_gold_pools_the_evidence_of_those_who_gave_its_answer(session):
    first = {"title": ok(1, 2, evidence=[0]), "total": ok(5, evidence=[3])}
    second = {"title": ok(1, evidence=[2]), "total": ok(5, evidence=[4])}
    case = Case(session, first, second, evidence=True)
    case.rule({"title": ok(1, 2)})
    [gold] = current_gold(session, case.study).values()
    assert (gold["title"].evidence, gold["total"].evidence) == ((0,), (3, 4))
    with pytest.raises(UserError, match="Mark the evidence for title"):
        case.revise(0, RIGHT)


def test_reopening_asks_for_one_field_under_the_new_guideline(session):
    case = Case(session, RIGHT, RIGHT)
    assert revise_guideline(session, case.study, "Leave the number out.") == 2
    assert reopen(session, case.study, "title", ["page-1"]) == 1
    assert claim(session, case.people[0]).current == case.held[0].token
    assert annotator_sheet(session, case.held[0])["editable"] == ["title"]
    case.revise(0, {"title": ok(1), "total": ABSENT})
    assert case.gold is None
    case.revise(1, {"title": ok(1)})
    assert case.gold == {"title": (1,), "total": (5,)}
    history = study_records(session, case.study).annotations
    assert [annotation.guideline for annotation in history] == [1, 1, 2, 2]


def test_a_ruling_settles_a_reopened_page_whose_annotator_has_left(session):
    case = Case(session, RIGHT, double_share=0)
    reopen(session, case.study, "title", None)
    revoke_link(session, case.people[0])
    assert refer(session, case.study, None) == 1
    assert case.item.state == "disputed"
    case.rule(OTHER)
    assert (case.gold["title"], claim(session, case.people[0]).current) == ((1,), None)


def test_erasing_an_annotator_withdraws_gold_and_frees_the_place(session):
    case = Case(session, RIGHT, RIGHT)
    complete(session, start_erasure(session, case.people[1]))
    assert (case.gold, case.origins, case.item.taken) == (None, [], 1)
    assert len(session.scalars(select(Judgment)).all()) == 1


def test_erasing_an_adjudicator_brings_the_dispute_back(session):
    case = Case(session, RIGHT, OTHER)
    case.rule(RIGHT)
    complete(session, start_erasure(session, case.judge))
    assert (case.item.state, case.origins) == ("disputed", [])
