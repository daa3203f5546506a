import json

import pytest

from assessment.files.csv_export import write_csv
from tests.factories.rating_tables import (
    CODES,
    NOMINAL_ALPHA,
    advised,
    assert_right,
    figures,
    refusal,
)

BY_RATER = list(zip(*CODES, strict=True))
GIVEN = [(i, r, c) for i, codes in enumerate(CODES) for r, c in enumerate(codes) if c is not None]
MAPS = [f"Rate map {n}" for n in range(5)]
SETS = [["a"], ["a", "b"], ["b", "c"]]


def table(header, rows):
    return write_csv(header, rows).decode()


def form(titles, before=(), first="Timestamp", time="2026/03/01 10:10:07 AM GMT+1"):
    rows = (
        [time, *(cell.format(n) for _title, cell in before), *codes]
        for n, codes in enumerate(BY_RATER)
    )
    return table([first, *(title for title, _cell in before), *titles], rows)


@pytest.mark.parametrize(
    "text",
    [
        form(MAPS),
        form(["How good is it?"] * 5),
        form([f"Quality [{word}]" for word in ("cat", "dog", "cow", "hen", "pig")]),
        form(MAPS, [("Email Address", "{}@example.org"), ("Score", "0 / 0")]),
        form(MAPS, first="타임스탬프", time="2026. 3. 1 오전 10:10:07"),
    ],
    ids=range(5),
)
def test_google_forms(text):
    found = figures(text)
    assert_right(found)
    assert "export of Google Forms" in found["read_as"]


@pytest.mark.parametrize("other", [("Your name", "P{}x"), ("Age", "2{}"), ("Are you sure?", "{}")])
def test_a_forms_other_questions_are_no_items(other):
    text = form(MAPS, [other])
    assert f"unlike the rest: “{other[0]}”" in str(refusal(text))
    assert_right(advised(text))


def test_two_questions_about_each_item_are_not_pooled():
    titles = [f"Map {n} [{question}]" for n in range(5) for question in ("quality", "trust")]
    rows = (
        ["3/1/2026 10:10:07", "x", *(c for code in codes for c in (code, n))]
        for n, codes in enumerate(BY_RATER)
    )
    text = table(["Timestamp", "Your name", *titles], rows)
    assert_right(advised(text))
    assert figures(text, **refusal(text).advice[2].options)["items"] == 10


def test_a_form_that_is_sent_once_for_each_item():
    rows = ([f"3/1/2026 10:1{i}:0{r}", f"P{r}x", i, code] for i, r, code in GIVEN)
    assert_right(advised(table(["Timestamp", "Your name", "Which map?", "Rating"], rows)))


def test_somebody_who_sent_a_form_twice_is_no_second_rater():
    assert "twice" in str(refusal(form(MAPS, [("Username", "same@example.org")])))


def test_a_form_that_asks_for_the_item_is_a_long_table():
    rows = (["3/1/2026 10:10:07", *given] for given in GIVEN)
    assert_right(figures(table(["Timestamp", "Item", "Rater", "Score"], rows)))


def test_moments_that_people_rated_are_not_taken_for_a_form():
    rows = ([f"2026-03-01 10:00:0{n}", *codes] for n, codes in enumerate(CODES))
    text = table(["timestamp", "kim", "lee", "park"], rows)
    assert "may be a rater" in str(refusal(text))
    assert_right(figures(text, layout="raters-in-columns"))


def qualtrics(top=2, real="0", preview="1", last=MAPS[-1]):
    fixed = ["StartDate", "Status", "Finished", "ResponseId"]
    texts = ["Start Date", "Response Type", "Finished", "Response ID", *MAPS[:-1], last, "Timing"]
    ids = ["startDate", "status", "finished", "_recordId", *(f"QID{n}" for n in range(5))]
    ids = [json.dumps({"ImportId": name}) for name in [*ids, "QID9_PAGE_SUBMIT"]]
    rows = [["2026-03-01", real, 1, f"R_{n}", *codes, 2] for n, codes in enumerate(BY_RATER)]
    rows.insert(0, ["2026-03-01", preview, 1, "R_p", 0, 2, 2, 0, 2, 1])
    header = [*fixed, *(f"Q{n}" for n in range(5)), "Q9_Page Submit"]
    return table(header, [texts, ids][:top] + rows)


@pytest.mark.parametrize("top", [0, 1, 2])
@pytest.mark.parametrize("statuses", [("0", "1"), ("IP Address", "Survey Preview"), ("0", "8")])
def test_qualtrics_without_previews_and_spam(top, statuses):
    found = figures(qualtrics(top, *statuses))
    assert_right(found)
    assert "previews, tests and spam (responses: 1)" in found["read_as"]


def test_qualtrics_questions_are_told_apart_by_their_texts():
    assert "unlike the rest: “Q4”" in str(refusal(qualtrics(last="How tired are you?")))


