"""The tutorial notebook, in a real kernel, with simulated raters who prefer one method."""

import html
import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from sqlalchemy import select

from annotator.api import Blindmark
from annotator.app import create_app
from annotator.core.home import Home
from annotator.rating.tables import Assignment, Trial
from assessment.design.trials import arranged
from benchmarks.live import HOST, Visitor, free_port
from tests.factories.rating import ClientRater

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorials" / "classifier.ipynb"
PREFERRED = "occlusion"


def rate(home, link):
    """Nine times in ten for the preferred method, and otherwise each answer in turn."""
    app = create_app(home)
    app.config.update(TESTING=True, WTF_CSRF_ENABLED=False)
    client = app.test_client()
    client.work = client.post(link.removeprefix(home.address)).location

    def answer(item):
        with home.session() as session:
            query = select(Assignment, Trial).join(Trial).where(Assignment.token == item["token"])
            turn, trial = session.execute(query).one()
        sides = arranged([trial.factors["left"], trial.factors["right"]], turn.arrangement)
        if trial.role == "check":
            return {"preference": trial.expected}
        if PREFERRED in sides and item["position"] % 10:
            return {"preference": ("left", "right")[sides.index(PREFERRED)]}
        return {"preference": ("left", "right", "tie")[item["position"] % 3]}

    ClientRater(client).finish(answer)


def shown(cell, kind="text/plain"):
    return "".join(output["data"][kind] for output in cell.outputs if "data" in output)


def test_from_a_classifier_to_a_pairwise_study_and_its_report(tmp_path, monkeypatch):
    for folder in "IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR":
        monkeypatch.setenv(folder, str(tmp_path / "jupyter"))
    notebook = nbformat.read(TUTORIAL, 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    _model, _maps, opening, blind, counts, report, _closing = cells
    assert not any(cell.outputs for cell in cells)
    assert len(list(filter(None, opening.source.splitlines()))) <= 10

    blind.source += ".to_csv()"  # All of it, where the notebook shows a part.

    kernel = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})
    with Home(tmp_path / "digits-study") as home, kernel.setup_kernel():
        home.remember_address(f"http://{HOST}:{free_port()}")
        for cell in cells:
            kernel.execute_cell(cell, notebook.cells.index(cell))
            if cell is opening:
                before = shown(opening)
                kernel.execute_cell(cell, notebook.cells.index(cell))
                assert shown(opening) == before
                links = re.findall(r"http://[^']+", before)
                assert len(links) == 6
                with Visitor(home.address) as visitor:
                    assert b"<form" in visitor.send("GET", links[0].removeprefix(home.address))
                for link in links[:3]:
                    rate(home, link)
        kernel.allow_errors = True
        notebook.cells.append(mistake := nbformat.v4.new_code_cell("pass\nbm.run('other')"))
        kernel.execute_cell(mistake, len(notebook.cells) - 1)

    [line, message] = mistake.outputs[0].traceback
    assert line == "Line 2: bm.run('other')"
    assert message.startswith("NotFoundError: There is no run “other”")

    assert shown(blind).count(",P3,") > 30
    assert PREFERRED not in shown(blind)
    assert PREFERRED in shown(counts)
    with Blindmark(tmp_path / "digits-study") as bm:
        contrasts = bm.study("Digits").report().figures["tables"]["primary"]["rows"]
    clear = [(first, second) for first, second, figure, *_p in contrasts if figure["low"] > 0]
    assert sorted(clear) == [(PREFERRED, "gradcam"), (PREFERRED, "integrated_gradients")]
    page = (tmp_path / "digits.html").read_text("utf-8")
    assert page in html.unescape(shown(report, "text/html"))
