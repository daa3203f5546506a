import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from assessment import compare_pairs
from assessment.analysis import Upload
from assessment.errors import AssessmentError
from benchmarks.simulated_tasks import Pairs

COLUMNS = ["left", "right", "choice"]


def counted(rows):
    """From (left, right, the left's wins, the right's wins, ties)."""
    choices = ["left", "right", "tie"]
    return pd.DataFrame(
        [
            (left, right, choice)
            for left, right, *counts in rows
            for choice, count in zip(choices, counts, strict=False)
            for _time in range(count)
        ],
        columns=COLUMNS,
    )


def against(figures, reference):
    """Each other method's strength over the reference's, and its standard error."""
    pairs = [c for c in figures["contrasts"] if reference in (c["a"], c["b"])]
    own = {c["a"] if c["b"] == reference else c["b"]: c["se"] for c in pairs}
    strengths = figures["strengths"]
    return {name: strengths[name] - strengths[reference] for name in own}, own


def published(shared, name):
    return json.loads((shared / "studies" / name / "expected.json").read_text())


@pytest.fixture(scope="module")
def table():
    judgments = Pairs({"a": 0.8, "b": 0, "c": -0.5}).study(0).judgments
    frame = pd.DataFrame({key: list(judgments[key]) for key in ("left", "right", "value", "rater")})
    return frame.rename(columns={"value": "choice"}).assign(item=list(judgments["page"]))


@pytest.mark.parametrize("name", ["baseball", "baseball_home"])
def test_the_published_baseball_fits(shared, name):
    games = counted(pd.read_csv(shared / "studies/bradley_terry/baseball.csv").to_numpy())
    figures = compare_pairs(games, side_bias=name == "baseball_home").figures
    expected = published(shared, "bradley_terry")["published"][name]
    assert figures["side_bias"] == pytest.approx(expected["coef"].pop("at.home", None), abs=1e-4)
    expected["se"].pop("at.home", None)
    strengths, errors = against(figures, "Baltimore")
    assert strengths == pytest.approx(expected["coef"], abs=1e-4)
    assert errors == pytest.approx(expected["se"], abs=1e-4)
    assert sum(figures["strengths"].values()) == pytest.approx(0, abs=1e-9)


def test_the_published_citations(shared):
    cited = counted(pd.read_csv(shared / "studies/bradley_terry/citations.csv").to_numpy())
    expected = published(shared, "bradley_terry")["published"]["citations"]["coef"]
    found = against(compare_pairs(cited, side_bias=False).figures, "Biometrika")[0]
    assert found == pytest.approx(expected, abs=1e-4)


def test_davidsons_puddings(shared):
    tasted = pd.read_csv(shared / "studies/pudding_ties/pairs.csv").drop(columns="r_ij")
    figures = compare_pairs(counted(tasted.to_numpy()), side_bias=False).figures
    expected = published(shared, "pudding_ties")["published"]
    strengths, errors = against(figures, "1")
    assert list(strengths.values()) == pytest.approx(expected["log_worth"][1:], abs=3e-4)
    assert list(errors.values()) == pytest.approx(expected["se"][1:], abs=1e-4)
    assert figures["nu"] == pytest.approx(expected["tie"], abs=1e-4)


def test_tone_mapping_trials_against_a_logistic_regression_and_thurstones_scale(shared):
    trials = pd.read_csv(shared / "studies/pwcmp_tmo/trials.csv")
    trials["choice"] = np.where(trials.is_A_selected, trials.condition_A, trials.condition_B)
    figures = compare_pairs(trials, left="condition_A", right="condition_B", item="scene").figures
    sides = pd.get_dummies(trials.condition_A, dtype=float) - pd.get_dummies(trials.condition_B)
    fit = LogisticRegression(C=1e9, tol=1e-10, max_iter=500).fit(sides, trials.is_A_selected)
    assert figures["strengths"] == pytest.approx(
        dict(zip(sides, fit.coef_[0], strict=True)), abs=1e-3
    )
    assert figures["side_bias"] == pytest.approx(fit.intercept_[0], abs=1e-3)
    jod = published(shared, "pwcmp_tmo")["computed_here"]["jod_no_prior_all_observers_mean0"]
    assert sorted(jod, key=jod.get) == sorted(jod, key=figures["strengths"].get)
    assert "Raters: 18, named by “observer”" in figures["read_as"]


def test_ties_with_a_side_bias_maximise_davidsons_likelihood(table):
    def cost(x):
        worth = dict(zip("abc", np.exp([x[0], x[1], -x[0] - x[1]]), strict=True))
        left, right = table.left.map(worth) * np.exp(x[2]), table.right.map(worth)
        tie = np.exp(x[3]) * np.sqrt(left * right)
        chosen = np.select([table.choice == "left", table.choice == "right"], [left, right], tie)
        return -np.log(chosen / (left + right + tie)).sum()

    figures = compare_pairs(table).figures
    found = *list(figures["strengths"].values())[:2], figures["side_bias"], np.log(figures["nu"])
    assert found == pytest.approx(minimize(cost, np.zeros(4)).x, abs=1e-4)
    own = table[(table.left == "a") | (table.right == "a")]
    won = np.where(own.left == "a", "left", "right") == own.choice
    assert figures["win_shares"]["a"] == pytest.approx(
        won.mean() + (own.choice == "tie").mean() / 2
    )


