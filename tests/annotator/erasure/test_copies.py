"""A person's work comes back into the home as a file, and then they are erased."""

import json
import subprocess

import pytest
from sqlalchemy import select

from annotator.annotation.design import design_of
from annotator.annotation.records import design_sentences
from annotator.annotation.tables import Item
from annotator.studies.participants import invite
from tests.factories.annotation import RIGHT, annotation_study, answer_next, current_gold

DRAWN = {"status": "ok", "spans": [{"boxes": [{"box": [1, 1, 9, 9], "text": "mark-drawn"}]}]}


@pytest.fixture
def study(session):
    made = annotation_study(session, double_share=0)
    [(person, _link)] = invite(session, made, ["mark-name"])
    answer_next(session, person, RIGHT | {"total": DRAWN}, note="mark-note")
    return made


@pytest.fixture
def exported(study, blindmark, tmp_path):
    blindmark("annotation", "export", study.id, file := tmp_path / "mark-file.jsonl", "--of", "P1")
    return file


def files_with_marks(home):
    """In a child, since closing the database's file would end this process's locks."""
    return subprocess.run(["grep", "-rl", "mark-[dfn]", home.root], capture_output=True).stdout


def test_an_import_that_stored_nothing_leaves_no_file_name(home, study, exported, blindmark):
    assert "stored: 0." in blindmark("annotation", "import", study.id, exported).output
    blindmark("study", "erase", study.id, "P1", "--yes")
    assert not files_with_marks(home)


@pytest.mark.parametrize("change", [{}, {"annotator": "mark-name", "created_at": None}])
def test_their_work_as_gold_goes_with_them(home, session, study, exported, blindmark, change):
    line = json.loads(exported.read_text())
    exported.write_text(json.dumps(line | change | {"fields": {"total": DRAWN, "title": "Title"}}))
    assert (
        "stored: 1." in blindmark("annotation", "import", study.id, exported, "--as", "gold").output
    )
    blindmark("study", "erase", study.id, "P1", "--yes")
    assert not files_with_marks(home)
    assert sorted(session.scalars(select(Item.state))) == ["disputed", "waiting", "waiting"]


def test_gold_by_another_studys_p1_stays(session, study, exported, blindmark):
    other = annotation_study(session, title="Other", double_share=0)
    [(namesake, _link)] = invite(session, other, [None])
    answer_next(session, namesake)
    blindmark("annotation", "import", other.id, exported, "--as", "gold")
    blindmark("study", "erase", other.id, "P1", "--yes")
    session.expire_all()
    assert current_gold(session, other) == current_gold(session, study) != {}


def test_a_report_names_the_file_of_drafts_without_its_folder(session, exported, blindmark):
    other = annotation_study(session, title="Other", opened=False)
    blindmark("annotation", "import", other.id, exported, "--as", "drafts")
    session.refresh(other)
    assert "Drafts are a model's predictions (mark-file.jsonl)." in design_sentences(
        session, other, design_of(other)
    )


def test_gold_by_another_studys_p1_stays_in_a_moved_study(session, study, exported, blindmark):
    """There, P1 is also the person's name."""
    moved = annotation_study(session, title="Moved", double_share=0)
    line = json.loads(exported.read_text()) | {"created_at": "2020-01-01T00:00:00Z"}
    exported.with_stem("namesake").write_text(json.dumps(line | {"fields": RIGHT}))
    blindmark("annotation", "import", moved.id, exported.with_stem("namesake"))
    blindmark("annotation", "import", moved.id, exported, "--as", "gold")
    blindmark("study", "erase", moved.id, "P1", "--yes")
    session.expire_all()
    assert current_gold(session, moved) == current_gold(session, study) != {}
