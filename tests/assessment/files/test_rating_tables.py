import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from assessment import analyse_metrics, analyse_ratings
from assessment.analysis import Upload
from assessment.errors import AssessmentError
from tests.factories.rating_tables import (
    ALPHA,
    CODES,
    NOMINAL_ALPHA,
    advised,
    assert_right,
    figures,
    long,
    refusal,
    wide,
)

QUOTED = "“poor”, “so, so”, “good”"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (wide("012"), {}),
        (wide(["×", "✓", "✓✓"], missing="NA"), {}),
        (wide(["X", "v", "VV"], missing="n/a"), {}),
        (wide(["❌", "✔️", "✔️ ✔️"], missing="-"), {}),
        (wide(["✗", "√", "√√"]), {"encoding": "utf-16"}),
        (wide(["0", "0,6", "1,0"], "Pilot\n\nitem;kim;lee;박", "{i};{cells}", ";"), {}),
        (wide(["나쁨", "보통", "좋음"]), {"scale": "나쁨,보통,좋음", "encoding": "cp949"}),
        (wide(["Poor", " FAIR", "good"]), {"scale": "poor, fair, good"}),
        (wide(["1 - poor", "2 - fair", "3 - good"]), {"level": "ordinal"}),
        (wide("012", "image,method,kim,lee,박", "a.png,m{i},{cells}"), {}),
        (wide("012") + "Mean,1,1,0.75\n", {}),
        (wide("012", "field,kim,lee,박", "f{i},{cells}").replace("f5", "total"), {"item": "field"}),
        (
            wide(["no", "label", "yes"], "essay,kim,lee,박", "e{i},{cells}"),
            {"scale": "no,label,yes", "item": "essay"},
        ),
        (wide("012", "Pilot, March, Seoul, final\nitem,kim,lee,박"), {}),
        (long(), {}),
        (long().replace("2,kim", "2,Ｋｉｍ").replace("3,lee", "3,Lee."), {}),
        (long("Score,Annotator,Item ID", "{value},{RATER},{i}"), {}),
        (long("x,y,z"), {"item": "x", "rater": "y", "value": "z"}),
        (long() + "1,KIM,0\n", {"duplicates": "first"}),
        (long("item,rater,value\n1,kim,0"), {"duplicates": "last"}),
        (long("item,rater,value,role", "{i},{rater},{value},expert"), {}),
        (wide("012", "item,AB,CH,JK"), {}),
        (wide("012", "participant,kim,lee,박"), {"item": "participant"}),
        (wide("012", "item,kim,lee,박,excluded", "{i},{cells},no") + "6,0,2,0,yes\n", {}),
        (long("item,rater,value,excluded", "{i},{rater},{value},") + "6,kim,0,blurred\n", {}),
        (wide("012", "No,lee,박", "{cells}"), {"raters": "No,lee,박"}),
        (wide("012", "kim,Page,박", "{cells}"), {"raters": "kim,Page,박"}),
        (wide("012", "item,kim,lee,박,excluded", "{i},{cells},FALSCH") + "6,0,2,0,WAHR\n", {}),
        (long("Item;Bewerter;Bewertung", "{i};{rater};{value}"), {}),
        (long().replace("2,kim", "002,kim").replace("3,lee", "3.0,lee"), {}),
        (long().replace("1,kim", "1,O’Neil").replace("kim", "O'Neil"), {}),
        (wide(["0점", "1점", "2점"]).replace("1점", "1", 1), {}),
        (wide("012"), {"scale": "0~2"}),
        (wide("012", "item;kim;lee;박", "{i};{cells}", ";", "#NV"), {}),
        (wide("012", "rater1,Rater 2,rater_3", "{cells}"), {}),
        (wide("012", "essay,coder A,coder B,coder C", "e{i},{cells}"), {}),
        (wide("012", "No,item,text,kim,lee,박,Mean,notes,gold", "{i},{i},t,{cells},1.5,hm,2"), {}),
        (wide("012", "item,kim,lee,박,Remarks", "{i},{cells},hm"), {}),
        (wide("012", ",item,kim,lee,박", "{i},p{i},{cells}"), {}),
        (long("item,rater,stars") + "Mean,,1.2\n", {}),
        (long().replace("\n5,", "\nmean,"), {}),
        (wide("012").replace("\n5,", "\nMean,"), {"keep": "mean"}),
        (wide("012").replace("\n5,", "\nMax,"), {"keep": "Max"}),
        (wide(["poor", "so, so", "good"], "item;a;b;c", "{i};{cells}", ";"), {"scale": QUOTED}),
    ],
    ids=lambda _value: "",
)
def test_every_spelling_gives_the_clean_result(text, options):
    assert_right(figures(text, **options))


