import pytest

from annotator.segmentation.class_lists import read_class_file
from assessment.errors import AssessmentError
from tests.factories.pages import write
from xai_core.segmentation.classes import IGNORE


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: read_class_file(write(tmp_path / "c.txt", text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "Name\nsky\nlabel\nvalue",
        "name,,\nsky,,\n,,\nlabel,,\n,,\nvalue,,",
        "# Made by hand\nname\nsky\nlabel\n# One more\nvalue",
        "name\n__ignore__\nsky\nlabel\nvalue",
        "0: sky\n2: value\n1: label",
        "0,sky\n1,label\n2,value",
        ",name\n0,sky\n1,label\n2,value",
        "9 9 0\tsky\n0 9 9\tlabel\n9 0 9\tvalue",
        "label: 1\nsky: 0\nvalue: 2",
        "value 2\nsky 0\nlabel 1",
        "sky,0\nvalue,2\nlabel,1",
        "sky 9 9 0\nlabel 0 9 9\nvalue 9 0 9",
        "# label:color_rgb:parts:actions\nsky:9,9,0::\nlabel:0,9,9::\nvalue:9,0,9::",
        "#090900 sky\n#000909 label\n#090009 value",
        "CamVid classes\n\nID;Name\n2;value\n0;sky\n1;label",
    ],
)
def test_the_forms_of_a_list(read, text):
    classes = read(text).classes
    assert classes.names == ("sky", "label", "value")
    assert [classes.codes[code] for code in range(3)] == [0, 1, 2]


def test_a_list_that_counts_from_one_keeps_its_ids(read):
    assert read("1. sky\n2. road").classes.codes == {1: 0, 2: 1}


@pytest.mark.parametrize("first", ["shipping labels", "label", "#tags", "클래스 목록", "camvid"])
def test_a_first_line_that_could_be_a_title_is_refused_and_never_dropped(read, first):
    with pytest.raises(AssessmentError, match=f"line 1: “{first}” may be a title or class 0"):
        read(f"{first}\nsky\nroad")
    assert read(f"name\n{first}\nsky\nroad").classes.names == (first, "sky", "road")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("name\nclass 1\nclass 2\nclass 3", ("class 1", "class 2", "class 3")),
        ("bg\nlane 1\nlane 2", ("bg", "lane 1", "lane 2")),
        ("name\nlevel 0\nlevel 1", ("level 0", "level 1")),
        ("Background\ntext\nseal", ("Background", "text", "seal")),
        ("0 void\n1 void\n2 road", ("void", "road")),
        ("name,trainId\ncar,13\nroad,0", ("road", "car")),
        ("이름,색상\n배경,#000000\n글,#ff0000", ("배경", "글")),
        ("Name;ID;ignore\nWeg;0;FALSCH\nleer;1;WAHR\nAuto;2;", ("Weg", "Auto")),
    ],
)
def test_names_come_in_the_order_of_their_ids(read, text, names):
    assert read(text).classes.names == names


@pytest.mark.parametrize(
    "text",
    [
        "name\n1 sky\n2 road",
        "camvid\n0 sky\n1 road",
        "bg\na: 1\nb: 2",
        "sky, road, car",
        "1 sky\n2 3d print\n3 car",
        "sky: 2\nroad\ncar: 1\nbus: 0",
    ],
)
def test_lines_that_are_neither_names_nor_all_have_ids_are_refused(read, text):
    with pytest.raises(AssessmentError, match="give one class a line"):
        read(text)


def test_channels_may_be_any_spelling_of_a_whole_number(read):
    assert read("name;r;g;b\nsky;1,28E+02;64.0;0").classes.codes[128, 64, 0] == 0


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("Nr;Name\n1;Himmel\n2;Weg", "Nr"),
        ("name,color,code\nsky,blue,2\nroad,red,1", "code"),
        ("class,meaning\n1,sky\n2,road", "class"),
    ],
)
def test_numbers_under_another_title_are_not_passed_over(read, text, column):
    with pytest.raises(AssessmentError, match=f"“{column}” may hold the masks' ids"):
        read(text)


def test_columns_that_are_not_read_are_named(read):
    [note] = read("name,id,label,weight\nsky,0,Himmel,0.5").notes
    assert note.endswith("not read: “label”, “weight”.")
    assert read("name,r,g,b,id,ignore\nsky,1,2,3,0,").notes == []


def test_ignoring_the_next_id_says_where_bare_names_end(read):
    assert read("Sky\nRoad", ignore=["2"]).classes.codes == {0: 0, 1: 1, 2: IGNORE}
    with pytest.raises(AssessmentError, match="may be a title"):
        read("CamVid\nSky\nRoad", ignore=["2"])
