import json
import re
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from annotator.core import limits
from annotator.core.errors import USER_ERRORS, UserError
from annotator.pages.inspection import inspect
from tests.factories.pages import funsd, image_bytes, write
from tests.factories.word_files import SAMPLES, WORDS, alto, corners

FUZZ = settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    image = write(tmp_path / "page.png", image_bytes())
    return lambda content, **options: inspect(
        write(tmp_path / "words", content), image=image, **options
    )


def text_of(sample):
    return sample if isinstance(sample, str) else json.dumps(sample, ensure_ascii=False, indent=1)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_known_by_its_content_however_it_is_saved(read, name):
    text = text_of(SAMPLES[name])
    saved = [text.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")]
    for content in [
        *saved,
        text.replace("\n", "\r\n") + "\r\n",
        unicodedata.normalize("NFD", text),
    ]:
        [page] = read(content)
        assert page.format == name.partition(":")[0]
        assert [word[:2] for word in page.words] == WORDS


@pytest.mark.parametrize(
    "content",
    [
        '0,0,90,0,90,9,0,9,NO 7, "A" ST\n0,9,10,9,10,19,0,19,x',
        '0\t0\t90\t0\t90\t9\t0\t9\tNO 7\t" ""A"" ST"\n0\t9\t10\t9\t10\t19\t0\t19\tx',
        '0,0,90,0,90,9,0,9,NO 7, "A" ST,\n0,9,10,9,10,19,0,19,x,',
        '0,0,90,0,90,9,0,9,NO 7," ""A"" ST"\n0,9,10,9,10,19,0,19,x,\n,,,,,,,,,',
        '"0";"0";"90";"0";"90";"9";"0";"9";"NO 7, ""A"" ST"\n'
        '"0";"9";"10";"9";"10";"19";"0";"19";"x"',
    ],
)
def test_sroie_text_keeps_its_commas_and_quotes(read, content):
    assert [word.text for word in read(content)[0].words] == ["NO", "7,", '"A"', "ST", "x"]


def test_a_label_studio_task_with_no_work_is_an_empty_page(tmp_path):
    tasks = [*SAMPLES["Label Studio"], {"data": {"ocr": "next.png"}, "annotations": []}]
    assert [len(page.words) for page in inspect(write(tmp_path / "x", tasks))] == [2, 0]


@pytest.mark.parametrize("options", [{}, {"encoding": "cp949"}])
def test_a_korean_windows_file(read, options):
    [page] = read(
        json.dumps(funsd("제목 건축 허가 통보"), ensure_ascii=False).encode("cp949"), **options
    )
    assert [word.text for word in page.words] == ["제목", "건축", "허가", "통보"]


def test_xml_is_read_in_the_encoding_that_it_declares(read):
    text = SAMPLES["ALTO"].replace("UTF-8", "ISO-8859-2").replace("제목", "Łódź")
    assert read(text.encode("iso-8859-2"))[0].words[0].text == "Łódź"


def test_repeated_ids_are_counted_in_file_order(read):
    [page] = read(SAMPLES["AI-Hub: administrative"])
    assert [word[2:] for word in page.words] == [(7, 0), (7, 1)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("hello", "known format"),
        ('{"form": [', "not valid JSON at line 1"),
        ("[" * 100_000, "nested too deeply"),
        ({"form": [{"words": [{"text": "a"}]}]}, "FUNSD, but an entry has no 'box'"),
        ('{"form": [{"words": [{"text": "a", "box": [0, 0, NaN, 1]}]}]}', "malformed"),
        ("0,0,1,0,1,1,0,1,a\n0,0,1", "line 2"),
        ("0,0,n/a,0,1,1,0,1,a\n0,0,1,0,1,1,0,1,a", "SROIE, but line 1"),
        ({"pages": [{"page_number": 1, "text": "a"}]}, "known format"),
        ([SAMPLES["Label Studio: JSON-MIN"][0] | {"transcription": ["a", "b"]}], "not JSON-MIN"),
        (SAMPLES["Tesseract TSV"].replace("text", "word"), "no 'text'"),
        ({"images": [{"inferResult": "ERROR", "message": "too large"}]}, "too large"),
        ({"responses": [{"error": {"message": "Bad image data"}}]}, "Bad image data"),
        (SAMPLES["ALTO"][:-30], "not valid XML"),
        (SAMPLES["hOCR"][:-40], "cut short"),
        (SAMPLES["ALTO"].replace('WIDTH="400"', 'WIDTH="100"'), "another shape"),
        ("500,0,600,0,600,9,500,9,far", "1 words outside page.png"),
        (funsd("a " * 30), None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_named_with_the_cause(read, monkeypatch, content, cause):
    monkeypatch.setattr(limits, "PAGE_WORDS", 29)
    with pytest.raises(USER_ERRORS, match=f"^words.*{cause or 'more than 29 words'}"):
        read(content)


@pytest.mark.parametrize("name", ["PAGE: regions", "hOCR: lines"])
def test_xml_loads_no_external_entities(read, tmp_path, name):
    secret = write(tmp_path / "secret.txt", "SECRET")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    [page] = read(doctype + SAMPLES[name].replace("a&amp;b", "&e;"))
    assert page.words[0].text == "제목"
    assert "SECRET" not in str(page.words)


def test_entities_cannot_multiply(read):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    content = alto('<String CONTENT="&e10;"/>').replace(
        "?>", f'?><!DOCTYPE alto [<!ENTITY e0 "ha">{laughs}]>'
    )
    with pytest.raises(UserError, match="not valid XML"):
        read(content)


def test_without_an_image_the_size_is_declared_or_null(tmp_path, blindmark):
    def page(name):
        output = blindmark("inspect", write(tmp_path / "x", SAMPLES[name]), "--json").stdout
        return json.loads(output)["pages"][0]

    assert (page("hOCR")["width"], page("hOCR")["reason"]) == (400, None)
    assert page("FUNSD")["width"] is None
    assert "no image" in page("FUNSD")["reason"]
    refusal = blindmark("inspect", write(tmp_path / "x", SAMPLES["Textract"]), fails=True)
    assert "x gives positions as shares of the page" in refusal.output


def test_inspect_prints_and_draws_and_stores_nothing(tmp_path, blindmark):
    words = write(tmp_path / "page.json", SAMPLES["FUNSD"])
    write(tmp_path / "page.png", image_bytes())
    assert re.search(r"120 +20 +240 +60  a&b", blindmark("inspect", words).stdout)
    blindmark("inspect", words, "--draw", tmp_path / "drawn.png")
    with Image.open(tmp_path / "drawn.png") as drawn:
        assert drawn.getpixel((180, 60)) != drawn.getpixel((180, 100)) == (255, 255, 255)
    assert not (tmp_path / "home").exists()


def reads_or_refuses(read, content):
    try:
        pages = read(content)
    except USER_ERRORS as error:
        message = str(error)
        assert message.startswith("words")
    else:
        json.dumps([page.as_json() for page in pages], allow_nan=False, ensure_ascii=False).encode()
        for left, top, right, bottom in (w.box for page in pages if page.frame for w in page.words):
            assert 0 <= left <= right <= 400
            assert 0 <= top <= bottom <= 200


@FUZZ
@given(data=st.data())
def test_fuzzed_text_is_read_or_refused(read, data):
    text = text_of(SAMPLES[data.draw(st.sampled_from(list(SAMPLES)))])
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.text('<>/"{}[],;\t\n-.019e&a가', max_size=3))
    reads_or_refuses(read, text[:start] + patch + text[start + data.draw(st.integers(0, 30)) :])


ODD = st.sampled_from(
    [None, True, -1, 0, 1e308, 10**400, float("nan"), "", "\ud800", "1", [], {}, [[]], [{}]]
)


@FUZZ
@given(data=st.data())
def test_fuzzed_json_is_read_or_refused(read, data):
    names = [name for name, sample in SAMPLES.items() if not isinstance(sample, str)]
    root = node = json.loads(json.dumps(SAMPLES[data.draw(st.sampled_from(names))]))
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (node[key] and isinstance(node[key], dict | list)) or not data.draw(
            st.integers(0, 5)
        ):
            break
        node = node[key]
    node[key] = data.draw(ODD)
    reads_or_refuses(read, json.dumps(root))


def test_easyocr_s_two_letter_paragraph_is_not_a_text_and_a_score(read):
    [page] = read([[corners((0, 0, 40, 20)), "No"]])
    assert (page.format, [word.text for word in page.words]) == ("EasyOCR", ["No"])


@pytest.mark.parametrize(
    ("text", "hyphen", "right"),
    [("Rech", 'CONTENT="¬" HPOS="90" WIDTH="8"', 98), ("Rech-", 'CONTENT="175"', 90)],
)
def test_alto_s_hyphen_stays_on_its_word(read, text, hyphen, right):
    string = f'<String CONTENT="{text}" HPOS="40" VPOS="20" WIDTH="50" HEIGHT="20"/>'
    [page] = read(alto(f"{string}<HYP {hyphen}/>"))
    assert [word[:2] for word in page.words] == [("Rech-", (40, 20, right, 40))]


def test_the_pages_that_textract_failed_on_are_named(read):
    warnings = [{"ErrorCode": "INTERNAL_SERVER_ERROR", "Pages": [3, 2]}]
    partial = SAMPLES["Textract"] | {"JobStatus": "PARTIAL_SUCCESS"}
    assert "failed on page 2, 3 (INTERNAL" in read(partial | {"Warnings": warnings})[0].note
    assert "failed on some pages" in read(partial)[0].note
