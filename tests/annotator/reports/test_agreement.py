import json
import os
import shlex
import subprocess
import sys

import pytest

from tests.factories.annotation import RIGHT, annotation_study, annotators, answer_next, ok


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "ratings.dat"
    path.write_text("item\tkim\tlee\n1\t1\t1\n2\t2\t3\n3\t3\t3\n")
    return path


def test_ratings_as_json_and_as_a_table(blindmark, table):
    figures = json.loads(
        blindmark("agreement", "ratings", table, "--level", "nominal", "--json").output
    )
    assert (figures["items"], figures["raters"]) == (3, 2)
    assert [figures[key] for key in ("alpha", "fleiss_kappa")] == pytest.approx([6 / 11, 5 / 11])
    pair = figures["pairs"][0]
    assert (pair["raters"], pair["n"], pair["kappa"]) == (["kim", "lee"], 3, pytest.approx(0.5))
    assert "0.545" in blindmark("agreement", "ratings", table).output


def test_metrics_by_two_columns(blindmark, tmp_path):
    path = tmp_path / "maps.csv"
    path.write_text("method,layer,rating,pg\nlrp,FL,✓,1\nlrp,Dec1,×,1\nLRP,FL,✓,1\n")
    options = ["--human", "rating", "--metrics", "pg", "--by", "method", "--by", "layer"]
    first, _second = json.loads(blindmark("agreement", "metrics", path, *options, "--json").output)[
        "groups"
    ]
    assert (first["by"], first["n"]) == ({"method": "lrp", "layer": "FL"}, 2)
    assert first["metrics"]["pg"]["mse"] == pytest.approx(0.16)


def test_spans_reads_what_an_annotation_study_exports(blindmark, session, tmp_path):
    study = annotation_study(session, pages=2)
    (first, _a), (second, _b) = annotators(session, study)
    for answer in RIGHT, RIGHT | {"title": ok(1)}:
        answer_next(session, first)
        answer_next(session, second, answer)
    blindmark("annotation", "export", study.id, tmp_path / "all.jsonl", "--of", "all")
    fields = json.loads(blindmark("agreement", "spans", tmp_path / "all.jsonl", "--json").output)[
        "fields"
    ]
    assert (fields["title"]["span_jaccard"], fields["total"]["string_match"]) == (0.75, 1)


def test_bad_input_is_one_line_with_the_name_and_the_cause(blindmark, table):
    assert "gone.csv" in blindmark("agreement", "ratings", "gone.csv", fails=True).output
    output = blindmark("agreement", "spans", table, table, fails=True).output
    assert output == f"Error: {table}, line 1: this is not a valid JSON object.\n"


def test_a_refusal_names_the_options_that_settle_it(blindmark, tmp_path):
    (twice := tmp_path / "twice.csv").write_text("item,rater,value\n1,a,1\n1,a,2\n1,b,1\n")
    refusal = blindmark("agreement", "ratings", twice, fails=True).stderr
    assert refusal.endswith("See --duplicates, --item.\n")


def test_a_refusal_prints_the_whole_command_that_settles_it(blindmark, tmp_path):
    file = tmp_path / "kim's table.csv"
    file.write_text("name,age,map 1,map 2,map 3\nkim,31,1,2,3\nlee,45,1,3,3\n")
    words = ["agreement", "ratings", file, "--level", "nominal", "--json"]
    for _doubt in "layout", "age":
        program, *words = shlex.split(blindmark(*words, fails=True).stderr.splitlines()[2])
        assert program == "blindmark"
    figures = json.loads(blindmark(*words).stdout)
    assert (figures["items"], figures["alpha"]) == (3, pytest.approx(6 / 11))


def test_the_terminal_opens_with_how_the_table_was_read(blindmark, table):
    assert blindmark("agreement", "ratings", table).stdout.startswith("Raters: 2 (“kim”, “lee”).")


@pytest.mark.parametrize("code_page", ["cp1252", "cp437", "cp949"])
def test_output_under_a_windows_code_page(table, code_page):
    table.write_text("item,é,김😀\n1,✓,✓\n2,×,✓\n3,×,×\n", encoding="utf-8")

    def run(*options):
        command = [sys.executable, "-m", "annotator", "agreement", "ratings", table, *options]
        settings = os.environ | {"PYTHONIOENCODING": code_page}
        return subprocess.run(command, env=settings, capture_output=True, check=True).stdout

    text = run().decode(code_page)
    assert "0.444" in text
    assert "Krippendorff's α" in text or "Krippendorff's alpha" in text
    assert json.loads(run("--json"))["pairs"][0]["raters"] == ["é", "김😀"]


def test_the_input_is_never_overwritten(blindmark, table):
    source = table.rename(table.with_suffix(".csv"))
    assert (
        "is the input" in blindmark("agreement", "ratings", source, "-o", source, fails=True).output
    )
    assert source.read_text().startswith("item")


def test_the_command_imports_only_what_it_needs(table):
    command = [sys.executable, "-X", "importtime", "-m", "annotator", "agreement", "ratings", table]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("| ")[2].strip() for line in log.splitlines()}
    assert "krippendorff" in imported
    heavy = {"flask", "sqlalchemy", "torch", "pandas", "sklearn", "matplotlib", "scipy.stats"}
    assert imported.isdisjoint(heavy)
