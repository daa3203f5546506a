from sqlalchemy import select

from annotator.demo.forms import store_forms
from annotator.demo.layout_model import build_layout_run
from annotator.kie.results import records_of
from annotator.runs.tables import Explanation, Run
from tests.factories.kie import study_with_gold


def test_the_demo_model_is_mostly_right_and_its_evidence_beats_chance(home, session):
    study = study_with_gold(session, *store_forms(session, count=6), preset="dispatch")
    run = session.get(Run, build_layout_run(home, study.id))
    correct = session.scalars(select(Explanation.correct).filter_by(method="random")).all()
    assert correct.count(True) > correct.count(False) > 0
    rows = session.scalars(select(Explanation).filter_by(method="occlusion")).all()
    assert {len(row.candidates) for row in rows} == {4}
    assert all(each.is_explained for row in rows for each in row.candidates if each.label)
    tables = records_of(session, run)
    overlap = {row["method"]: row["iou@5"]["mean"] for row in tables["plausibility"]}
    assert overlap["integrated_gradients"] > 3 * overlap["random"]
