"""The Korean catalogue is whole and current, and what people read follows their language."""

import csv
import gettext
import io
import json
import re
import subprocess
import sys
import unicodedata
from pathlib import Path
from urllib.parse import quote

import lxml.html
import pytest
from babel.messages.pofile import read_po
from sqlalchemy import select
from werkzeug.datastructures import MultiDict

from annotator.annotation.design import preset_settings
from annotator.core.errors import UserError
from annotator.core.validation import validate
from annotator.pages.tables import Page
from annotator.rating.designs import RatingDesign
from annotator.studies.operations import close_study
from annotator.studies.participants import invite
from annotator.studies.tables import Study
from annotator.translations import LANGUAGES, speaking
from tests.factories import annotation
from tests.factories.pages import image_bytes
from tests.factories.rating import NO_CONTROLS, ClientRater, opened_study, small_map_run
from xai_core.errors import XaiError
from xai_core.segmentation.classes import parse_color

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "annotator" / "translations" / "ko" / "LC_MESSAGES"
KOREAN = {"Accept-Language": "ko-KR,ko;q=0.9,en-US;q=0.8,en;q=0.7"}
NOTICE = "이 한국어 번역은 AI 모델이 만들었습니다."
UPLOAD = "a" * 32


def messages(path):
    """Each English form, with its translation."""
    with path.open("rb") as file:
        return {m.id: m.string[0] if m.pluralizable else m.string for m in read_po(file) if m.id}


def plural(english):
    return english if isinstance(english, str) else english[-1]


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def english_in(page):
    """Runs of three English words. Names, formats and units are never that long."""
    tree = lxml.html.fromstring(page)
    texts = tree.xpath("//text()[not(ancestor::code or ancestor::pre or ancestor::style)]")
    texts += tree.xpath("//@aria-label | //@alt | //@title | //@data-confirm")
    texts += tree.xpath("//input[not(contains(@name, '.value'))]/@value")
    return [text for text in texts if re.search(r"[A-Za-z]+ [a-z]+ [a-z]+\b", text)]


@pytest.fixture(scope="module")
def catalogue():
    return messages(FOLDER / "messages.po")


@pytest.fixture
def rated(session, organiser, join):
    """A closed study that got fewer items than it asked for, and excludes its hasty rater."""
    design = NO_CONTROLS | {"exclusions": {"min_median_seconds": 1}}
    study, tokens = opened_study(session, small_map_run(session), **design)
    for seconds, token in zip((2, 2, 0.5), tokens, strict=True):
        rater = ClientRater(join(token))
        rater.finish(lambda item: {"score": "×✓"[item["position"] % 2]}, seconds=seconds)
    close_study(session, study)
    session.commit()
    return study


def test_every_message_in_the_source_is_translated(catalogue, tmp_path):
    extract = ["-q", "extract", "--mapping-file", "pyproject.toml", "-o", tmp_path / "all.pot", "."]
    subprocess.run([Path(sys.executable).with_name("pybabel"), *extract], cwd=ROOT, check=True)
    assert messages(tmp_path / "all.pot").keys() == catalogue.keys(), "Run `make translations`."
    assert [english for english, korean in catalogue.items() if not korean] == []


@pytest.mark.parametrize(
    # Korean writes percentage points as %p.
    "pattern",
    [r"%%(?!p)|%\(\w+\)[.\d]*[a-z]", r"<[^>]+>", r"--[a-z]+"],
    ids=["places", "tags", "flags"],
)
def test_translations_keep_what_must_not_change(catalogue, pattern):
    for english, korean in catalogue.items():
        assert set(re.findall(pattern, plural(english))) == set(re.findall(pattern, korean))


def test_no_particle_depends_on_the_sound_of_a_value(catalogue):
    particle = re.compile(r"%\(\w+\)[sdg][”’]?(은|는|이|가|을|를|과|와|으로)\b")
    assert list(filter(particle.search, catalogue.values())) == []


