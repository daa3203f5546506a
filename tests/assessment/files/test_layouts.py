import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assessment import analyse_ratings
from assessment.analysis import Upload
from assessment.errors import AssessmentError
from tests.factories.rating_tables import (
    CODES,
    NOMINAL_ALPHA,
    advised,
    alpha_of,
    assert_right,
    figures,
    long,
    refusal,
    wide,
)

NAMES = ["kim", "lee", "park", "choi", "jung", "kang"]
WORDS = ["apple", "pear", "plum", "fig", "lime", "kiwi", "melon", "peach", "grape"]


def turned(corner, item="unit{}", raters=NAMES[:3]):
    frame = pd.DataFrame(CODES, [item.format(i) for i in range(1, 6)], raters, dtype="Int64")
    return frame.T.rename_axis(corner).to_csv()


def counted(header="item,cat,dog,cow", zero="0", end=""):
    rows = (
        ",".join([f"i{i}", *(str(codes.count(c) or zero) for c in range(3))]) + end
        for i, codes in enumerate(CODES)
    )
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (wide("012", "kim,lee,박", "{cells}"), "the header does not say"),
        (wide("012", ",kim,lee,박"), "the header does not say"),
        (wide("012", "essay,kim,lee,박", "e{i},{cells}"), "the header does not say"),
        (wide("012", "id,kim,lee,박"), "the header does not say"),
        (turned("subject", "heatmap{}", [1, 2, 3]), "each row seems to be a rater"),
        (turned(""), "each row seems to be a rater"),
        (turned("item"), "each row seems to be a rater"),
        (turned("item", "{}"), "each row may be a rater"),
        (turned("id", "Is map {} good?", [1, 2, 3]), "each row seems to be a rater"),
        (turned("coder", "x{}"), "each row seems to be a rater"),
        (turned("Heure", "x{}", [f"1/2/26 10:0{n}" for n in range(3)]), "seems to be a rater"),
        (wide("012", "item,hard,coder1,coder2,coder3", "{i},1,{cells}"), "the rest: “hard”"),
        (wide("012", "hard,coder1,coder2,coder3", "1,{cells}"), "the rest: “hard”"),
        (wide("012", "item,A,B,C,x", "{i},{cells},1"), "the rest: “x”"),
        (wide("012", "item,sentence,kim,lee,박", "{i},text {i},{cells}"), "“sentence”"),
        (wide("012", "item,year,kim,lee,박", "{i},202{i},{cells}"), "“year”"),
        (wide("012", "item,kim,lee,박,p", "{i},{cells},0.{i}3"), "“p”"),
        (wide("012", "item,kim,lee,박,Min,Max,SD", "{i},{cells},0,2,1"), "“Min”, “Max”, “SD”"),
        (wide("012", "item,rater1,rater2,rater3,c1,c2", "{i},{cells},0,2"), "“c1”, “c2”"),
        (wide("012") + "Moyenne,1,1,0.75\n총계,5,5,3\n", "line 7: “Moyenne”, “총계” may be"),
        (wide("012") + "Total,5,5,3\nRated in May\n", "line 7: “Total” may be computed"),
        (wide("012", "x,kim,lee,박", "e{i},{cells}") + "Max,2,2,2\n", "“Max” may be computed"),
        (long() + "Total,,15\n", "“Total” may be computed"),
        (long("id,essay,coder,grade", "{n},e{i},{rater},{value}"), "what was rated"),
        (long("question,rater,value"), "what was rated"),
        (long("item,who,value"), "who answered"),
        (long("photo,who,stars", "p{i},{rater},{value}"), "who answered"),
        (long("subject,stimulus,response", "{rater},s{i},{value}"), "who answered"),
        (long("subject,image,response", "{rater},s{i},{value}"), "who answered"),
        (wide("012", "item,kim,lee,박,GT", "{i},{cells},1"), "the rest: “GT”"),
        (long("item,rater,fluency,speed", "{i},{rater},{value},1"), "the column of answers"),
    ],
    ids=lambda _value: "",
)
def test_a_doubt_is_refused_and_its_advice_leads_to_the_right_figures(text, cause):
    assert cause in str(refusal(text))
    assert_right(advised(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",yes,no\nyes,20,5\nno,10,15\n", "one rater against another"),
        ("1,2,2\n2,3,3\n3,1,1\n4,1,2\n", "Add a header"),
        ("apple,1,2,2\npear,3,3,3\nplum,1,1,1\nfig,2,2,1\n", "Add a header"),
        (wide("012", "item,reviewer,lee,박"), "Say which columns are raters"),
        (wide("012", "item,kim_x,kim_y,lee_x,lee_y", "{i},{cells},1"), "Say which columns are"),
    ],
)
def test_no_advice_is_given_where_none_is_sure(text, cause):
    error = refusal(text)
    assert (cause in str(error), list(error.advice)) == (True, [])


