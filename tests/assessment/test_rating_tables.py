import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from assessment import analyse_ratings
from assessment.analysis import Upload
from assessment.errors import AssessmentError

CODES = [[2, 2, 1], [1, 1, None], [0, 0, 0], [2, 1, 2], [0, 1, 0]]
QUOTED = "“poor”, “so, so”, “good”"
ALPHA = krippendorff.alpha(np.array(CODES, dtype=float).T, level_of_measurement="ordinal")


def figures(text, encoding="utf-8", **options):
    return analyse_ratings(Upload("t.csv", text.encode(encoding)), **options).figures


def wide(labels, header="item,kim,lee,박", row="{i},{cells}", delimiter=",", missing=""):
    rows = (
        row.format(i=i, cells=delimiter.join(missing if c is None else labels[c] for c in codes))
        for i, codes in enumerate(CODES, 1)
    )
    return "\n".join([header, *rows]) + "\n"


def long(header="item,rater,value", row="{i},{rater},{value}", labels="012"):
    rows = [
        row.format(i=i, n=10 * i + j, rater=rater, value=labels[code], RATER=rater.upper())
        for i, codes in enumerate(CODES, 1)
        for j, (rater, code) in enumerate(zip(["kim", "lee", "박"], codes, strict=True))
        if code is not None
    ]
    return "\n".join([header, *rows]) + "\n"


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
        (wide("012", "kim,lee,박", "{cells}"), {}),
        (wide("012", ",kim,lee,박"), {}),
        (wide("012", "essay,kim,lee,박", "e{i},{cells}"), {}),
        (wide("012", "item,reviewer,lee,박"), {}),
        (wide("012", "item,sentence,kim,lee,박,Mean,notes", "{i},text {i},{cells},1.5,hm"), {}),
        (wide("012", "image,method,kim,lee,박", "a.png,m{i},{cells}"), {}),
        (wide("012") + "Mean,1,1,0.75\n", {}),
        (wide("012", "field,kim,lee,박", "f{i},{cells}").replace("f5", "total"), {"item": "field"}),
        (
            wide(["no", "label", "yes"], "essay,kim,lee,박", "e{i},{cells}"),
            {"scale": "no,label,yes"},
        ),
        (wide("012", "Pilot, March, Seoul, final\nitem,kim,lee,박"), {}),
        (long(), {}),
        (long().replace("2,kim", "2,Ｋｉｍ").replace("3,lee", "3,Lee."), {}),
        (long("Score,Annotator,Item ID", "{value},{RATER},{i}"), {}),
        (long("id,essay,coder,grade", "{n},e{i},{rater},{value}"), {}),
        (long("x,y,z"), {"item": "x", "rater": "y", "value": "z"}),
        (long() + "1,KIM,0\n", {"duplicates": "first"}),
        (long("item,rater,value\n1,kim,0"), {"duplicates": "last"}),
        (long("item,rater,value,role", "{i},{rater},{value},expert"), {}),
        (wide("012", "item,AB,CH,JK"), {}),
        (wide("012", "item,kim,lee,박,pg,ch,acs", "{i},{cells},1,0.{i},0.5"), {}),
        (wide("012", "사진,0,1,2"), {}),
        (wide("012", "item,kim,lee,박,Mean score,Kim's notes,agree", "{i},{cells},1,hm,0"), {}),
        (wide("012", "participant,kim,lee,박"), {"item": "participant"}),
        (wide("012", "item,kim,lee,박,excluded", "{i},{cells},no") + "6,0,2,0,yes\n", {}),
        (long("item,rater,value,excluded", "{i},{rater},{value},") + "6,kim,0,blurred\n", {}),
        (long("question,rater,value"), {}),
        (long("item,who,value"), {}),
        (long("photo,rater,stars").replace("kim", "0").replace("lee", "1"), {}),
        (wide("012", "item,NR,lee,박"), {}),
        (wide("012", "No,lee,박", "{cells}"), {"raters": "No,lee,박"}),
        (wide("012", "kim,Page,박", "{cells}"), {"raters": "kim,Page,박"}),
        (wide("012", "Nr.,item,kim,lee,박", "{i},p{i},{cells}"), {}),
        (wide("012", "item;kim;lee;박;Summe", "{i};{cells};{i}", ";", "#NV"), {}),
        (wide("012") + "Moyenne,1,1,0.75\n총계,5,5,3\n", {}),
        (wide("012", "item,kim,lee,박,excluded", "{i},{cells},FALSCH") + "6,0,2,0,WAHR\n", {}),
        (long("Item;Bewerter;Bewertung", "{i};{rater};{value}"), {}),
        (long().replace("2,kim", "002,kim").replace("3,lee", "3.0,lee"), {}),
        (long().replace("1,kim", "1,O’Neil").replace("kim", "O'Neil"), {}),
        (wide(["0점", "1점", "2점"]).replace("1점", "1", 1), {}),
        (wide("012"), {"scale": "0~2"}),
        (wide(["poor", "so, so", "good"], "item;a;b;c", "{i};{cells}", ";"), {"scale": QUOTED}),
    ],
    ids=range(50),
)
def test_every_spelling_gives_the_clean_result(text, options):
    result = figures(text, **options)
    assert (result["items"], result["raters"], result["judgments"]) == (5, 3, 14)
    assert result["alpha"] == pytest.approx(ALPHA)


