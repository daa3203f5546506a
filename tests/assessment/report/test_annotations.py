from dataclasses import replace

import pytest

from assessment import analyse_spans
from assessment.analysis import Upload
from assessment.records import Annotation, AnnotationStudy, Facts, GoldRecord
from assessment.report.annotations import annotation_report
from assessment.report.model import Link
from tests.factories.analysis import span, table_of

ABSENT, RIGHT, WRONG = span(status="absent"), span(1, 2, text="김해 시장"), span(1, text="김해")


def judgment(page, annotator, answer, **more):
    return Annotation(page=page, annotator=annotator, fields={"발신명의": answer}, **more)


def report_of(annotations, gold=()):
    facts = Facts(title="Forms", simulated=frozenset({"B"}))
    gold = [
        GoldRecord(page=page, fields={"발신명의": answer}, adjudicated=True)
        for page, answer in gold
    ]
    links = {"p1": "/look/p1"}
    return annotation_report(
        AnnotationStudy(
            facts=facts, fields=["발신명의"], annotations=annotations, gold=gold, links=links
        )
    )


def test_table_4_of_the_kodocxai_paper():
    """The paper gives only the totals, so these are pages that add up to them."""
    sealed = replace(RIGHT, status="string_na")
    before = (
        [(RIGHT, RIGHT)] * 49 + [(RIGHT, sealed)] * 2 + [(RIGHT, span(9))] + [(ABSENT, ABSENT)] * 6
    )
    before += [(RIGHT, ABSENT)] * 2
    annotations = [
        judgment(f"p{i}", name, answer)
        for i, pair in enumerate(before)
        for name, answer in zip("AB", pair, strict=True)
    ]
    annotations += [
        judgment(f"p{i}", name, ABSENT, revision=2, guideline=2)
        for i in (51, 58, 59)
        for name in "AB"
    ]
    found = {
        stage: [
            round(row[key].value, 3) for key in ("Status agreement", "Exact span", "Span Jaccard")
        ]
        for (_field, stage), row in table_of(report_of(annotations), "guidelines").items()
    }
    assert found == {
        "Before guideline 2": [0.933, 0.981, 0.981],
        "After guideline 2": [0.967, 1, 1],
    }


def test_disagreements_and_flags_link_to_their_pages_and_gold_replaces_nobody():
    annotations = [
        judgment("p1", "A", RIGHT),
        judgment("p1", "B", WRONG, flagged=True, note="Seal"),
    ]
    annotations += [judgment("p2", "A", RIGHT), judgment("p2", "B", WRONG)]
    annotations += [
        judgment("p2", "B", RIGHT, revision=2),
        judgment("p2", "C", ABSENT, skipped=True),
    ]
    report = report_of(annotations, [("p1", RIGHT), ("p2", RIGHT)])
    assert table_of(report, "fields")["발신명의"]["Span Jaccard"].value == 0.75
    after = table_of(report, "adjudication")["발신명의", "After adjudication"]
    assert after["Span Jaccard"].value == (0.75 + 1) / 2
    [dispute] = table_of(report, "disagreements").values()
    assert (dispute["Page"], dispute["Other answer"]) == (
        Link("p1", "/look/p1"),
        "B (simulated): 김해",
    )
    flags = table_of(report, "flags")
    assert (flags["p1"]["Note"], flags["p2"]["Mark"]) == ("Seal", "skipped")
    assert table_of(report, "contents")["발신명의"]["Mean characters"].value == 4


def test_draft_accuracy_acceptance_anchoring_and_time():
    # Draft, answer, gold, withheld
    cases = [
        (WRONG, WRONG, RIGHT, False),
        (RIGHT, RIGHT, RIGHT, False),
        (ABSENT, RIGHT, RIGHT, False),
    ]
    cases += [
        (WRONG, RIGHT, RIGHT, True),
        (RIGHT, RIGHT, RIGHT, True),
        (WRONG, ABSENT, ABSENT, True),
    ]
    annotations = [
        judgment(
            f"p{i}",
            "A",
            answer,
            drafts={"발신명의": draft},
            drafts_withheld=withheld,
            seconds=10 + 20 * withheld,
        )
        for i, (draft, answer, _gold, withheld) in enumerate(cases)
    ]
    annotations += [replace(a, revision=2, seconds=1) for a in annotations]
    report = report_of(annotations, [(f"p{i}", case[2]) for i, case in enumerate(cases)])

    def values(key):
        return [cell.value for cell in list(table_of(report, key)["발신명의"].values())[1:]]

    assert values("draft-accuracy") == [2 / 5, 4 / 5, 4 / 5]
    assert values("draft-acceptance") == pytest.approx([1, 1 / 3, 2 / 3])
    time = table_of(report, "time")
    assert (time["Drafts shown"]["Median"].value, time["Drafts withheld"]["Median"].value) == (
        11,
        31,
    )


def test_the_raw_export_gives_the_same_figures():
    drawn = [span(3, text="=1", boxes=[(left, 0, 10, 10)]) for left in (0, 1)]
    answers = {"A": [RIGHT, ABSENT, drawn[0]], "B": [WRONG, ABSENT, drawn[1]], "C": [RIGHT, RIGHT]}
    annotations = [
        judgment(f"p{i}", name, a) for name in answers for i, a in enumerate(answers[name])
    ]
    report = report_of([*annotations, judgment("p1", "C", ABSENT, revision=2)])
    again = analyse_spans(Upload("raw.csv", report.raw())).report()
    for key in "fields", "pairs":
        assert table_of(again, key) == table_of(report, key)
    assert table_of(again, "fields")["발신명의"]["Box IoU"].value == 0.9


def test_a_study_without_judgments_has_no_sections():
    assert report_of([]).sections == []


def test_a_field_that_nothing_drafts_is_no_failure_of_the_drafts():
    both = {"a": RIGHT, "b": RIGHT}
    study = AnnotationStudy(
        facts=Facts(title="Forms"),
        fields=["a", "b"],
        annotations=[Annotation(page="p", annotator="A", fields=both, drafts={"a": RIGHT})],
        gold=[GoldRecord(page="p", fields=both, adjudicated=False)],
    )
    table = table_of(annotation_report(study), "draft-accuracy")
    assert {name: row["Accuracy"].value for name, row in table.items()} == {"a": 1, "All fields": 1}


@pytest.mark.parametrize("first", [RIGHT, ABSENT])
def test_a_field_that_only_one_found_is_the_first_finding(first):
    answers = {"p1": (first, first), "p2": (RIGHT, ABSENT)}
    report = report_of(
        [
            judgment(page, name, answer)
            for page, pair in answers.items()
            for name, answer in zip("AB", pair, strict=True)
        ]
    )
    assert report.findings[0] == "The annotators differ on 1 of the 2 fields that they share."
    assert report.opening.answer.startswith(report.findings[0])
    assert report.opening.answer.endswith("only where both found it.") == (first is RIGHT)