def test_controls_enter_no_figure():
    main = long("item,rater,value,role", "{i},{rater},{value},Main")
    controls = [f"d{i},{r},7,decoy\n1,{r},0,repeat\n" for i in range(9) for r in ("kim", "lee")]
    with_controls, without = figures(main + "".join(controls)), figures(long())
    assert "controls, skips and exclusions (answers: 36)" in with_controls.pop("read_as")
    del without["read_as"]
    assert with_controls | {"scale": None} == without | {"scale": None}


def test_an_unused_point_keeps_its_place_in_a_weighted_kappa():
    a, b = [1, 2, 5, 5, 1, 2], [2, 2, 5, 2, 1, 1]
    text = "item,a,b\n" + "".join(f"{i},{a[i]},{b[i]}\n" for i in range(6))
    expected = cohen_kappa_score(a, b, labels=[1, 2, 3, 4, 5], weights="quadratic")
    for options in {}, {"scale": "1..5"}:
        assert figures(text, **options)["pairs"][0]["kappa_quadratic"] == pytest.approx(expected)


def test_words_are_nominal_and_have_no_weighted_kappa():
    result = figures(wide(["cat", "dog", "None"]))
    expected = krippendorff.alpha(np.array(CODES, dtype=float).T, level_of_measurement="nominal")
    assert (result["level"], result["alpha"]) == ("nominal", pytest.approx(expected))
    assert result["pairs"][0]["kappa_quadratic"] is None
    assert "no known order" in result["pairs"][0]["kappa_quadratic_reason"]


def test_a_data_frame_is_a_table():
    frame = pd.DataFrame(CODES, columns=["kim", "lee", "박"])
    assert analyse_ratings(frame, raters="*").figures["alpha"] == pytest.approx(ALPHA)
    assert analyse_ratings(frame.rename_axis("item")).figures["alpha"] == pytest.approx(ALPHA)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (wide(["bad", "ok", "good"]), {"level": "ordinal"}, "no known order.*as the scale"),
        (long() + "1,Kim,0\n", {}, "line 16: kim answered item 1 twice.*line 2.*duplicates"),
        (wide("012") + "6,1,two,1\n", {}, "line 7: “two” is unlike.*missing"),
        (wide("012"), {"scale": "1..5"}, "line 4: “0” is not on the scale 1..5"),
        (wide("012"), {"scale": "good"}, "is not a scale"),
        (wide("012"), {"raters": "kim,choi"}, "no column “choi”. The columns are: item, kim"),
        (
            long("item,rater,value,method", "{i},{rater},{value},m{n}"),
            {},
            "several pages, methods.*columns that name an item",
        ),
        (wide("012", "0,2,1,0"), {}, "first row holds answers"),
        (long("item,rater,score,label", "{i},{rater},{value},x"), {}, "name the column of answers"),
        (long() + ",kim,1\n", {}, "line 16: the answer has no item"),
        ("item,a,b\n1,cat,#REF!\n2,dog,dog\n", {}, "line 2: a spreadsheet.*“#REF!”"),
        ("item;a;b\n1;01. Mai;02. Mai\n2;1;03. Mai\n", {}, "line 2: a spreadsheet.*“01. Mai”"),
        ('item,a,b\n1,950,900\n2,"1,200",990\n', {}, "line 3: “1,200” could be a decimal"),
        ("item;a;b;m\n1;1;2;950,5\n2;2;2;1.200\n", {"metrics": "m"}, "“1.200” could be a"),
        ("item,kim\n1,2\n2,3\n", {}, "two or more raters"),
        ("item,kim,kim\n1,2,2\n2,3,3\n", {}, "two columns are called “kim”"),
        ("item,a,b\n1,NA,\n2,,NA\n", {}, "holds no answers"),
        (
            "ann,bob,cy\n70,72,69\n31,35,30\n55,50,52\n",
            {"layout": "raters-in-columns"},
            "“ann” may hold answers, or name the rows",
        ),
        (wide("012"), {"skip": "Mean"}, "no row is called “Mean”"),
    ],
    ids=lambda _value: "",
)
def test_an_ambiguous_table_names_the_cause_and_the_option(text, options, message):
    with pytest.raises(AssessmentError, match=f"^t.csv.*{message}"):
        figures(text, **options)


