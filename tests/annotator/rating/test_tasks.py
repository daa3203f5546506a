"""Each task as the server runs it: what is drawn, what is sent and when, and what is recorded."""

from collections import Counter

import pytest
from sqlalchemy import select, update

from annotator.core.errors import USER_ERRORS
from annotator.rating.records import study_records
from annotator.rating.tables import Assignment, Judgment, Rater, Slot, Trial
from annotator.reports.operations import export_report
from annotator.runs.tables import Explanation
from annotator.studies.operations import close_study
from annotator.studies.participants import participants_of, revoke_link
from tests.factories.classification import CLASSES, METHODS, classifier_run
from tests.factories.kie import rival_run
from tests.factories.rating import ClientRater, field_run, opened_study, small_map_run

RUNS = {"maps": small_map_run, "fields": rival_run, "classes": classifier_run}
FIXED = {"preference": "left", "confidence": "2"}


def first_option(item):
    return {name: FIXED.get(name, "1" if item["options"] else "accept") for name in item["asked"]}


def shown_to(session, item):
    """The explanation and the look of each slot, in the order in which the rater saw them."""
    query = select(Assignment.arrangement, Explanation, Slot.look).select_from(Assignment)
    query = query.join(Trial).join(Slot).join(Explanation).where(Assignment.token == item["token"])
    rows = session.execute(query.order_by(Slot.place)).all()
    return [rows[place][1:] for place in rows[0].arrangement or range(len(rows))]


@pytest.mark.parametrize(
    ("protocol", "kind"),
    [
        (protocol, kind)
        for protocol in ("pairwise", "distinction", "simulation", "decision")
        for kind in RUNS
        if kind != "maps" or protocol in ("pairwise", "decision")
    ],
)
def test_a_name_and_a_run_are_enough(session, join, blindmark, protocol, kind):
    study, tokens = opened_study(session, RUNS[kind](session), people=1, protocol=protocol)
    assert '"power"' in blindmark("study", "plan", study.id, "--json").stdout
    (rater := ClientRater(join(tokens[0]))).finish(first_option)
    assert rater.reply["ending"]["owed"] == 0
    [blind] = export_report(session, study, ["raw.csv"])
    assert not [name for name in (*METHODS, *CLASSES, "lrp", "left") if name.encode() in blind]
    close_study(session, study)
    html, raw = export_report(session, study, ["html", "raw.csv"])
    assert study.title.encode() in html
    assert raw.count(b",main,") >= 5


@pytest.mark.parametrize(
    ("protocol", "make", "lack"),
    [
        ("distinction", small_map_run, "answers that the model chose among"),
        ("simulation", small_map_run, "answers that the model chose among"),
        ("distinction", lambda s: classifier_run(s, rivals=0), "explanations of rival answers"),
        ("distinction", lambda s: classifier_run(s, truth=False), "no truth"),
        ("decision", lambda s: classifier_run(s, truth=False), "no truth"),
        ("pairwise", lambda s: field_run(s, methods=("occlusion",)), "no such pair"),
        ("simulation", lambda s: classifier_run(s, pages=5), "Explain more pages"),
        ("rubric", lambda s: classifier_run(s, pages=2), "a classifier has none. Use plausib"),
    ],
)
def test_a_run_that_cannot_serve_a_task_is_told_what_it_lacks(session, protocol, make, lack):
    with pytest.raises(USER_ERRORS, match=lack):
        opened_study(session, make(session), protocol=protocol)


def test_pairs_and_sides_are_balanced_and_recorded_as_they_were_seen(session, join):
    design = {"protocol": "pairwise", "items": 18, "practice": 0, "checks": 0, "repeats": 2}
    study, tokens = opened_study(session, classifier_run(session), people=2, **design)

    def for_gradcam(item):
        left, right = (each.method for each, _look in shown_to(session, item))
        return {"preference": {left: "left", right: "right"}.get("gradcam", "tie")}

    for token in tokens:
        ClientRater(join(token)).finish(for_gradcam)
    main = study_records(session, study).main
    rows = list(zip(main["rater"], main["left"], main["right"], main["value"], strict=True))
    assert set(Counter(frozenset(row[1:3]) for row in rows).values()) == {12}
    assert set(Counter(row[:3] for row in rows).values()) <= {2, 3, 4}
    assert set(Counter(row[1:3] for row in rows).values()) == {6}
    for _rater, left, right, value in rows:
        assert {"left": left, "right": right, "tie": "gradcam"}[value] == "gradcam"
        assert (value == "tie") == ("gradcam" not in (left, right))


def test_a_distinction_hides_names_and_ranks_and_scores_the_slot_that_was_chosen(session, join):
    design = {"protocol": "distinction", "items": 20, "practice": 0, "checks": 0}
    study, tokens = opened_study(session, classifier_run(session), people=2, **design)
    places = Counter()

    def the_true_one(item):
        assert not [name for name in CLASSES if name in str(item)]
        slots = shown_to(session, item)
        is_true = [each.candidates[look.root["candidate"]].is_true for each, look in slots]
        assert (len(slots), is_true.count(True), len({look.root["peak"] for _, look in slots})) == (
            4,
            1,
            1,
        )
        places[is_true.index(True)] += 1
        return {"choice": str(is_true.index(True) + 1), "confidence": "4"}

    for token in tokens:
        ClientRater(join(token)).finish(the_true_one)
    assert len(places) == 4
    chosen = study_records(session, study).main.having(question="choice")
    assert list(chosen["value"]) == list(chosen["expected"])
    assert Counter(chosen["correct"]) == {"yes": 20, "no": 20}


