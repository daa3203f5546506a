import pytest

from annotator.segmentation.class_lists import read_class_list
from assessment.errors import AssessmentError
from tests.factories.pages import write
from xai_core.segmentation.classes import IGNORE


@pytest.mark.parametrize(
    "text",
    [
        "sky\nlabel\nvalue",
        "CamVid classes\nsky\nlabel\nvalue",
        "CamVid:\nName\nsky\nlabel\nvalue",
        "Class names,,\n,,\nsky,,\nlabel,,\nvalue,,",
        "# Made by hand\nsky\n# Two more\nlabel\nvalue",
        "클래스 목록\nsky\nlabel\nvalue",
        "sky\n\nlabel\n\nvalue",
        "CamVid\n0: sky\n2: value\n1: label",
        "0,sky\n1,label\n2,value",
        "9 9 0\tsky\n0 9 9\tlabel\n9 0 9\tvalue",
        "Klassen\nsky\nlabel\nvalue",
        "- sky\n- label\n- value",
        'NAMES = [\n  "sky",\n  "label",\n  "value"\n]',
        "label: 1\nsky: 0\nvalue: 2",
        "CamVid\nvalue 2\nsky 0\nlabel 1",
        "sky,0\nvalue,2\nlabel,1",
        "sky 9 9 0\nlabel 0 9 9\nvalue 9 0 9",
        "# label:color_rgb:parts:actions\nsky:9,9,0::\nlabel:0,9,9::\nvalue:9,0,9::",
        "#090900 sky\n#000909 label\n#090009 value",
    ],
)
def test_a_list_without_a_header(tmp_path, text):
    classes = read_class_list(write(tmp_path / "classes.txt", text))
    assert classes.names == ("sky", "label", "value")
    assert [classes.codes[code] for code in range(3)] == [0, 1, 2]


def test_a_list_that_counts_from_one_keeps_its_ids(tmp_path):
    codes = read_class_list(write(tmp_path / "classes.txt", "1. sky\n2. road")).codes
    assert codes == {1: 0, 2: 1}


@pytest.mark.parametrize(
    "text", ["VOC\nbackground\nbus", "CamVid\n\nsky\nroad", "CamVid\nsky\nroad"]
)
def test_a_first_line_that_may_be_a_title_is_refused(tmp_path, text):
    with pytest.raises(AssessmentError, match="line 1: this may be a title or class 0"):
        read_class_list(write(tmp_path / "classes.txt", text))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("sky, road, car", ("sky", "road", "car")),
        ("class 1\nclass 2\nclass 3", ("class 1", "class 2", "class 3")),
        ("sky\nzone 1\nlane 2", ("sky", "zone 1", "lane 2")),
        ("bg\nlane - 1\nlane - 2", ("bg", "lane - 1", "lane - 2")),
        ("sky\nspeed: 30\nspeed: 50", ("sky", "speed: 30", "speed: 50")),
        ("bg\nstage 0\ntumor 1", ("bg", "stage 0", "tumor 1")),
        ("level 0\nlevel 1", ("level 0", "level 1")),
        ("name\nSky\nroad\ncar", ("Sky", "road", "car")),
        ("name,trainId\ncar,13\nroad,0", ("road", "car")),
        ("이름,색상\n배경,#000000\n글,#ff0000", ("배경", "글")),
        ("Name;ID;ignore\nWeg;0;FALSCH\nleer;1;WAHR\nAuto;2;", ("Weg", "Auto")),
    ],
)
def test_names_come_in_the_order_of_their_ids(tmp_path, text, names):
    assert read_class_list(write(tmp_path / "classes.txt", text)).names == names


def test_channels_may_be_any_spelling_of_a_whole_number(tmp_path):
    file = write(tmp_path / "classes.csv", "name;r;g;b\nsky;1,28E+02;64.0;0")
    assert read_class_list(file).codes[128, 64, 0] == 0


def test_numbers_under_an_unknown_title_are_not_passed_over(tmp_path):
    with pytest.raises(AssessmentError, match="“Nr” may hold the masks' ids"):
        read_class_list(write(tmp_path / "classes.csv", "Nr;Name\n1;Himmel\n2;Weg"))


@pytest.mark.parametrize("text", ["CamVid\nSky\nRoad", "CamVid\nSky\nRoad\nUnlabelled"])
def test_ignoring_the_last_id_betrays_a_title(tmp_path, text):
    with pytest.raises(AssessmentError, match=r"line 1: this may be a title.*“Road”.*id 2"):
        read_class_list(write(tmp_path / "a.txt", text), ignore=["2"])
    voided = write(tmp_path / "b.txt", "Sky\nRoad\nVoid")
    assert read_class_list(voided, ignore=["2"]).codes[2] == IGNORE