def test_controls_enter_no_figure():
    main = long("item,rater,value,role", "{i},{rater},{value},Main")
    controls = [f"d{i},{r},7,decoy\n1,{r},0,repeat\n" for i in range(9) for r in ("kim", "lee")]
    with_controls, without = figures(main + "".join(controls)), figures(long())
    assert with_controls == without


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
    assert analyse_ratings(frame).figures["alpha"] == pytest.approx(ALPHA)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (wide(["bad", "ok", "good"]), {"level": "ordinal"}, "no known order.*as the scale"),
        (long() + "1,Kim,0\n", {}, "line 16: kim answered item 1 twice.*line 2.*duplicates"),
        (wide("012") + "6,1,two,1\n", {}, "line 7: “two” is unlike.*level nominal"),
        (wide("012"), {"scale": "1..5"}, "line 4: “0” is not on the scale 1..5"),
        (wide("012"), {"scale": "good"}, "is not a scale"),
        (wide("012"), {"raters": "kim,choi"}, "no column “choi”. The columns are: item, kim"),
        (
            long("item,rater,value,method", "{i},{rater},{value},m{n}"),
            {},
            "several methods.*columns that name an item",
        ),
        (wide("012", "0,2,1,0"), {}, "first row holds answers"),
        (long("photo,who,stars", "p{i},{rater},{value}"), {}, "name the column of raters"),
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
            {},
            "“ann” could hold items.*raters' columns",
        ),
    ],
    ids=range(19),
)
def test_an_ambiguous_table_names_the_cause_and_the_option(text, options, message):
    with pytest.raises(AssessmentError, match=f"^t.csv.*{message}"):
        figures(text, **options)


def beside_three_raters(title, cell):
    rows = (f"{cell(i)},{i % 5 + 1},{i % 4 + 1},{i % 5 + 1}\n" for i in range(20))
    return f"{title},a,b,c\n" + "".join(rows)


@pytest.mark.parametrize("cell", [lambda i: 100 + 7 * i, lambda i: 2020, lambda i: i / 21])
def test_lengths_years_and_probabilities_are_not_taken_for_a_rater(cell):
    text = beside_three_raters("item,x", lambda i: f"{i},{cell(i)}")
    with pytest.raises(AssessmentError, match=r"“x” are unlike the other answers.*raters' columns"):
        figures(text)
    assert figures(text, raters="a,b,c")["raters"] == 3


def test_a_generous_rater_is_a_rater_and_shuffled_numbers_name_items():
    assert figures(beside_three_raters("item,x", lambda i: f"{i},{6.5 + i % 2}"))["raters"] == 4
    assert figures(beside_three_raters("essay", lambda i: 37 * i % 101))["raters"] == 3


def test_columns_that_could_be_raters_are_never_left_out_in_silence():
    text = wide("012", "item,method,kim,lee,model,gold", "{i},lrp,{cells},1")
    analysis = analyse_ratings(Upload("t.csv", text.encode()))
    assert analysis.figures["left_out"] == ["model", "gold"]
    assert "not taken for raters: model, gold" in analysis.report(brief=True).notices[0]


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
        ("item,a,b Ann,1,1 Bob,2,2 Cy,5,5 Max,3,3", 4),
        ("item;a;b Inhalt;3;3 Stil;2;2 Form;3;3 Gesamt;4;4", 4),
        ("item;a;b Inhalt;3;3 Stil;2;2 Form;3;3 Gesamt;8;8", 3),
        ("item,a,b 1,33.333,33.333 2,100,100 3,66.667,66.667", 3),
        ("item,a,b 1,1,1 1.0,2,2 01,3,3", 3),
        ("item,rater,value 1,a,1 01,a,2 1,b,1 01,b,2", 2),
    ],
)
def test_look_alikes_of_raters_totals_and_duplicates_stay_what_they_are(rows, items):
    found = figures(rows.replace(" ", "\n"))
    assert (found["items"], found["raters"], found["alpha"]) == (items, 2, 1)
