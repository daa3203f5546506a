import json

import pytest

from assessment import compare_ratings
from tests.factories.analysis import uneven_table


@pytest.fixture
def path(tmp_path):
    uneven_table().to_csv(path := tmp_path / "ratings.csv", index=False)
    return path


@pytest.mark.parametrize("model", ["linear", "ordinal"])
def test_the_command_prints_the_librarys_figures(blindmark, path, model):
    result = blindmark("compare", "ratings", path, "--by", "method", "--model", model, "--json")
    assert json.loads(result.output) == compare_ratings(path, by="method", model=model).figures


def test_people_get_a_sentence_a_table_and_a_file(blindmark, path):
    saved = path.with_suffix(".tex")
    output = blindmark("compare", "ratings", path, "--by", "layer", "-o", saved).output
    assert "L1 is above L0, by" in output
    assert "< 0.001" in output
    assert "Differences by layer" in saved.read_text("utf-8")


def test_a_refusal_gives_the_command_that_would_work(blindmark, path):
    uneven_table().assign(answer=1).to_csv(path, index=False)
    output = blindmark("compare", "ratings", path, "--by", "method", fails=True).output
    assert f"blindmark compare ratings {path} --by method --value rating" in output
    assert "--layout" not in output