def test_a_long_list_of_columns_is_advised_as_a_pattern():
    text = turned("name", "How well does map {} cover the text?").replace("\n", ",age\n", 1)
    [advice] = refusal(text, layout="raters-in-rows").advice
    assert advice.options == {"items": "How well does map * cover the text?"}
    assert_right(figures(text, **advice.options))


def test_options_of_two_layouts_are_refused():
    assert "raters belongs to" in str(refusal(wide("012"), layout="counts", raters="kim,lee"))


@pytest.mark.parametrize(
    "text",
    [
        counted(),
        counted("item,yes,no,maybe"),
        counted("subject,text,image,page"),
        counted("item,yes,no,unsure", zero=""),
        counted("item,cat,dog,cow,Total", end=",3"),
        counted("patient,cat,dog,cow") + "\nTotal,5,5,4",
    ],
)
def test_counts_are_not_taken_for_answers(text):
    assert refusal(text).advice[0].options in ({"layout": "counts"}, {"skip": "Total"})
    found = advised(text)
    assert_right(found, NOMINAL_ALPHA)
    assert found["pairs"] == []


@pytest.mark.parametrize("rows", ["7,3 6,4 2,8 9,1", "0.7,0.3 0.25,0.75 1,0 0.5,0.5"])
def test_shares_of_one_total_are_not_taken_for_answers(rows):
    text = "item,cat,dog\n" + "".join(f"i{n},{row}\n" for n, row in enumerate(rows.split()))
    assert "counts of raters" in str(refusal(text))


def test_percentages_are_not_taken_for_a_hundred_raters():
    text = "item,cat,dog\na,75,25\nb,33,66\nc,0,100\n"
    for options in {}, {"layout": "counts"}:
        error = refusal(text, **options)
        assert ("look like shares" in str(error), list(error.advice)) == (True, [])
    assert figures(text, categories="cat,dog")["judgments"] == 299


@pytest.mark.parametrize(
    "text",
    [
        wide("012", "rater 1,rater 2,rater 3", "{cells}") + "5,5,3\n",
        wide("012") + "Promedio,1,1,0.75\n",
    ],
)
def test_a_row_of_sums_or_means_is_refused_whatever_it_is_called(text):
    assert "line 7: the row holds the sums or means" in str(refusal(text))
    assert figures(text, keep=text.split()[-1].split(",")[0], raters="*")["items"] == 6


def test_the_scores_beside_numbered_raters_are_advised_too():
    text = wide("012", "item,rater1,rater2,rater3,s1,s2,s3", "{i},1,2,3,{cells}")
    assert_right(figures(text, **refusal(text).advice[1].options))


def test_a_long_table_that_lacks_a_role_is_not_asked_for_its_layout():
    text = long("item,rater,fluency,speed", "{i},{rater},{value},1")
    assert refusal(text).settings == ("value",)


def test_raters_who_never_agree_are_raters():
    assert figures("item,a,b\n1,0,1\n2,1,0\n3,0,1\n")["raw_agreement"] == 0


def test_counts_give_no_figure_about_a_rater():
    upload = Upload("t.csv", counted().encode())
    analysis = analyse_ratings(upload, layout="counts", scale="cat,dog,cow")
    assert_right(analysis.figures)
    report = analysis.report()
    assert {grid.key.split("-")[0] for grid in report.grids} == {"agreement", "answers"}
    assert report.raw().decode("utf-8-sig").split() == counted().split()


