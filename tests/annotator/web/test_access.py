"""Calls every route as everyone who must be refused. A new route is closed unless listed here."""

import re
from itertools import product

import pytest

from annotator.accounts.operations import link_token
from annotator.annotation.claims import claim
from annotator.studies.participants import revoke_link
from annotator.team.operations import add_organiser
from tests.factories.annotation import annotation_study, annotators
from tests.factories.forms import everything
from tests.factories.rating import NO_CONTROLS, opened_study, small_map_run

PUBLIC = {
    "static",
    "maintenance.healthz",
    "reports.styles",
    "accounts.sign_in",
    "accounts.sign_out",
    "team.setup",
    "accounts.password",
    "accounts.enter",
    "studies.joining.join",
    "studies.joining.enrol",
    "studies.own.index",
    "studies.own.gone",
}
OWN = {"studies.own.show", "studies.own.leave", "studies.own.withdraw"}
OPEN_TO = {
    "annotator": OWN
    | {"annotation.work", "annotation.own_pages"}
    | {f"annotation.work_{part}" for part in ("queue", "sheet", "image", "save")},
    "adjudicator": OWN
    | {"annotation.adjudicate", "annotation.own_pages"}
    | {f"annotation.dispute_{part}" for part in ("queue", "sheet", "image", "save")},
    "rater": OWN
    | {f"rating.{part}" for part in ("work", "consent", "decline", "answers", "image")},
}


@pytest.fixture
def studies(session, organiser):
    annotation = annotation_study(session, organiser)
    rating, [rater] = opened_study(
        session, small_map_run(session), people=1, items=2, **NO_CONTROLS
    )
    [(person, annotator), (leaver, revoked)] = annotators(session, annotation)
    [(_, adjudicator)] = annotators(session, annotation, 1, role="adjudicator")
    page_token = claim(session, person).current
    session.commit()
    links = {"annotator": annotator, "adjudicator": adjudicator, "rater": rater, "revoked": revoked}
    return {"annotation": annotation, "rating": rating}, links, leaver, page_token


def calls(app, study, token, number=1):
    for rule in app.url_map.iter_rules():
        path = rule.rule.replace("<int:study_id>", str(study.id)).replace("<token>", token)
        path = path.replace("<int:number>", str(number))
        path = re.sub(r"<[^>]*>", "1", re.sub(r"<any\((\w+)[^>]*>", r"\1", path))
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            assert app.url_map.bind("").match(path, method)[0] == rule.endpoint
            yield rule, method, path


def is_refusal(response):
    asked_to_sign_in = response.status_code == 302 and response.location.startswith("/sign-in")
    return asked_to_sign_in or response.status_code in {403, 404, 410}


@pytest.mark.parametrize("role", ["stranger", "revoked", "annotator", "adjudicator", "rater"])
def test_a_link_opens_only_its_own_work(app, session, studies, join, role):
    by_kind, links, leaver, token = studies
    client = join(links[role]) if role in links else app.test_client()
    revoke_link(session, leaver)
    session.commit()
    before = everything(session)
    own_number = {"revoked": 2, "adjudicator": 3}.get(role, 1)
    for (kind, study), number in product(by_kind.items(), (1, 2, 3)):
        is_theirs = (kind == "rating") == (role == "rater") and number == own_number
        allowed = PUBLIC | (OPEN_TO.get(role, set()) if is_theirs else set())
        for rule, method, path in calls(app, study, token, number):
            if rule.endpoint not in (allowed if "number" in rule.arguments else PUBLIC):
                response = client.open(path, method=method)
                # A 404 could come from the view itself, so it would not show that it is guarded.
                assert is_refusal(response), (method, path)
                assert response.status_code != 404, (method, path)
    assert everything(session) == before


def test_a_study_is_closed_to_other_organisers(app, session, studies, client):
    by_kind, _links, _leaver, token = studies
    other, outsider = add_organiser(session, "other"), app.test_client()
    session.commit()
    outsider.get(f"/enter/{link_token(session, other, 'enter')}")
    before = everything(session)
    for study in by_kind.values():
        assert study.title not in outsider.get("/").text + outsider.get("/log").text
        for rule, method, path in calls(app, study, token):
            if "study_id" in rule.arguments:
                assert app.view_functions[rule.endpoint].access not in {"public", "organiser"}
                assert is_refusal(outsider.open(path, method=method)), (method, path)
    assert everything(session) == before

    shared = by_kind["rating"]
    client.post(f"/studies/{shared.id}/settings", data={"organiser": "other"})
    assert outsider.get(f"/studies/{shared.id}/people").status_code == 200
