import json
import re
from dataclasses import replace
from datetime import UTC, datetime

import pandas as pd
import pytest
from lxml import html

from assessment import analyse_metrics
from assessment.errors import AssessmentError
from assessment.records import Facts, RatingStudy, RegisteredPlan, Scale
from assessment.report.formats import formats_of, render
from assessment.report.model import Grid, Section
from assessment.report.ratings import rating_report
from assessment.statistics.figures import ITEMS, Figure
from benchmarks.simulated_ratings import simulated_study
from tests.factories.analysis import Rating, columns_of, table_of, uneven_table
from tests.factories.r import run_script

SIX = Scale(key='a "q"', title="Good?", labels=tuple("123456"), scores=(1, 2, 3, 4, 5, 6))
COLOUR = Scale(key="색", title="Which?", labels=("red", "blue", "unused"), level="nominal")
NAMES = {"a": '=a"); stop("', "b": "발신\\", "c": "NA"}


def study_of(ratings, question=SIX, **more):
    return RatingStudy(
        facts=Facts(title="T"), questions=[question], judgments=columns_of(ratings), **more
    )


def uneven(**changes):
    """`changes` gives other attributes, each as a function of a row."""
    return [
        Rating(r.item, r.rater, SIX.key, str(r.rating), page=r.page, layer=r.layer)._replace(
            **{"method": NAMES[r.method]} | {name: make(r) for name, make in changes.items()}
        )
        for r in uneven_table().itertuples()
    ]


def plan_of(first, second, question=SIX.key):
    about = {"question": question, "is_accuracy": False, "factor": "method"}
    when = datetime(2027, 1, 2, tzinfo=UTC)
    return RegisteredPlan(**about, first=first, second=second, digest="ab", frozen_at=when)


def test_one_plot_and_one_table_stand_before_the_folded_appendix():
    report = rating_report(simulated_study(6, 8, 3))
    page = html.fromstring(render(report, "html"))
    [table, plot] = (page.xpath(f"//{tag}[not(ancestor::details)]") for tag in ("table", "figure"))
    assert (len(table), len(plot), page.xpath("//details[@open]")) == (1, 1, [])
    headings = [h2.text for h2 in page.xpath("//h2")]
    assert headings == ["Findings", "Agreement", "People and exclusions", "Methods", "Appendix"]
    assert page.xpath("//*[@data-table]/@data-table").count("primary") == 1
    assert len(page.xpath("//table")) == len(report.grids)
    assert report.opening.answer.startswith("“Heatmap” (× = 0, ✓ = 0.6, ✓✓ = 1), by method:")
    assert page.text_content().count("3 raters gave") == report.methods.count("3 raters gave") == 1


def test_the_planned_contrast_leads_though_others_are_larger():
    report = rating_report(study_of(uneven(), plan=plan_of("NA", NAMES["b"])))
    rows = table_of(report, "primary")
    assert report.opening.answer.startswith("Planned, on “Good?”")
    assert [row["Analysis"] for row in rows.values()] == ["planned", "exploratory", "exploratory"]
    assert set(next(iter(rows))) == {"NA", NAMES["b"]}
    full = table_of(report, f"differences-method-{SIX.key}")[NAMES["a"], "NA"]
    assert rows["NA", NAMES["a"]]["Difference"].value == -full["Difference"].value


def test_nothing_stands_in_for_a_plan_that_cannot_be_tested():
    report = rating_report(study_of(uneven(), plan=plan_of("x", "y", question="unasked")))
    assert "lacks the judgments" in report.opening.answer
    assert "R" not in formats_of(report)


def test_a_blind_study_opens_with_agreement_and_has_nothing_by_method():
    coloured = uneven(question=lambda r: "색", value=lambda r: COLOUR.labels[r.rating % 2])
    study = study_of([*uneven(), *coloured], plan=plan_of("NA", NAMES["b"]), blind=True)
    report = rating_report(replace(study, questions=[SIX, COLOUR]))
    assert "ordinal α is" in report.opening.answer
    assert not [b.key for s in report.parts for b in s.blocks if re.search("method|prim", b.key)]
    with pytest.raises(AssessmentError, match="no fitted comparison"):
        render(report, "R")


def test_a_table_or_column_with_nothing_in_it_gives_way_to_its_reason():
    missing, section = Figure(None, 0, ITEMS, reason="too few"), Section("S")
    section.add(Grid("empty", "Empty", ["", "x"], [["a", missing], ["b", None]]))
    section.add(Grid("half", "Half", ["", "x", "y"], [["a", missing, 1]]))
    report = replace(rating_report(study_of([])), sections=[section])
    page = html.fromstring(render(report, "html"))
    assert page.xpath("//thead//th/text()") == ["y"]
    assert all(f"“{name}” is left out: too few." in page.text_content() for name in ("Empty", "x"))
    data = json.loads(render(report, "json"))
    assert (list(data["tables"]), data["omitted"]) == (
        ["half"],
        ["S: “Empty” is left out: too few."],
    )
    assert data["tables"]["half"]["rows"][0][1]["reason"] == "too few"