@pytest.mark.parametrize(
    ("row", "cause"),
    [("x,1.5,0,0", "not a count"), ("x,1e12,0,0", "than the limit"), ("i0,1,1,1", "two rows")],
)
def test_what_cannot_be_counts_is_refused(row, cause):
    assert cause in str(refusal(f"{counted()}\n{row}", categories="cat,dog,cow"))


@st.composite
def rated(draw, raters):
    """Answers on five points that follow each item's merit, with the names of items and raters."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    rater, item = draw(raters), draw(st.sampled_from(["{}", "q{}", "s{}", "{}.png", ""]))
    width = draw(st.integers(2, 6))
    # Where neither side's names tell, only there being more items than raters does.
    height = draw(st.integers(2 if "rater" in rater else width + 1, 9))
    merit = np.resize([1, 5, 3, 2, 4], height)[:, None]
    codes = np.clip(merit + rng.integers(-1, 2, (height, width)), 1, 5)
    items = [item.format(n + 1) or WORDS[n] for n in range(height)]
    return pd.DataFrame(codes, items, [rater.format(n + 1) or NAMES[n] for n in range(width)])


def assert_same_or_refused(text, frame, read=figures):
    try:
        found = read(text)
    except AssessmentError:
        return
    assert (found["items"], found["raters"]) == frame.shape
    assert found["alpha"] == pytest.approx(alpha_of(frame))


@given(
    rated(st.sampled_from(["rater {}", "coder_{}", "R{}", "w{}", ""])),
    st.sampled_from(["item", "id", "", "name", "rater"]),
)
def test_a_table_with_its_rows_and_columns_swapped_gives_the_same_figures_or_a_refusal(
    frame, corner
):
    for table in frame, frame.T:
        assert_same_or_refused(table.rename_axis(corner).to_csv(), frame)
    stated = figures(frame.T.rename_axis("rater").to_csv(), items="*")
    assert stated["alpha"] == pytest.approx(alpha_of(frame))


@given(
    rated(st.sampled_from(["rater {}", "Annotator{}", "R{}", "w{}"])),
    st.sampled_from(["difficulty", "x", "kim", "length 2", "2024", "Max", ""]),
    st.data(),
)
def test_a_stray_column_beside_numbered_raters_gives_the_same_figures_or_a_refusal(
    frame, title, data
):
    cells = st.lists(st.integers(1, 5), min_size=len(frame), max_size=len(frame))
    stray = frame.rename_axis("item")
    stray.insert(data.draw(st.integers(0, frame.shape[1])), title, data.draw(cells))
    for text in stray.to_csv(), stray.T.rename_axis("item").to_csv():
        assert_same_or_refused(text, frame)
        if "rater" in frame.columns[0]:
            assert_same_or_refused(text, frame, advised)


@pytest.mark.parametrize("votes", [(3, 6), (2, 11), (20, 41)])
def test_counts_with_uneven_totals_and_empty_cells_for_zero_are_refused(votes):
    rng = np.random.default_rng(0)
    counts = rng.multinomial(rng.integers(*votes, 100), rng.dirichlet([0.3] * 3, 100))
    frame = pd.DataFrame(counts, columns=["cat", "dog", "cow"], dtype="Int64").rename_axis("item")
    text = frame.mask(frame == 0).to_csv()
    assert "counts of raters" in str(refusal(text))
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert advised(text)["alpha"] == pytest.approx(expected)


@pytest.mark.parametrize("each", [2, 3, 4])
def test_raters_who_share_out_the_items_and_answer_by_chance_are_raters(each):
    rng = np.random.default_rng(each)
    is_asked = rng.random((100, 4)).argsort() < each
    frame = pd.DataFrame(rng.integers(1, 6, (100, 4)), columns=NAMES[:4]).where(is_asked)
    found = figures(frame.rename_axis("item").to_csv())
    assert found["alpha"] == pytest.approx(alpha_of(frame))