def test_a_simulation_sends_no_answer_with_a_test_and_no_session_early(session, join):
    protocol = {"preset": "simulation", "sessions": 2, "examples": 4}
    design = {"protocol": protocol, "items": 12, "practice": 0, "checks": 0}
    _study, tokens = opened_study(session, classifier_run(session), people=1, **design)
    rater, steps, pages = ClientRater(join(tokens[0])), [], {"example": set(), "test": set()}
    while rater.reply["ending"] is None:
        item = rater.items[done := rater.reply["done"]]
        assert {each["step"] for n, each in rater.items.items() if n >= done} == {item["step"]}
        [(explanation, look)] = shown_to(session, item)
        pages[item["step"]].add(explanation.page_id)
        steps.append((item["step"], explanation.correct))
        if item["step"] == "test":
            assert (item["slots"][0]["answer"], look.root["reveals"]) == ("", "input")
            assert item["options"] == sorted(CLASSES)
        else:
            assert item["options"] == [item["slots"][0]["answer"]] == [explanation.target]
        assert rater.post(rater.submission({})).status_code == 400
        rater.send(rater.submission(first_option(item)))
    assert [step for step, _correct in steps] == (["example"] * 4 + ["test"] * 6) * 2
    assert not pages["example"] & pages["test"]
    assert Counter(steps[4:10]) == Counter(steps[14:]) == {("test", True): 3, ("test", False): 3}


def test_advice_is_sent_only_after_the_first_answer_which_then_stands(session, join):
    design = {"protocol": "decision", "items": 6, "practice": 0, "checks": 0}
    study, tokens = opened_study(session, classifier_run(session), people=1, **design)
    rater = ClientRater(join(tokens[0]))
    assert list(rater.items) == [0]
    assert rater.items[0]["slots"][0]["answer"] == ""
    assert rater.post(rater.submission({})).status_code == 400
    rater.send(rater.submission({"first": "1"}))
    assert list(rater.items) == [0, 1, 2]
    assert [bool(rater.items[n]["slots"][0]["answer"]) for n in (1, 2)] == [True, False]
    assert rater.send(rater.submission({"first": "2"}, 0))["stale"] == [rater.items[0]["token"]]
    rater.send(rater.submission({"final": "2"}))
    assert rater.send(rater.submission({"final": "3"}, 1))["stale"] == []
    assert session.scalars(
        select(Judgment.revision).order_by(Judgment.position, Judgment.revision)
    ).all() == [1, 1, 2]
    main = study_records(session, study).main
    assert dict(zip(main["question"], main["value"], strict=True)) == {
        "first": "form",
        "final": "letter",
    }
    assert main.count("item") == 1


@pytest.mark.parametrize("arms", ["method", "condition"])
def test_an_arm_sees_only_its_own_and_a_dropout_is_replaced_in_theirs(session, join, arms):
    design = {"protocol": "rubric", "arms": arms, "paired": True, "without_explanation": True}
    design |= {"items": 6, "practice": 2, "repeats": 0, "raters": 6}
    study, tokens = opened_study(session, field_run(session, pages=12), people=7, **design)
    for token in tokens[:6]:
        ClientRater(join(token))
    seated = session.scalars(select(Rater).order_by(Rater.participant_id)).all()
    size = 3 if arms == "method" else 2
    assert all(len({r.arm for r in seated[n : n + size]}) == size for n in range(0, 6, size))
    assert len({rater.turns for rater in seated}) == 1
    for rater in seated:
        query = select(Explanation.method, Trial.explained).select_from(Assignment).join(Trial)
        query = (
            query.join(Slot).join(Explanation).where(Assignment.rater_id == rater.participant_id)
        )
        met = {method if explained else None for method, explained in session.execute(query)}
        both = {"occlusion", "rollout_span"}
        assert met == {"no explanation": {None}, "explanation": both}.get(rater.arm, {rater.arm})

    revoke_link(session, participants_of(session, study)[1])
    session.commit()
    newcomer = ClientRater(join(tokens[6]))
    assert "explanation" not in str(newcomer.reply)
    joined = {count.arm: count.joined for count in study_records(session, study).arms}
    assert joined == Counter(rater.arm for rater in [*seated, seated[1]])


def test_each_slot_of_a_field_shows_its_own_value_and_that_values_words(session, join):
    design = {"protocol": "distinction", "methods": ["occlusion"], "items": 4, "checks": 0}
    _study, [token] = opened_study(session, rival_run(session), people=1, **design)
    for item in ClientRater(join(token)).items.values():
        assert len({slot["answer"] for slot in item["slots"]}) == 4
        for slot in item["slots"]:
            assert slot["marks"]["words"][0]["text"] in slot["answer"].split()


@pytest.mark.parametrize("protocol", ["pairwise", "decision"])
def test_methods_that_each_have_one_layer_of_their_own_are_paired(session, protocol):
    run = classifier_run(session, methods=METHODS[:2])
    session.execute(update(Explanation).filter_by(method="gradcam").values(layer="layer4"))
    opened_study(session, run, protocol=protocol)
    assert set(session.scalars(select(Explanation.method).join(Slot))) == set(METHODS[:2])


def test_the_list_of_studies_names_the_task(session, client):
    opened_study(session, small_map_run(session), protocol="pairwise")
    assert "<td>Pairwise</td>" in client.get("/").text