def test_naming_raters_and_items_widens_the_intervals_and_moves_no_estimate(table):
    named, bare = (compare_pairs(frame).figures for frame in (table, table[COLUMNS]))
    assert named["strengths"] == pytest.approx(bare["strengths"])
    assert named["contrasts"][0]["se"] > bare["contrasts"][0]["se"]
    assert (len(named["notices"]), len(bare["notices"])) == (0, 2)


def test_one_rater_supports_no_interval(table):
    [first, *_others] = compare_pairs(table.assign(rater="kim")).figures["contrasts"]
    assert (first["estimate"] > 0, first["ci"]) == (True, None)
    assert "too few raters" in first["reason"]


def test_a_method_that_wins_everything_has_no_strength_and_spoils_no_other():
    others = [("b", "c", 6, 3), ("c", "b", 3, 6)]
    analysis = compare_pairs(counted([("a", "b", 5, 0), ("c", "a", 0, 4), *others]))
    half = np.log(2) / 2
    assert analysis.figures["strengths"] == pytest.approx({"a": None, "b": half, "c": -half})
    assert "no finite estimate" in analysis.figures["strengths_reason"]["a"]
    assert "a won every comparison" in analysis.report().opening.answer


def test_a_graph_in_pieces_has_no_common_scale():
    rows = [("a", "b", 6, 3), ("b", "a", 3, 6), ("c", "d", 2, 2), ("d", "c", 2, 2)]
    analysis = compare_pairs(counted(rows))
    figures = analysis.figures
    assert set(figures["strengths"].values()) == {None}
    assert figures["pieces"] == [["a", "b"], ["c", "d"]]
    assert [c["estimate"] for c in figures["contrasts"][:2]] == pytest.approx([np.log(2), None])
    assert "no common scale: a, b; c, d." in analysis.report().opening.answer


@pytest.mark.parametrize(
    "rows",
    [
        [("a", "b", 9, 0)],
        [("a", "b", 9, 0), ("b", "a", 9, 0)],
        [("a", "b", 0, 0, 5)],
        [("a", "b", 5, 0, 2), ("b", "a", 0, 5, 2)],
    ],
)
def test_answers_that_separate_give_a_reason_and_no_number(rows):
    analysis = compare_pairs(counted(rows))
    assert analysis.figures["strengths"] == {"a": None, "b": None}
    assert "no finite estimate" in analysis.figures["side_bias_reason"]
    assert "a has a win share of" in analysis.report().opening.answer


def test_sides_that_never_change_leave_the_bias_undefined():
    analysis = compare_pairs(counted([("a", "b", 6, 3)]))
    assert analysis.figures["strengths"]["a"] == pytest.approx(np.log(2) / 2)
    assert analysis.figures["side_bias"] is None
    assert "any bias towards one counts as strength" in analysis.report().opening.answer


def test_a_table_as_people_type_it_gives_the_same_figures(table):
    typed = table.copy()
    typed["choice"] = np.where(table.choice == "left", table.left, table.choice.str.title())
    typed["right"] = " " + table.right.str.upper()
    extra = table.head(3).assign(right=["a", "b", "c"], left="a", choice=["tie", "NA", "left"])
    typed = pd.concat([typed.assign(excluded=0), extra.assign(excluded=[0, 0, 1])])
    text = "Results\n\n" + typed.rename(columns=str.title).to_csv(index=False, sep=";")
    figures = compare_pairs(Upload("t.csv", text.encode("utf-16"))).figures
    assert figures["contrasts"] == compare_pairs(table).figures["contrasts"]
    for said in "with itself (1)", "“NA”: 1", "exclusions (answers: 1)":
        assert said in figures["read_as"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("left,right\na,b", "no column “choice”"),
        ("left,right,choice\na,b,left\na,b,1", "line 3: “1” is not on the scale left,tie,right"),
        ("left,right,choice\na,b,left\na,,left", "line 3: the pair lacks one"),
        ("left,right,choice,count\na,b,left,7", "may count comparisons"),
        ("left,right,choice,rater\na,b,left,x\na,b,left,", "line 3: the answer has no item or no"),
        ("left,right,choice,item\na,b,left,x\na,b,left,", "line 3: the answer has no item or no"),
        ("left,right,choice,question\na,b,left,x\na,b,left,y", "name one question"),
        ("left,right,choice\na,a,left", "holds no answers"),
        ("left,right,choice\n" + "".join(f"a,m{n},left\n" for n in range(41)), "from 2 to 40"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(text, cause):
    with pytest.raises(AssessmentError, match=f"^t.csv.*{cause}"):
        compare_pairs(Upload("t.csv", text.encode()))


def test_the_command(table, tmp_path, blindmark):
    table.to_csv(path := tmp_path / "pairs.csv", index=False)
    printed = blindmark("compare", "pairs", path, "--json", "-o", tmp_path / "a.tex").output
    assert json.loads(printed)["strengths"] == compare_pairs(table).figures["strengths"]
    assert r"\label{tab:strengths}" in (tmp_path / "a.tex").read_text()
    assert "a is above c" in blindmark("compare", "pairs", path).output
