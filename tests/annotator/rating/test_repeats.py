"""A repeat tests what a rater prefers, and not where it stood."""

import pytest

from annotator.rating.designs import design_of
from annotator.rating.records import study_records
from annotator.reports.operations import export_report
from annotator.studies.operations import close_study
from tests.annotator.rating.test_questions import raw_rows
from tests.annotator.rating.test_task_orders import orders
from tests.annotator.rating.test_tasks import shown_to
from tests.assessment.report.test_ratings import table_of
from tests.factories.classification import classifier_run
from tests.factories.rating import ClientRater, opened_study, small_map_run

DESIGN = {"items": 10, "practice": 0, "checks": 0, "repeats": 4}
#: An organiser's question that names a place, in words that Blindmark cannot read.
SHARPER = {
    "name": "sharper",
    "prompt": "Is A the sharpest?",
    "choices": [{"value": "yes"}, {"value": "no"}],
}


@pytest.mark.parametrize("task", ["pairwise", "distinction"])
def test_every_slot_of_a_repeat_has_moved(session, task):
    study, _tokens = opened_study(session, classifier_run(session), protocol=task, **DESIGN)
    for order in orders(session, study, 20):
        first = {turn.id: turn.arrangement or (0, 1) for turn in order if turn.role == "main"}
        repeats = [turn for turn in order if turn.role == "repeat"]
        assert len(repeats) == 4
        for turn in repeats:
            places = zip(first[turn.id], turn.arrangement or (0, 1), strict=True)
            assert all(before != now for before, now in places)


@pytest.mark.parametrize("task", ["pairwise", "distinction"])
def test_one_who_keeps_to_a_place_is_told_from_one_who_keeps_to_a_choice(session, join, task):
    rules = {"min_repeat_agreement": 0.75}
    protocol = {"preset": task, "questions": [SHARPER]}
    study, tokens = opened_study(
        session, classifier_run(session), people=2, protocol=protocol, exclusions=rules, **DESIGN
    )

    def at(place):
        own = {"choice": str(place + 1), "confidence": "2"}
        if task == "pairwise":
            own = {"preference": ("left", "right")[place]}
        return own | {"sharper": "no" if place else "yes"}

    def favourite(item):
        slots = [(each.method, str(look.root)) for each, look in shown_to(session, item)]
        return at(slots.index(min(slots)))

    ClientRater(join(tokens[0])).finish(lambda item: at(0))
    ClientRater(join(tokens[1])).finish(favourite)
    assert list(study_records(session, study).excluded) == ["P1"]
    assert b"P1" in export_report(session, study, ["html"])[0]
    close_study(session, study)
    records = study_records(session, study)
    table = table_of(design_of(study).protocol.report(records), "raters")
    lazy, steady = (table[name]["Same answer on repeats"] for name in ("P1", "P2"))
    assert (lazy.value, steady.value) == (0, 1)
    assert steady.n_text == "n = 4 answers"

    chosen = {}
    for row in raw_rows(session, study):
        if row["question"] in ("preference", "choice"):
            meant = row[row["value"]] if task == "pairwise" else row["value"]
            chosen.setdefault((row["rater"], row["item"]), []).append(meant)
    twice = [(rater, len(set(own))) for (rater, _item), own in chosen.items() if len(own) == 2]
    assert twice == [("P1", 2)] * 4 + [("P2", 1)] * 4


@pytest.mark.parametrize(
    ("names", "repeats", "said"), [("ab", 3, "n = 6 answers"), ("a", 1, "n = 1 answer")]
)
def test_the_report_says_what_it_counts(session, join, names, repeats, said):
    questions = [SHARPER | {"name": name} for name in names]
    protocol = {"title": "Rate", "instructions": "Look.", "questions": questions}
    design = DESIGN | {"repeats": repeats, "decoys": 0, "protocol": protocol}
    study, [token] = opened_study(session, small_map_run(session), people=1, **design)
    ClientRater(join(token)).finish(lambda item: dict.fromkeys(names, "yes"))
    table = table_of(design_of(study).protocol.report(study_records(session, study)), "raters")
    assert table["P1"]["Same answer on repeats"].n_text == said