def test_the_figures_open_by_saying_what_was_left_out_or_taken_as_missing():
    text = "Pilot\n" + wide("01?", "item,kim,lee,박,gold", "{i},{cells},1") + "Mean,1,1,1\n"
    found = figures(text, "cp949")
    assert next(iter(found)) == "read_as"
    assert (found["encoding"], found["layout"]) == ("CP949", "raters-in-columns")
    assert (found["left_out"], found["missing"]) == (["gold"], {"?": 4, "": 1})
    for said in (
        *("Raters: 3 (“kim”, “lee”, “박”).", "Items: 5.", "Scale: “0”, “1”, as ordinal."),
        *("is CP949.", "missing: “?”: 4, empty: 1.", "columns “gold”", "rows “Mean”", "(lines: 1)"),
    ):
        assert said in found["read_as"]


def test_a_sign_for_a_gap_is_an_answer_if_the_scale_lists_it():
    assert_right(figures(wide("ny?"), scale="n,y,?", level="nominal"), NOMINAL_ALPHA)


@pytest.mark.parametrize("code", ["99", "-99", "9", "skipped", "None"])
def test_a_code_for_a_gap_is_no_answer(code):
    text = wide("012", missing=code)
    assert f"“{code}” is unlike" in str(refusal(text))
    assert_right(advised(text))


def test_minus_one_is_a_code_only_where_a_gap_parts_it_from_the_points():
    assert_right(advised(wide("123", missing="-1")))
    for points in ["-1", "0", "1"], ["-1", "1", "9"], ["7", "8", "9"]:
        assert_right(figures(wide(points)))


def test_an_item_is_on_one_page():
    # Each rater saw the images in another order, and `id` counts the trials.
    given = [(i, r, c) for i, row in enumerate(CODES) for r, c in enumerate(row) if c is not None]
    rows = (f"{(i + r) % 5},{i}.png,{r},{code}\n" for i, r, code in given)
    text = "id,image,rater,value\n" + "".join(rows)
    assert "occurs with several pages" in str(refusal(text))
    assert_right(figures(text, item="image"))


def against_people(text, **options):
    return analyse_metrics(Upload("t.csv", text.encode()), human="value", metrics="m", **options)


def test_an_item_has_one_value_of_a_metric():
    with pytest.raises(AssessmentError, match="item 1 has several values of “m”"):
        against_people(long("item,rater,value,m", "{i},{rater},{value},0.{n}"))


def test_several_raters_rows_are_not_counted_as_items():
    text = long("item,who,value,m", "{i},{rater},{value},0.{i}")
    with pytest.raises(AssessmentError, match="items recur with the same metrics"):
        against_people(text)
    assert "Items: 5." in against_people(text, rater="who").figures["read_as"]
    assert "Items: 14." in against_people(text, ignore="item").figures["read_as"]


def test_a_metric_is_not_advised_as_the_item():
    with pytest.raises(AssessmentError) as refused:
        against_people(long("essay,rater,value,m", "{i},{rater},{value},0.{i}"))
    assert [advice.options for advice in refused.value.advice] == [{"item": "essay"}]


def test_a_method_is_advised_as_part_of_the_item():
    assert_right(advised(long("item,method,rater,value", "p,m{i},{rater},{value}")))