def test_the_compiled_catalogue_is_current(catalogue):
    with (FOLDER / "messages.mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    for english, korean in catalogue.items():
        one = isinstance(english, str)
        assert (compiled.gettext(english) if one else compiled.ngettext(*english, 2)) == korean


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("ko-KR,en;q=0.5", "ko"),
        ("fr,KO;q=0.8,en;q=0.5", "ko"),
        ("en-GB,ko;q=0.9", "en"),
        ("ko;q=0", "en"),
        ("kok", "en"),
        ("", "en"),
    ],
)
def test_pages_follow_the_browser(client, header, language):
    page = client.get("/", headers={"Accept-Language": header}, follow_redirects=True).text
    assert f'<html lang="{language}"' in page
    assert ("로그아웃" in page, NOTICE in page) == (language == "ko",) * 2


def test_an_organisers_pages_hold_no_english(client, session, organiser, rated):
    fields = annotation.annotation_study(session, organiser)
    for person, _token in annotation.annotators(session, fields):
        annotation.answer_next(session, person)
    tabs = ("", "/report", "/people", "/log", "/settings")
    paths = [f"/studies/{study.id}{tab}" for study in (rated, fields) for tab in tabs]
    paths += ["/", "/pages", "/pages/import", "/runs", "/agreement", "/log", "/studies/new"]
    paths += [
        "/studies/new/rating",
        "/studies/new/rating?task=distinction",
        "/studies/new/rating?run=maps",
        "/studies/new/rating?task=pairwise&run=maps",
        "/studies/new/rating?task=decision&run=maps",
        "/annotation/new?collection=pages&preset=receipts",
    ]
    for path in paths:
        page = client.get(path, headers=KOREAN, follow_redirects=True)
        assert (page.status_code, NOTICE in page.text) == (200, True), path
        assert english_in(page.text) == [], path


def test_a_task_is_named_in_each_readers_language(client, rated):
    for headers, name in [({}, "Rating"), (KOREAN, "평가"), ({}, "Rating")]:
        tree = lxml.html.fromstring(client.get("/", headers=headers).text)
        assert tree.xpath("//tbody/tr/td")[0].text.strip() == name


def test_without_tesseract_the_import_page_shows_its_commands_as_code(client, monkeypatch):
    monkeypatch.setenv("PATH", "")
    page = client.get("/pages/import", headers=KOREAN).text
    assert "<code>apt install tesseract-ocr tesseract-ocr-kor</code>" in page
    assert english_in(page) == []


def test_presets_reach_each_rater_in_their_language_and_own_words_stay(client, session, join):
    small_map_run(session)
    address = "/studies/new/rating?run=maps"
    page = client.get(address, headers=KOREAN).text
    form = MultiDict(lxml.html.fromstring(page).forms[-1].form_values())
    assert form["protocol.title"] == "히트맵 평가"
    form["title"], form["protocol.questions.0.choices.0.label"] = decomposed("설명 평가"), "Clear"
    assert client.post(address, data=form, headers=KOREAN).status_code == 302
    study = session.scalar(select(Study))
    assert study.title == "설명 평가"
    client.post(f"/studies/{study.id}/open")
    [(_person, token)] = invite(session, study, ["김하늘"])
    session.commit()
    rater = join(token)
    work = rater.work
    assert "Taking part is voluntary" in rater.get(work).text
    consent = rater.get(work, headers=KOREAN).text
    ClientRater(rater)
    rating = rater.get(work, headers=KOREAN).text
    assert "참여는 자발적입니다" in consent
    assert "<strong>Clear</strong>" in rating
    assert (NOTICE in consent, NOTICE in rating, english_in(rating)) == (True, True, [])


@pytest.mark.parametrize("author", LANGUAGES)
def test_a_presets_guideline_reaches_each_annotator_in_their_language(session, join, author):
    with speaking(author):
        study = annotation.annotation_study(session, **preset_settings("receipts"))
    [(_person, token)] = annotation.annotators(session, study, 1)
    annotator = join(token)
    work = annotator.work
    english, korean = annotator.get(work).text, annotator.get(work, headers=KOREAN).text
    assert ("Leave OCR errors" in english, "The amount to pay" in english) == (True, True)
    assert ("OCR 오류는 그대로" in korean, NOTICE in korean, english_in(korean)) == (True, True, [])


