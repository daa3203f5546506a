import html
import json

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import select

import assessment
from annotator.api import Blindmark, UserError, speaking
from annotator.api.frames import frame_of
from annotator.audit.tables import Event
from annotator.studies import opening
from annotator.team.operations import add_organiser
from assessment.files.annotation_export import COLUMNS, read_raw
from assessment.files.csv_export import write_csv
from assessment.files.tables import read_table
from tests.factories.classification import classifier_run, images
from tests.factories.rating import ClientRater

METHODS = ("zq-first", "zq-second")
DESIGN = {"kind": "rating", "title": "Pilot", "runs": ["classes"], "protocol": "heatmap"}
DESIGN |= {"participants": 2, "practice": 0}


@pytest.fixture
def study(bm, session):
    classifier_run(session, pages=8, methods=METHODS, rivals=0)
    return bm.create_study(DESIGN, open=True)


def rate(join, link):
    ClientRater(join(link.rpartition("/")[2])).finish(lambda _item: {"score": "✓"})


def everything_in(study, folder):
    report = study.report()
    report.save(
        *(paths := [folder / f"report.{end}" for end in ("html", "json", "raw.csv", "tex")])
    )
    shown = [study.judgments().to_csv(), repr(report), report._repr_html_(), str(report.figures)]
    return [*shown, *(path.read_text("utf-8") for path in paths)]


def test_a_study_is_blind_until_it_closes(study, join, tmp_path, blindmark, session):
    for link in study.links.values():
        rate(join, link)
    assert study.is_blind
    assert not any("zq-" in text for text in everything_in(study, tmp_path))
    earlier = study.report()

    study.close()
    study.close()
    assert all("zq-first" in text for text in everything_in(study, tmp_path)[2:])
    assert "zq-" not in earlier._repr_html_()
    blindmark("report", "Pilot", "-o", tmp_path / "raw.csv")
    judgments, exported = study.judgments(), pd.read_csv(tmp_path / "raw.csv")
    assert judgments.shape == exported.shape
    assert judgments.method.dropna().tolist() == exported.method.dropna().tolist()
    main = judgments[judgments.role == "main"]
    assert main.groupby("method").size().to_dict() == dict.fromkeys(METHODS, 8)
    assert "Python" in session.scalars(select(Event.actor).filter_by(action="exported")).all()

    with pytest.raises(UserError, match="reopen"):
        study.open()
    study.reopen()
    assert (study.state, study.is_blind) == ("open", False)


def test_a_report_shows_in_a_frame_that_runs_nothing(bm, session):
    classifier_run(session, pages=8, rivals=0)
    study = bm.create_study(DESIGN | {"title": '"><script>'}, open=True)
    shown = study.report(language="ko")._repr_html_()
    assert (shown.count("<"), " sandbox " in shown) == (2, True)
    assert '<html lang="ko">' in html.unescape(shown)


def test_the_same_design_again_is_the_same_study(bm, study, join, home):
    links = study.links
    assert list(links) == ["P1", "P2"]
    again = Blindmark(home.root).create_study(DESIGN, open=True)
    assert (again.id, again.links) == (study.id, links)
    rate(join, links["P1"])
    assert study.links == links

    study.close()
    assert bm.create_study(DESIGN, open=True).state == "closed"
    with pytest.raises(UserError, match="differs in: items, raters, participants"):
        bm.create_study(DESIGN | {"items": 4, "participants": 3})
    assert [each.title for each in bm.studies()] == ["Pilot"]


