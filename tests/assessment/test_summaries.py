import krippendorff
import pandas as pd
import pytest

from assessment import analyse_ratings
from assessment.analysis import Upload
from assessment.errors import AssessmentError

ANSWERS = pd.DataFrame(
    [[1, 2, 1], [3, 3, 5], [4, 5, 4], [2, 1, 4], [5, 5, 5]],
    index=pd.Index(list("pqrtu"), name="item"),
    columns=["kim", "lee", "park"],
)
STATISTICS = {
    **{"Mean": "mean", "M": "mean", "Ø": "mean", "Median": "median", "Varianz": "var"},
    **{"SD": "std", "S.D.": "std", "Std. Dev.": "std", "표준편차": "std", "SEM": "sem"},
    **{"Min": "min", "Max": "max", "Maximum": "max", "N": "count"},
}


def figures(frame, **options):
    return analyse_ratings(Upload("t.csv", frame.to_csv().encode()), **options).figures


def assert_read_as(frame, answers):
    found = figures(frame)
    assert (found["items"], found["raters"]) == answers.shape
    expected = krippendorff.alpha(answers.T.to_numpy(float), level_of_measurement="ordinal")
    assert found["alpha"] == pytest.approx(expected)


def with_columns(titles, places=2, answers=ANSWERS):
    computed = {title: answers.agg(STATISTICS[title], axis=1).round(places) for title in titles}
    return answers.assign(**computed)


def with_rows(titles, places=2):
    return with_columns(titles, places, ANSWERS.T).T


@pytest.mark.parametrize("add", [with_columns, with_rows])
@pytest.mark.parametrize("places", [1, 2, 15])
@pytest.mark.parametrize(
    "titles",
    [
        *(["SD"], ["S.D."], ["Std. Dev."], ["Ø"], ["Varianz"], ["SEM"], ["Median"]),
        *(["M", "SD"], ["Min", "Max"], ["Mean", "Median"], ["N", "Mean", "표준편차", "Min", "Max"]),
    ],
)
def test_statistics_of_the_answers_are_no_raters_and_no_items(add, titles, places):
    assert_read_as(add(titles, places), ANSWERS)


def test_the_columns_that_are_left_out_are_named():
    assert figures(with_columns(["SD", "Min", "Max"]))["left_out"] == ["SD", "Min", "Max"]
    assert figures(with_columns(["Maximum"]))["left_out"] == ["Maximum"]


@pytest.mark.parametrize("add", [with_columns, with_rows])
def test_a_maximum_that_could_be_called_max_is_refused(add):
    with pytest.raises(AssessmentError, match="“Max” may be computed from the other answers"):
        figures(add(["Max"]))


@pytest.mark.parametrize(
    "rows", ["item,a,b,MW p,5,5,5 q,1,1,1 r,2,4,3", "item,a,b p,3,3 q,1,2 r,4,1 count,3,3"]
)
def test_answers_that_equal_a_statistic_by_chance_are_not_dropped(rows):
    with pytest.raises(AssessmentError, match="may be computed"):
        analyse_ratings(Upload("t.csv", rows.replace(" ", "\n").encode()))


def test_naming_the_raters_settles_the_doubt():
    assert figures(with_columns(["Max"]), raters="kim,lee,park,Max")["raters"] == 4


def test_a_row_below_the_means_that_follows_from_nothing_is_refused():
    frame = with_rows(["Mean"])
    frame.loc["SD"] = [1, 2, 3]
    with pytest.raises(AssessmentError, match="line 8: “SD” may be computed"):
        figures(frame)


@pytest.mark.parametrize("name", ["Max", "Min", "M", "SD", "M.D.", "N"])
def test_raters_and_items_may_have_the_name_of_a_statistic(name):
    renamed = ANSWERS.rename(columns={"lee": name})
    assert_read_as(renamed, ANSWERS)
    assert_read_as(with_columns(["Varianz"], answers=renamed), ANSWERS)
    assert_read_as(ANSWERS.iloc[::-1].rename(index={"p": name}).drop("q"), ANSWERS.drop("q"))


def test_a_rater_near_the_mean_is_a_rater():
    frame = pd.DataFrame({"a": [0.11, 0.52, 0.93], "b": [0.15, 0.58, 0.87], "M": [0.14, 0.56, 0.9]})
    assert figures(frame)["raters"] == 3


@pytest.mark.parametrize(
    "rearrange",
    [
        lambda cells: ["", *cells],
        lambda cells: [*cells[1:], cells[0]],
        lambda cells: [*cells, "checked" if cells[1] else ""],
    ],
)
def test_the_title_may_stand_in_any_column_and_a_remark_below(rearrange):
    lines = [*with_rows(["Mean", "SD"]).to_csv().splitlines(), "Rated in May,,,"]
    text = "\n".join(",".join(rearrange(line.split(","))) for line in lines)
    found = analyse_ratings(Upload("t.csv", text.encode())).figures
    assert (found["items"], found["alpha"]) == (5, figures(ANSWERS)["alpha"])


@pytest.mark.parametrize(
    "rows",
    [
        "item,field,a,b 1,date,1,1 2,company,2,2 3,total,3,3",
        "item,a,b date,good,good company,bad,good total,bad,bad",
    ],
)
def test_a_row_for_the_field_total_is_an_item(rows):
    assert analyse_ratings(Upload("t.csv", rows.replace(" ", "\n").encode())).figures["items"] == 3
