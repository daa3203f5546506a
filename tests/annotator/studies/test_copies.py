"""From a pilot to the real study."""

import pytest
from sqlalchemy import select

from annotator.annotation.design import preset_settings
from annotator.annotation.guidelines import revise_guideline
from annotator.rating.designs import settings_of
from annotator.studies.participants import participants_of
from annotator.studies.tables import Study
from tests.factories.annotation import annotation_study, annotators
from tests.factories.forms import press
from tests.factories.rating import FEW, field_run, opened_study

GUIDELINE = "Mark the \"total\".\n\\ 합계\t'''"


@pytest.fixture(params=["annotation", "rating"])
def pilot(request, session, organiser):
    """A study that has opened, and the design that another should get from it."""
    if request.param == "rating":
        design = FEW | {
            "exclusions": {"min_completed": 1},
            "completion_url": "https://a.example/?b=c",
        }
        study, _tokens = opened_study(session, field_run(session), **design)
        return study, settings_of(study)
    study = annotation_study(session, organiser, withheld_share=0.01, **preset_settings("dispatch"))
    annotators(session, study)
    revise_guideline(session, study, GUIDELINE)
    session.commit()
    return study, study.design.root | {"guideline": GUIDELINE}


def newest(session):
    return session.scalars(select(Study).order_by(Study.id.desc())).first()


def test_a_copy_is_a_draft_of_the_same_design_with_nobody_in_it(client, session, pilot):
    study, design = pilot
    press(client, f"/studies/{study.id}/settings", "Copy this study")
    copy = newest(session)
    assert (copy.title, copy.state, copy.seed) == (f"{study.title} (2)", "draft", study.seed)
    assert (copy.design.root, copy.owners, participants_of(session, copy)) == (
        design,
        study.owners,
        [],
    )


def test_the_study_file_makes_the_same_study_again(client, session, pilot, blindmark, tmp_path):
    study, design = pilot
    (file := tmp_path / "study.toml").write_bytes(
        client.get(f"/studies/{study.id}/study.toml").data
    )
    assert blindmark("study", "design", study.id).stdout_bytes == file.read_bytes()
    study.title = "The pilot"
    session.commit()
    blindmark("study", "create", file)
    assert (newest(session).design.root, newest(session).seed) == (design, study.seed)
    assert newest(session) is not study
