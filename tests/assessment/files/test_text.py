import pytest

from assessment.errors import AssessmentError
from assessment.files.text import decode, read_text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("utf-8", text) for text in ["é", "a,b\n1,✓", "x;×\n1;×", "항목,가\n1,예", "×\n×"]),
        ("cp949", "item,a,b\n1,×,○\n"),
        ("cp949", "item,rater,value\n" + "the page,the first rater,good\n" * 500 + "1,제목,good"),
        ("cp1252", "Größe,Übung\n1,it’s"),
        ("utf-8", "# It had encoding=cp1252\ncafé"),
        *(("cp1252", text) for text in ['title = "Kim’s study"', "item,O’Brien,Ärger\n1,2,3"]),
        *(("cp1252", text) for text in ["È già più", "très à l’aise", "¿Sí? 5 m², £3"]),
        *(
            ("cp949", text)
            for text in ["1,PDF파일", "상,중,하", "좋음,보통,나쁨", "김민수,곽혜진,甲"]
        ),
        ("utf-8-sig", "제목"),
        ("utf-16", "a,b\n1,✓✓"),
        *(("cp949", text) for text in ["제목", "item,김,이\n1,2,3\n", "id,name\n1,똠방각하\n"]),
        *(("cp1252", text) for text in ["name\ncafé\n", "item,a,b\n1,×,×\n2,x,×\n", "José;Zoë"]),
    ],
)
def test_short_texts_come_out_right(encoding, text):
    assert decode(text.encode(encoding), name="f") == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp1252", text) for text in ["Größe", "id,AÇÃO\n1,MAÇÃ", "item,a\n1,××"]),
        *(("cp1251", f"item,value\n1,{text}") for text in ["привет", "да,нет", "да"]),
        ("gbk", "item,label\n1,正确\n2,错误\n3,不确定"),
        ("gbk", "项目,评分者,评分\n" + "1,张三,很好\n2,李四,一般\n" * 200),
        ("cp949", "item,value\n1,A형"),
        ("cp1253", "item,value\n1,ναι\n2,όχι"),
    ],
)
def test_a_doubtful_code_page_is_read_only_by_its_name(encoding, text):
    with pytest.raises(AssessmentError, match="several encodings") as refused:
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
        (b"\xff\xff", "utf-8", "not encoded in utf-8"),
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
