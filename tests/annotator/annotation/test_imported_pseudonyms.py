"""P3 of a published file is P3 of the study that it is read into."""

import pytest

from annotator.studies.participants import invite, participants_of
from tests.factories.annotation import RIGHT, annotation_study
from tests.factories.pages import write


@pytest.fixture
def study(session):
    return annotation_study(session)


@pytest.fixture
def read(session, study, blindmark, tmp_path):
    """read(*names) imports a page by each, and gives everyone's pseudonym by name."""

    def run(*names):
        line = {"doc_id": "page-1", "fields": RIGHT}
        rows = [line | {"annotator": name, "simulated": "simulated" in name} for name in names]
        blindmark("annotation", "import", "Fields", write(tmp_path / "work.json", rows))
        session.expire_all()
        return {person.name: person.pseudonym for person in participants_of(session, study)}

    return run


def test_gaps_stay_and_newcomers_come_after(session, study, read):
    names = ["P10", "P3 (simulated)", "P1", "P5"]
    assert read("Al", *names) == {name: name for name in names} | {"Al": "P11"}
    [(newcomer, _token)] = invite(session, study, ["Bo"])
    assert newcomer.pseudonym == "P12"


def test_files_may_come_in_any_order(read):
    read("P3")
    assert read("P1") == {"P1": "P1", "P3": "P3"}


def test_an_erased_persons_pseudonym_goes_to_nobody_else(blindmark, read):
    read("P1", "P2 (simulated)")
    for name in ("P1", "P2"):
        blindmark("study", "erase", "Fields", name, "--yes")
    assert read("P1", "P2", "P3") == {"P3": "P3", "P1": "P4", "P2": "P5"}


def test_a_number_is_given_once_and_only_to_what_is_spelled_as_a_pseudonym(read):
    odd = ["P0", "P02", "p2", "P" + "9" * 20]
    found = read("P2", "P2 (simulated)", *odd)
    assert found.pop("P2") == "P2"
    assert sorted(name[:2] for name in found.values()) == ["P3", "P4", "P5", "P6", "P7"]
