"""A command acts on the one person whom it names, or on nobody."""

import pytest

from annotator.studies.participants import invite, participants_of
from annotator.studies.places import enrol
from annotator.studies.platforms import Recruit
from tests.factories.annotation import annotation_study


@pytest.fixture
def study(session, organiser):
    return annotation_study(session, organiser)


@pytest.mark.parametrize(
    ("names", "chosen", "left"),
    [
        (["P2", "P3"], "P1 (P2)", [2]),
        (["P2", "P3"], "P2 (P3)", [1]),
        (["P2", None], "P2 ()", [1]),
    ],
)
def test_a_name_that_is_another_pseudonym(session, study, blindmark, names, chosen, left):
    invite(session, study, names)
    session.commit()
    assert f"“{chosen}”" in blindmark("study", "erase", 1, "P2", "--yes", fails=True).stderr
    assert len(participants_of(session, study)) == 2
    blindmark("study", "erase", 1, chosen, "--yes")
    assert [person.number for person in participants_of(session, study)] == left


def test_someone_is_erased_by_their_platform_id(session, study, blindmark):
    study.open_link_places = 2
    session.commit()
    for digit in "ab":
        enrol(session, study, Recruit("prolific", digit * 24))
    session.commit()
    blindmark("study", "erase", 1, "b" * 24, "--yes")
    assert [person.external_id for person in participants_of(session, study)] == ["a" * 24]