def test_only_a_reports_prose_follows_the_language(client, rated):
    def download(extension, **options):
        address = f"/studies/{rated.id}/report/download?format={extension}"
        return client.get(address, **options).data.decode("utf-8-sig")

    assert "took a median of under 1 s" in download("raw.csv")
    assert download("raw.csv", headers=KOREAN) == download("raw.csv")
    english, korean = json.loads(download("json")), json.loads(download("json", headers=KOREAN))
    assert (korean.keys(), korean["tables"].keys()) == (english.keys(), english["tables"].keys())
    assert "The design asks for 50 items" in english["methods"]
    assert "50개 항목이 필요하지만" in korean["methods"]
    assert NOTICE in korean["methods"]
    assert "by a model" not in english["methods"]
    figures = [
        [row[3:8] for row in csv.reader(io.StringIO(download("csv", headers=headers))) if row[3]]
        for headers in ({}, KOREAN)
    ]
    assert figures[0] == figures[1]
    assert '<html lang="ko">' in download("html", headers=KOREAN)
    assert "우연을 넘는 일치도" in download("svg", headers=KOREAN)


def test_commands_write_reports_in_korean(blindmark, rated, tmp_path):
    page, raw = tmp_path / "report.html", tmp_path / "raw.csv"
    blindmark("report", rated.id, "--language", "ko", "-o", page, "-o", raw)
    assert NOTICE in page.read_text(encoding="utf-8")
    assert "took a median of under 1 s" in raw.read_text(encoding="utf-8")
    table = tmp_path / decomposed("평가.csv")
    table.write_text("item,김,이\n1,1,1\n2,2,3\n3,3,3\n", encoding="utf-8")
    for language in ("ko", "en"):
        raw = tmp_path / f"{language}.raw.csv"
        printed = blindmark("agreement", "ratings", table, "--language", language, "-o", raw).stdout
        assert (NOTICE in " ".join(printed.split())) == (language == "ko")
    assert (tmp_path / "ko.raw.csv").read_bytes() == (tmp_path / "en.raw.csv").read_bytes()


def test_a_job_speaks_its_starters_language_and_composes_names(client, session, finish_jobs):
    for name, content in [("공문.png", image_bytes()), ("잘림.pdf", b"%PDF-")]:
        headers = {"X-Upload": UPLOAD, "X-File-Name": quote(decomposed(name))}
        assert client.post("/pages/uploads", data=content, headers=headers).status_code == 200
    form = {"upload": UPLOAD, "collection": decomposed("시행문")}
    preview = client.post("/pages/import", data=form, headers=KOREAN).location
    finish_jobs()
    assert "잘림.pdf 파일은 손상되었거나" in client.get(preview, headers=KOREAN).text
    client.post(preview, headers=KOREAN)
    finish_jobs()
    page = session.scalar(select(Page))
    assert (page.collection.name, page.name) == ("시행문", "공문")
    search = f"/pages/collections/{page.collection_id}?search={decomposed('공문')}"
    assert client.get(search).text.count('class="tile"') == 1


def test_the_cores_refusals_follow_the_language():
    with speaking("ko"), pytest.raises(XaiError, match="'teal-ish' 값은 색이 아닙니다"):
        parse_color("teal-ish")
    with pytest.raises(XaiError, match="is not a colour"):
        parse_color("teal-ish")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"items": 0}, "items: 1 이상이어야 합니다."),
        ({"items": "many"}, "items: 정수여야 합니다."),
        ({"runs": []}, "runs: 1개 이상이어야 합니다."),
        ({"colour": 1}, "colour: 그런 설정은 없습니다."),
    ],
)
def test_a_refused_setting_is_explained_in_korean(change, message):
    with speaking("ko"), pytest.raises(UserError, match=re.escape(message)):
        validate(RatingDesign, {"runs": ["maps"], "protocol": "heatmap"} | change)
