import pytest

from annotator.segmentation.class_lists import read_class_list
from assessment.errors import AssessmentError
from tests.factories.pages import write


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
    ],
)
def test_a_list_without_a_header(tmp_path, text):
    classes = read_class_list(write(tmp_path / "classes.txt", text))
    assert classes.names == ("sky", "label", "value")
    assert [classes.codes[code] for code in range(3)] == [0, 1, 2]


def test_a_list_that_counts_from_one_keeps_its_ids(tmp_path):
    codes = read_class_list(write(tmp_path / "classes.txt", "1. sky\n2. road")).codes
    assert codes == {1: 0, 2: 1}


@pytest.mark.parametrize("text", ["VOC\nbackground\nbus", "CamVid\n\nsky\nroad"])
def test_a_first_line_that_may_be_a_title_is_refused(tmp_path, text):
    with pytest.raises(AssessmentError, match="line 1: this may be a title or class 0"):
        read_class_list(write(tmp_path / "classes.txt", text))
