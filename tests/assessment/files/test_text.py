import pytest

from assessment.errors import AssessmentError
from assessment.files.text import decode, read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize(
    "text", ["é", "a,b\n1,✓", "id,항목\n1,예", "# It had encoding=cp1252\ncafé"]
)
def test_unicode_needs_no_option(encoding, text):
    assert decode(text.encode(encoding), name="f") == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp1252", text) for text in ["Größe", "name\ncafé\n", "1,×,×", 'title = "Kim’s"']),
        *(("cp949", text) for text in ["제목", "item,a,b\n1,×,○\n", "id,name\n1,똠방\n"]),
        ("cp1251", "привет"),
        ("shift_jis", "項目"),
    ],
)
def test_a_code_page_is_read_only_by_its_name(encoding, text):
    with pytest.raises(AssessmentError, match=r"f is not text in UTF-8.*cp949.*cp1252") as refused:
        decode(text.encode(encoding), name="f")
    assert refused.value.settings == ("encoding",)
    assert decode(text.encode(encoding), name="f", encoding=encoding) == text


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (b"", None, "is empty"),
        (b"\xef\xbb\xbf \n", None, "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None, "is not text"),
        (b"abc", "klingon", "not a known encoding"),
        (b"\xff\xff", "utf-8", "not text in utf-8"),
    ],
)
def test_refusals_name_the_file_and_the_cause(data, encoding, cause):
    with pytest.raises(AssessmentError, match=f"notes.txt.*{cause}"):
        decode(data, name="notes.txt", encoding=encoding)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(AssessmentError, match=r"gone\.csv: there is no such file"):
        read_text(tmp_path / "gone.csv")
    with pytest.raises(AssessmentError, match="cannot be read"):
        read_text(tmp_path)
