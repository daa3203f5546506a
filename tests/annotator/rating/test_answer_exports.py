"""What the exports say of the answers that were offered, left blank or written."""

import json
import shutil
import subprocess

import pypdfium2
import pytest

from annotator.reports.operations import export_report
from annotator.studies.operations import close_study
from tests.annotator.rating.test_questions import WRITTEN, raw_rows
from tests.factories.classification import classifier_run
from tests.factories.kie import rival_run
from tests.factories.rating import NO_CONTROLS, ClientRater, opened_study


def asking(*questions):
    return {"preset": "heatmap", "questions": list(questions)}


def test_a_blank_answer_is_not_one_that_did_not_apply(session, join, blindmark, tmp_path):
    sure = {"name": "sure", "prompt": "Sure?", "choices": [1, 2, 3], "optional": True}
    sure["only_if"] = {"question": "score", "value": "×"}
    design = {"protocol": asking(sure), "items": 5, **NO_CONTROLS}
    study, tokens = opened_study(session, classifier_run(session, pages=5), people=1, **design)
    blank = {"score": "×", "sure": ""}
    answers = [{"score": "×", "sure": "2"}, blank, blank, {"score": "✓"}, {}]
    ClientRater(join(tokens[0])).finish(lambda item: answers[item["position"]])
    for _state in ("blind", "closed"):
        rows = [row for row in raw_rows(session, study) if row["question"] == "sure"]
        said = sorted(row["applicable"] for row in rows)
        assert said == ["blank", "blank", "no", "skipped", "yes"]
        if study.state == "open":
            close_study(session, study)
    session.commit()
    blindmark("report", study.id, "-o", raw := tmp_path / "raw.csv")
    for command in (["report", study.id], ["agreement", "ratings", raw]):
        blindmark(*command, "-o", tex := tmp_path / f"{command[0]}.tex")
        assert r"Left blank & 50.0\%" in tex.read_text()
        assert r"Not applicable & 25.0\%" in tex.read_text()


@pytest.mark.parametrize("protocol", ["distinction", "decision"])
def test_the_export_has_the_options_in_the_order_that_was_seen(session, join, protocol):
    design = {"protocol": protocol, "items": 4, **NO_CONTROLS}
    study, tokens = opened_study(session, rival_run(session, pages=4), people=2, **design)
    seen = []

    def the_second(item):
        rivals = [slot["answer"] for slot in item["slots"]]
        seen.append(rivals if protocol == "distinction" else item["options"])
        return dict.fromkeys(item["asked"], "2")

    for token in tokens:
        ClientRater(join(token)).finish(the_second)
    close_study(session, study)
    rows = [row for row in raw_rows(session, study) if row["question"] != "confidence"]
    assert sorted(json.loads(row["options"]) for row in rows) == sorted(seen)
    assert all(row["value"] == json.loads(row["options"])[1] for row in rows)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_free_text_compiles_in_latex_and_stays_on_the_page(session, join, tmp_path):
    texts = [*WRITTEN, "[1] first\n\nsecond", "q" * 400]
    why = {"kind": "text", "name": "why", "prompt": "Why, 100% & more?"}
    design = {"protocol": asking(why), "items": len(texts), **NO_CONTROLS}
    study, tokens = opened_study(session, classifier_run(session, pages=8), people=1, **design)
    ClientRater(join(tokens[0])).finish(lambda item: {"score": "✓", "why": texts[item["position"]]})
    close_study(session, study)
    (tmp_path / "report.tex").write_bytes(*export_report(session, study, ["tex"]))
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "report.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL, timeout=120)
    with pypdfium2.PdfDocument(tmp_path / "report.pdf") as document:
        printed = "".join(page.get_textpage().get_text_bounded() for page in document)
    assert all(text in printed for text in ("=HYPERLINK(1)", "input{x} 100%", "[1] first"))
    assert printed.count("q") >= 400