def test_a_nominal_question_has_its_shares_by_method():
    rows = [
        (f"{method}{page}", f"R{rater}", f"p{page}", method, (page * rater + page) % 5 < share)
        for method, share in (("x", 1), ("y", 4))
        for page in range(10)
        for rater in range(6)
    ]
    ratings = [
        Rating(item, rater, "색", "red" if is_red else "blue", page=page, method=method)
        for item, rater, page, method, is_red in rows
    ]
    table = table_of(rating_report(study_of(ratings, COLOUR)), "answers-method-색")
    for method, share in pd.DataFrame(rows).groupby(3)[4].mean().items():
        assert list(table[method]) == ["Method", "red", "blue"]
        red, blue = table[method]["red"], table[method]["blue"]
        assert (red.value, blue.value) == pytest.approx((share, 1 - share))
        assert 0 <= red.interval[0] < share < red.interval[1] <= 1


def test_latex_tables_have_labels_and_a_line_a_cell_and_can_be_chosen():
    report = rating_report(simulated_study(6, 8, 3))
    text = render(report, "tex").decode()
    labels = re.findall(r"\\label\{(.*?)\}", text)
    assert len(set(labels)) == text.count(r"\begin{table}") == text.count(r"\begin{tabular}")
    chosen = render(report.only(["scores-method-score"]), "tex").decode()
    assert r"\caption{Scores by method: “Heatmap”}\label{tab:scores-method-score}" in chosen
    [table] = re.findall(r"\\begin\{table\}.*?\\end\{table\}", chosen, re.DOTALL)
    assert report.notices[0] in table
    with pytest.raises(AssessmentError, match=r"no table or plot “nope”\. It has: primary, "):
        report.only(["nope"])


def test_metrics_are_plotted_by_data_set_and_method():
    frame = pd.DataFrame(
        (data, method, n / 4, n / 4 + gap * (n < 3))
        for data, gap in (("CB55", 0.1), ("UTP", 0.2))
        for method in ("lrp", "gradcam")
        for n in range(4)
    ).set_axis(["data", "method", "human", "acs"], axis=1)
    report = analyse_metrics(frame, human="human", metrics="acs", by=["data", "method"]).report()
    errors = {label: figure.value for label, figure in report.plots[0].dots.rows}
    assert errors["CB55 · LRP · ACS"] == pytest.approx(0.75 * 0.1**2)
    assert errors["UTP · Grad-CAM · ACS"] == pytest.approx(0.75 * 0.2**2)
    svg = render(report.only(["metrics"]), "svg").decode()
    assert all(name in svg for name in ("CB55", "UTP", "Grad-CAM", "Constant"))


def test_many_groups_are_summed_up_by_their_intervals():
    frame = pd.DataFrame(
        {"group": group, "human": n / 29, "near": n / 30, "far": 1 - n / 29}
        for group in "abcdefg"
        for n in range(30)
    )
    report = analyse_metrics(frame, human="human", metrics="near,far", by=["group"]).report()
    assert report.opening.answer.endswith("than a constant: near 7; far 0.")


def test_names_reach_the_r_script_as_text():
    script = render(rating_report(study_of(uneven())), "R").decode("ascii")
    assert r"'=a\U{22}); stop(\U{22}" in script
    assert "lmer(score ~ 0 + level + layer + (1 | rater) + (1 | rater:level) + (1 | page)" in script


DESIGNS = {
    "planned": study_of(uneven(), plan=plan_of("NA", NAMES["b"]), excluded={"R0": "fast"}),
    "between raters": study_of(uneven(rater=lambda r: r.rater + r.method, page=lambda r: "")),
    "confounded": study_of(uneven(layer=lambda r: "own" if r.method == "a" else r.layer)),
    "wholly confounded": study_of(uneven(layer=lambda r: r.method)),
    "accuracy": study_of(
        uneven(expected=lambda r: "4", explained=lambda r: r.method != "a", layer=lambda r: "")
    ),
    "no random term": study_of(
        uneven(rater=lambda r: str(r.Index), item=lambda r: str(r.Index), page=lambda r: "")
    ),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_r_arrives_at_the_reports_figures(design, tmp_path):
    said = run_script(rating_report(DESIGNS[design]), tmp_path)
    gaps = re.search(r"report: (\S+) in an estimate, (\S+)% in", said)
    assert float(gaps[1]) < 0.001
    assert float(gaps[2]) < 1