def test_the_worded_end_of_a_scale_is_not_advised_away():
    text = wide(["Very poor", "1", "2"])
    assert list(refusal(text).advice) == []
    assert_right(figures(text, scale="very poor,1,2"))


def test_any_number_of_questions_stay_apart():
    rows = (long("", f"{{i}},{{rater}},Q{n},{{value}}") for n in range(40))
    text = "item,rater,question,value" + "".join(rows)
    questions = figures(text)["questions"]
    assert len(questions) == 40
    for found in *questions.values(), figures(text, question="q7"):
        assert_right(found)


def test_a_question_that_is_part_of_the_item_does_not_split_the_table():
    text = long("item,question,rater,value", "{i},Why {i}?,{rater},{value}")
    assert "no item occurs under two questions" in str(refusal(text))
    assert_right(advised(text))


def test_answers_to_two_criteria_are_not_taken_for_duplicates():
    text = long("item,rater,aspect,value", "{i},{rater},a,{value}\n{i},{rater},b,1")
    assert_right(advised(text)["questions"]["a"])


@pytest.mark.parametrize(
    "spellings",
    [
        ('"[""a""]"', '"[""a"", ""b""]"', "[]", '"[""B"", ""a""]"'),
        ("['a']", "\"['a', 'b']\"", "[]", "['b' 'a']"),
        ("a", "a|b", "c", "b|a"),
        ("[1]", '"[1, 2]"', "[3]", '"[2, 1]"'),
    ],
)
def test_sets_of_labels_are_compared_as_sets_or_refused(spellings):
    text = long(labels=spellings).replace(spellings[1], spellings[3], 2)
    for options in {}, {"level": "nominal"}:
        assert "hold lists" in str(refusal(text, **options))
    assert_right(advised(text), NOMINAL_ALPHA)


def test_a_list_of_one_label_is_that_label():
    assert_right(figures(long(labels=["[a]", "[b]", "[c]"]), scale="[a],[b],[c]"))
    assert_right(figures(long(labels=["[0]", "[1]", "[2]"])))
    assert_right(figures(long(labels=["['a']", "['b']", "['c']"])), NOMINAL_ALPHA)


@pytest.mark.parametrize("cell", ["[3, 3, 4]", '["B", "O", "O"]', '[{"start": 1}]', '{"a": 1}'])
def test_lists_that_are_no_sets_get_no_advice(cell):
    error = refusal(f'{{"item": 1, "rater": "a", "value": {cell}}}', level="nominal")
    assert ("hold lists or objects" in str(error), list(error.advice)) == (True, [])
    assert "hold lists" in str(refusal(f'{{"item": 1, "rater": "a", "value": {cell}}}', sets=True))


@pytest.mark.parametrize("pages", ["111220", "012012"])
def test_pages_numbered_like_the_answers_stay_pages(pages):
    rows = (f"{i},{page},{i % 3},{i // 2}\n" for i, page in enumerate(pages))
    assert figures("item,page,a,b\n" + "".join(rows))["raters"] == 2


def test_a_circle_is_an_o():
    assert figures("item,a,b\n1,O,○\n2,X,×\n")["alpha"] == 1


def test_a_minus_beside_a_plus_is_an_answer():
    expected = krippendorff.alpha(np.array(CODES, dtype=float).T, level_of_measurement="nominal")
    assert figures(wide("-0+"))["alpha"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rows", "items"),
    [
        ("item,model,a,b 1,neg,pos,pos 2,pos,neg,neg 3,pos,pos,pos", 3),
        ("item,No,a,b p,1,3,3 q,2,1,1 r,3,2,2 s,1,2,2", 4),
        ("item,a,b 1,33.333,33.333 2,100,100 3,66.667,66.667", 3),
        ("item,a,b 1,1,1 1.0,2,2 01,3,3", 3),
        ("item,rater,value 1,a,1 01,a,2 1,b,1 01,b,2", 2),
    ],
)
def test_look_alikes_of_raters_totals_and_duplicates_stay_what_they_are(rows, items):
    found = figures(rows.replace(" ", "\n"))
    assert (found["items"], found["raters"], found["alpha"]) == (items, 2, 1)