@pytest.mark.parametrize("questions", [1, 2])
def test_qualtrics_loop_and_merge(questions):
    asked = [(n, q) for n in range(5) for q in range(questions)]
    ids = ["startDate", "_recordId", *(f"{n + 1}_QID{q}" for n, q in asked)]
    rows = [
        ["Start Date", "Response ID", *(f"F_{'abcde'[n]} - {'XY'[q]}" for n, q in asked)],
        [json.dumps({"ImportId": name}) for name in ids],
        *(
            ["2026-03-01", f"R_{r}", *(r if q else codes[n] for n, q in asked)]
            for r, codes in enumerate(BY_RATER)
        ),
    ]
    text = table(["StartDate", "ResponseId", *(f"{n + 1}_Q{q}" for n, q in asked)], rows)
    assert_right(figures(text) if questions == 1 else advised(text))


def test_qualtrics_choices_are_no_decimals():
    assert "hold lists" in str(refusal(qualtrics().replace("R_0,2", 'R_0,"1,2"')))


def mturk(*answers):
    header = ["HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "Input.url", "Reject"]
    rows = [[f"H{i}", f"A{i}{r}", f"W{r}", "Submitted", f"{i}.png", "", c] for i, r, c in GIVEN]
    rows += [["H0", "A", "W8", "Rejected", "0.png", "", 0], ["H1", "B", "W9", "", "1.png", "x", 0]]
    return table([*header, *answers], rows)


def test_mturk_without_rejected_work():
    found = figures(mturk("Answer.stars"))
    assert_right(found)
    assert "rejected work (assignments: 2)" in found["read_as"]
    assert "name the column of answers" in str(refusal(mturk("Answer.stars", "Answer.why")))
    assert_right(figures(mturk("Answer.stars", "Answer.why"), value="Answer.stars"))


@pytest.mark.parametrize("title", ["Answer.stars.{}", "Answer.{}.on"])
def test_mturk_radio_buttons_are_one_answer(title):
    header = ["HITId", "AssignmentId", "WorkerId", *map(title.format, range(3))]
    rows = [[i, f"{i}{r}", r, *(str(c == n).lower() for n in range(3))] for i, r, c in GIVEN]
    assert_right(figures(table(header, rows)))
    rows[0][3] = "true"
    assert "hold lists" in str(refusal(table(header, rows)))


def studio_rows(answer):
    return [
        {"annotation_id": n + 1, "annotator": r, "id": i, "label": "data", "stars": answer(r, c)}
        for n, (i, r, c) in enumerate(GIVEN)
    ]


def choices(rater, code):
    return {"choices": SETS[code][:: -1 if rater else 1]}


@pytest.mark.parametrize(
    ("answer", "options"),
    [
        (lambda _rater, code: [{"rating": code}], {}),
        (lambda _rater, code: [{"number": code / 2}], {}),
        (lambda _rater, code: "abc"[code], {"alpha": NOMINAL_ALPHA}),
        (lambda r, code: choices(r, code) if code else "a", {"alpha": NOMINAL_ALPHA}),
    ],
)
def test_label_studio_csv_and_json_min(answer, options):
    rows = studio_rows(answer)
    cells = ([v if isinstance(v, str) else json.dumps(v) for v in row.values()] for row in rows)
    for text in json.dumps(rows), table(list(rows[0]), cells):
        assert_right(figures(text), **options)


def test_label_studio_notes_are_not_taken_for_the_answers_of_raters_who_agree():
    rows = [
        row | {"stars": "ab"[row["id"] % 2], "why": "so" * row["annotator"]}
        for row in studio_rows(lambda _rater, _code: "")
    ]
    assert "name the column of answers" in str(refusal(json.dumps(rows)))
    assert figures(json.dumps(rows), value="stars")["alpha"] == 1


def test_label_studio_regions_are_refused():
    text = json.dumps(studio_rows(lambda _rater, code: [{"x": code, "labels": ["a"]}]))
    assert "hold lists or objects" in str(refusal(text, level="nominal"))


def test_label_studio_json():
    def annotation(rater, code, **more):
        values = {"why": {"text": ["so"]}, "tags": choices(rater, code), "stars": {"rating": code}}
        result = [{"from_name": name, "type": "", "value": v} for name, v in values.items()]
        return {"completed_by": {"id": rater} if rater else 7, "result": result, **more}

    tasks = [{"id": i, "data": {"image": f"{i}.png"}, "annotations": []} for i in range(6)]
    for item, rater, code in GIVEN:
        tasks[item]["annotations"].append(annotation(rater, code))
    tasks[0]["annotations"].append(annotation(9, 0, was_cancelled=True))
    found = figures(json.dumps(tasks))
    assert_right(found)
    assert_right(found["questions"]["tags"], NOMINAL_ALPHA)
    assert "free text (why)" in found["read_as"]
    tasks[1]["annotations"] = [3]
    assert "not as the tool exports them" in str(refusal(json.dumps(tasks)))


def test_argilla_without_discarded_responses():
    records = (
        {
            "id": f"r{i}",
            "q.responses": [*codes, 0],
            "q.responses.users": list("abcd"),
            "q.responses.status": ["submitted"] * 3 + ["discarded"],
        }
        for i, codes in enumerate(CODES)
    )
    assert_right(figures("\n".join(map(json.dumps, records))))
