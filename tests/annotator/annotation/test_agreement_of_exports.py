import json

from annotator.annotation.tables import Gold
from assessment import analyse_spans
from tests.factories.annotation import ABSENT, RIGHT, annotation_study, annotators, answer_next


def test_exported_gold_is_no_further_annotator(session, organiser, blindmark, tmp_path):
    study = annotation_study(session, organiser, pages=4)
    (first, _token), (second, _token) = annotators(session, study)
    for answer in (RIGHT, RIGHT, RIGHT, RIGHT | {"total": ABSENT}):
        answer_next(session, first)
        answer_next(session, second, answer)
    assert session.query(Gold).count() >= 3
    both, gold, work = (tmp_path / name for name in ("all.jsonl", "gold.jsonl", "work.jsonl"))
    blindmark("annotation", "export", "Fields", both, "--of", "all")
    blindmark("annotation", "export", "Fields", gold)
    lines = [line for line in both.read_text().splitlines() if '"origin"' not in line]
    work.write_text("\n".join(lines))

    for files in ([both], [gold, work]):
        figures = analyse_spans(*files).figures
        assert figures["fields"]["total"]["status_agreement"] == 3 / 4
        assert "Annotators: 2" in figures["read_as"]
        assert "Gold is left out" in figures["read_as"]

    work.write_text("\n".join(line for line in lines if '"P1"' in line))
    assert "Annotators: 2 (“gold”, “P1”)" in analyse_spans(gold, work).figures["read_as"]

    blindmark(
        "annotation", "export", "Fields", ids := tmp_path / "ids.jsonl", "--format", "kodocxai"
    )
    assert {json.loads(line)["origin"] for line in ids.read_text().splitlines()} == {"agreement"}
