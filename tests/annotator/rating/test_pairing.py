"""Only explanations of one prediction are held against each other."""

from collections import defaultdict

import pytest
from sqlalchemy import select

from annotator.pages.operations import pages_of
from annotator.pages.tables import Page
from annotator.rating.tables import Slot, Trial
from annotator.runs.tables import Explanation
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from tests.factories.rating import NO_CONTROLS, field_run


@pytest.mark.parametrize("task", [{"protocol": "pairwise"}, {"protocol": "rubric", "paired": True}])
def test_one_model_on_two_readings_of_a_scan_makes_two_predictions(session, task):
    field_run(session, "first", methods=["occlusion"])
    second = field_run(session, "second", methods=["rollout_span"])
    for page in list(pages_of(session, second.collection))[:4]:
        page.words = [*page.words[:-1], page.words[-1]._replace(text="8.50")]
    session.commit()
    design = {"runs": ["first", "second"], "items": 12, **NO_CONTROLS, **task}
    open_study(session, create_study(session, kind="rating", title="OCR", design=design, seed=1))

    shown = select(Trial.group, Page.name, Page.words).select_from(Trial).join(Slot)
    shown = shown.join(Explanation).join(Page, Page.id == Explanation.page_id)
    groups = defaultdict(list)
    for group, name, words in session.execute(shown):
        groups[group].append((name, words[-1].text))
    assert sorted(groups.values()) == [[(f"page-{n}", "9.50")] * 2 for n in (5, 5, 6, 6)]
