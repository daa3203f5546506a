"""With nothing planted in simulated answers. A browser test plants something."""

import pytest

from annotator.reports.operations import export_report
from annotator.studies.operations import close_study
from tests.factories.classification import classifier_run
from tests.factories.planted import ITEMS, PLANTED, planned_contrast, simulate_people
from tests.factories.rating import NO_CONTROLS, opened_study

COMPARED = {
    "pairwise": {},
    "distinction": {"arms": "method"},
    "simulation": {"methods": ["gradcam"]},
    "decision": {"methods": ["gradcam"]},
}


@pytest.mark.parametrize("task", PLANTED)
def test_with_no_effect_planted_the_report_finds_none(session, task):
    run = classifier_run(session, methods=("gradcam", "occlusion"))
    design = {"protocol": task, "items": ITEMS, **NO_CONTROLS, **COMPARED[task]}
    study, _tokens = opened_study(session, run, people=0, **design)
    simulate_people(session, study, 0)
    close_study(session, study)
    _contrast, estimate, low, high = planned_contrast(*export_report(session, study, ["csv"]))
    assert low < 0 < high
    assert estimate == pytest.approx(0, abs=PLANTED[task][1])
