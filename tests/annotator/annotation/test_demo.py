from annotator.annotation.progress import progress_of
from annotator.annotation.records import study_records
from annotator.demo.annotators import build_annotation_study


def test_the_demo_leaves_work_and_marks_its_people_as_simulated(session):
    study = build_annotation_study(session, count=12)
    pages = progress_of(session, study).pages
    assert pages["waiting"] == 3
    assert min(pages["gold"], pages["disputed"]) > 0
    found = study_records(session, study)
    assert {annotation.annotator for annotation in found.annotations} <= found.facts.simulated