def test_an_interrupted_opening_is_finished_by_the_next_call(bm, session, monkeypatch):
    def interrupt(*_arguments, **_options):
        raise KeyboardInterrupt

    classifier_run(session, pages=8, rivals=0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(opening, "insert_in_turns", interrupt)
        bm.create_study(DESIGN, open=True)
    study = bm.create_study(DESIGN, open=True)
    assert (study.state, len(study.links)) == ("open", 2)


def test_a_draft_is_revised_joined_and_deleted(bm, session):
    run = classifier_run(session, pages=8, rivals=0)
    study = bm.create_study(DESIGN | {"runs": [bm.run(run.id)], "items": np.int64(6), "seed": None})
    study.revise(study.design | {"title": "Main", "items": 4})
    assert (study.title, study.design["items"], study.state) == ("Main", 4, "draft")
    assert list(study.invite(["guest"])) == ["P3"]
    before = study.links
    assert study.renew_link("guest") == study.links["P3"] != before["P3"]
    bm.study("Main").delete()
    with pytest.raises(UserError, match="was deleted"):
        study.judgments()


def test_a_bad_design_names_its_setting_and_makes_nothing(bm, session):
    classifier_run(session, pages=8, rivals=0)
    for name in "first", "second":
        add_organiser(session, name)
    session.commit()
    for changes, message in [({"itmes": 3}, "itmes: .* items"), ({}, r"owners=\[")]:
        with pytest.raises(UserError, match=message):
            bm.create_study(DESIGN | changes)
    with pytest.raises(UserError, match="There is no run “other”"):
        bm.create_study(DESIGN | {"runs": ["other"]}, owners=["first"])
    assert bm.studies() == []


WORDS = [("9.50", [26, 4, 46, 12]), ("Total", [2, 4, 22, 12]), ("=007", [2, 18, 22, 28])]


@pytest.fixture
def receipts(bm):
    for _again in range(2):
        assert bm.add_pages("scans", images(2), words=[WORDS] * 2) == ["0", "1"]
    design = {"kind": "annotation", "title": "Gold", "collection": "scans"}
    return bm.create_study(design | {"fields": ["total", "code"]}, open=True)


@pytest.mark.parametrize(
    "gold",
    [
        {"0": {"total": "9.50", "code": "=007"}, 1: {"total": "9.50", "code": None}},
        pd.DataFrame({"page": ["0", "1"], "total": "9.50", "code": ["=007", None]}),
        [
            {"page": "0", "fields": {"total": {"words": [1]}, "code": "=007"}},
            {"page": "1", "fields": {"total": "9.50"}},
        ],
    ],
    ids=["dict", "frame", "records"],
)
def test_pages_and_gold_from_memory_come_back_as_they_were_written(receipts, gold):
    counts = receipts.add_gold(gold)
    assert (counts["stored"], counts["undecided"]) == (2, 1)
    frame = receipts.gold().set_index(["page", "field"]).sort_index()
    assert frame.status.tolist() == ["ok", "ok", "undecided", "ok"]
    assert frame.dropna(subset="value")[["value", "left"]].to_numpy().tolist() == [
        *(["=007", 2], ["9.50", 26], ["9.50", 26])
    ]
    json.dumps(counts)


def test_bad_words_and_gold_are_named(bm, receipts):
    with pytest.raises(UserError, match=r"words\[1\]\[0\] should be .* 48 wide"):
        bm.add_pages("other", images(2), words=[WORDS, [("far", [0, 0, 900, 9])]])
    with pytest.raises(UserError, match="another page called 0"):
        bm.add_pages("scans", images(2), words=[WORDS[:1]] * 2)
    with pytest.raises(UserError, match="floats"):
        receipts.add_gold(pd.DataFrame({"total": [9.5, 9.5]}))
    with pytest.raises(UserError, match="no page called 7"):
        receipts.add_gold({"7": {"total": "9.50"}})


def test_word_scores_are_measured_against_gold(bm, receipts):
    receipts.add_gold({"0": {"total": "9.50", "code": "=007"}})
    scores = pd.DataFrame({"page": "0", "field": "total", "word": [0, 1, 2], "score": [0, 1, 0]})
    scores["text"] = ["Total", "9.50", "=007"]
    run = bm.add_word_scores("words", scores, gold="Gold")
    assert (run.kind, run.scores()[["page", "target"]].to_numpy().tolist()) == (
        "kie",
        [["0", "total"]],
    )


def test_a_frame_changes_no_text_that_people_typed():
    rows = [("007", "NA", "=1+1", 3, 0.1 + 0.2, "12"), ("8", None, "-", 4, None, "13")]
    frame = frame_of(write_csv(["a", "b", "c", "d", "e", "page"], rows))
    assert tuple(frame.iloc[0]) == rows[0]
    assert frame.iloc[1].isna().tolist() == [False, True, False, False, True, False]
    assert [frame[name].dtype.kind for name in "de"] == ["i", "f"]


def test_people_says_whose_link_is_whose(bm, receipts):
    links = receipts.invite(["김", "Lee"]) | receipts.invite("Judge", adjudicators=True)
    assert receipts.people().to_numpy().tolist() == [
        ["P1", "김", "participant", False, links["P1"]],
        ["P2", "Lee", "participant", False, links["P2"]],
        ["P3", "Judge", "adjudicator", False, links["P3"]],
    ]


def test_a_page_with_no_field_decided_is_counted_so_and_gives_no_gold(receipts, caplog):
    counts = receipts.add_gold({"0": {"total": "not on the page"}})
    assert (counts["stored"], counts["unchanged"], counts["empty"]) == (0, 0, 1)
    none = receipts.gold()
    assert none.empty
    assert "no gold yet: 2." in caplog.text
    receipts.add_gold({"0": {"total": "9.50"}})
    assert list(none.columns) == list(receipts.gold().columns)


def test_gold_is_exported_as_the_command_does_and_its_gaps_are_told(
    receipts, blindmark, tmp_path, caplog
):
    receipts.add_gold({"0": {"total": "9.50", "code": "not on the page"}})
    assert "matches no words on the page: 1." in caplog.text
    receipts.gold()
    assert "no gold yet" in caplog.text
    assert receipts.export(tmp_path / "ours.bio.jsonl") == 1
    blindmark("annotation", "export", "Gold", tmp_path / "theirs.jsonl", "--format", "bio")
    assert (tmp_path / "ours.bio.jsonl").read_text() == (tmp_path / "theirs.jsonl").read_text()

    with pytest.raises(UserError, match="no format “coco”"):
        receipts.export(tmp_path / "gold", format="coco")
    with pytest.raises(UserError, match="cannot be written"):
        receipts.export(tmp_path / "missing" / "gold.jsonl")
    with pytest.raises(UserError, match="a row for each field"):
        receipts.add_gold(receipts.gold())
    with pytest.raises(UserError, match=r"gold\['0'\]\['total'\] is a number"):
        receipts.add_gold({"0": {"total": 9.5}})


def test_files_come_in_with_their_words_and_labels(bm, receipts, tmp_path, caplog):
    receipts.add_gold({page: {"total": "9.50", "code": "=007"} for page in "01"})
    receipts.export(tmp_path / "forms.zip")
    (broken := tmp_path / "broken.png").write_bytes(b"no picture")
    for _again in range(2):
        assert bm.import_files("양식", tmp_path / "forms.zip", broken, ocr=False) == ["0", "1"]
    assert "Not taken: broken.png" in caplog.text

    file = tmp_path / "study.toml"
    settings = 'kind = "annotation"\ntitle = "정답"\ncollection = "양식"\nfields = ["total"]'
    file.write_text(settings, "utf-8")
    study = bm.create_study(file, open=True)
    study.add_gold(labels="FUNSD")
    assert study.gold().value.tolist() == ["9.50", "9.50"]
    for paths, message in [([broken], "no page to import"), (["nowhere"], "no file or folder")]:
        with pytest.raises(UserError, match=message):
            bm.import_files("other", *paths, ocr=False)


def test_words_may_be_a_frame(bm, receipts):
    rows = [*((text, *box) for text, box in WORDS), (None, 0, 0, 48, 32)]
    frame = pd.DataFrame(rows, columns=["text", "left", "top", "right", "bottom"])
    assert bm.add_pages("scans", images(2), words=[frame[sorted(frame)]] * 2) == ["0", "1"]


def test_agreement_on_a_frame_shows_in_a_notebook_in_either_language():
    frame = pd.DataFrame({"김": [1, 2, 3], "이": [1, 3, 3]})
    analysis = assessment.analyse_ratings(frame, raters="*", level="nominal")
    assert "0.545" in repr(analysis)
    assert "0.545" in analysis._repr_html_()
    with speaking("ko"):
        shown = assessment.analyse_ratings(frame, raters="*")._repr_html_()
    assert '<html lang="ko">' in html.unescape(shown)
    with pytest.raises(ValueError, match="not a ndarray"):
        assessment.analyse_ratings(frame.to_numpy())


def test_flags_are_boolean_and_the_frame_is_analysed_as_its_file_is(study, join, tmp_path):
    assert study.judgments().correct.dtype == "boolean"
    for link in study.links.values():
        rate(join, link)
    study.close()
    study.report().save(file := tmp_path / "raw.csv")
    judgments, exported = study.judgments(), pd.read_csv(file)
    assert judgments.correct.dropna().tolist() == (exported.correct.dropna() == "yes").tolist()
    assert judgments.simulated.tolist() == [False] * len(exported)
    by_frame, by_file = (assessment.compare_ratings(t, by="correct") for t in (judgments, file))
    assert by_frame.figures["means"] == by_file.figures["means"]


def test_links_are_shown_whole(study):
    links = [*study.links.values(), *study.invite(70).values()]
    for people in study.people(), study.people()[["name", "link"]]:
        assert all(link in repr(people) and link in people._repr_html_() for link in links)


def test_a_report_follows_the_language_spoken(bm, study):
    with speaking("ko"):
        reports = [study.report(), bm.run("classes").report(), study.report("en")]
    in_korean = ['lang="ko"' in html.unescape(report._repr_html_()) for report in reports]
    assert in_korean == [True, True, False]


@pytest.mark.parametrize(
    ("guess", "remedy"),
    [({"kind": "pairwise"}, "as the protocol"), ({"protocol": "Rating"}, "heatmap for segment")],
)
def test_a_task_named_in_the_wrong_place_is_shown_the_right_one(bm, session, guess, remedy):
    classifier_run(session, pages=8, rivals=0)
    with pytest.raises(UserError, match=remedy):
        bm.create_study(DESIGN | guess)


@pytest.mark.parametrize(
    ("scale", "text", "answers"),
    [
        (range(1, 6), "1..5", [1, 2, 5]),
        (["low", "so, so", "high"], 'low,"so, so",high', ["low", "so, so", "high"]),
        ({"a": 0, "b": 0.6, "c": 1}, "a=0,b=0.6,c=1", ["a", "b", "c"]),
    ],
)
def test_a_scale_may_be_a_list_or_a_dict(scale, text, answers):
    frame = pd.DataFrame({"kim": answers * 2, "lee": answers + answers[::-1]})
    given, spelled = (assessment.analyse_ratings(frame, raters="*", scale=s) for s in (scale, text))
    assert given.figures == spelled.figures


def test_an_annotation_export_keeps_its_flags_through_a_frame():
    row = {"page": "a", "annotator": "P1", "revision": 1, "guideline": 1, "seconds": 2}
    row |= {"simulated": "yes", "skipped": "yes", "flagged": "no"}
    frame = frame_of(write_csv(COLUMNS, [[row.get(column) for column in COLUMNS]]))
    read = read_raw(read_table(frame.to_csv(index=False).encode(), name="raw.csv"))
    [annotation] = read.annotations
    assert (read.facts.simulated, annotation.skipped, annotation.flagged) == ({"P1"}, True, False)
