"""Every route that takes a POST has its form found on a page, and sent twice.

A new route fails this until a page that the crawl reaches shows its form, and `TYPED` says what a
person would fill in.
"""

import io
import re
from collections import deque
from urllib.parse import urljoin, urlsplit

import lxml.html
import pytest
from sqlalchemy import select
from werkzeug.datastructures import MultiDict

from annotator.accounts.operations import find_organiser, link_token, setup_token
from annotator.jobs.operations import stop_job
from annotator.jobs.tables import Job
from annotator.rating.designs import settings_of
from annotator.studies.operations import create_study
from annotator.studies.places import open_link_token, set_places
from annotator.team.operations import add_organiser
from tests.conftest import PASSWORD
from tests.factories import kie, runs
from tests.factories.annotation import annotation_study, annotators, answer_next
from tests.factories.forms import everything
from tests.factories.pages import image_bytes, small_collection
from tests.factories.rating import NO_CONTROLS, opened_study, small_map_run

# Scripts call these. An answer has a key of its own, and the rest change nothing when repeated.
SCRIPTED = {
    *("annotation.work_queue", "annotation.work_save"),
    *("annotation.dispute_queue", "annotation.dispute_save"),
    *("rating.answers", "rating.preview_answers"),
    *("jobs.change", "pages.upload", "reports.show_columns", "reports.analyse"),
}
DOWNLOADS = {"annotation.download"}
UPLOAD = "a" * 32
STUDY_FILE = b'kind = "annotation"\ntitle = "Filed"\ncollection = "pages"\nfields = ["a"]\n'
TYPED = {
    "team.setup": {"name": "organiser", "password": PASSWORD},
    "accounts.sign_in": {"name": "organiser", "password": PASSWORD},
    "accounts.password": {"password": PASSWORD},
    "accounts.change_password": {"present": PASSWORD, "password": PASSWORD},
    "team.organisers": {"name": "newcomer"},
    "annotation.new": {"title": "Typed", "fields.0.name": "total"},
    "annotation.guideline": {"text": "New."},
    "annotation.reopen": {"every": "on"},
    "annotation.take_in": {
        "into": "gold",
        "file": b'{"doc_id": "page-1", "fields": {"total": {"words": [5]}}}',
    },
    "classification.add_model": {"source": "someone/classifier"},
    "kie.add_model": {"sources": "someone/model"},
    "kie.train": {"pages": "study-1"},
    "kie.new_run": {"pages": "study-1"},
    "segmentation.new_run": {"collection": "masked"},
    "kie.import_run": {"file": kie.score_table().encode()},
    "pages.new_import": {"upload": UPLOAD, "collection": "dropped"},
    "rating.new": {"title": "Typed too"},
    "segmentation.import_masks": {"upload": UPLOAD, "collection": "more"},
    "classification.import_run": {"upload": UPLOAD},
    "segmentation.import_maps": {"upload": UPLOAD},
    "studies.new": {"file": STUDY_FILE},
    "studies.delete": {"title": "Fields"},
    "studies.people.index": {"count": "2"},
    "studies.people.open_link": {"places": "5"},
}
# These take away what other forms need, so they go last, in this order.
LAST = [
    *("accounts.password", "team.invite_again", "studies.remove_owner", "team.remove"),
    *("studies.people.replace_open_link", "studies.own.withdraw", "studies.own.leave"),
    *("studies.people.change", "studies.change_state", "studies.delete", "jobs.dismiss"),
    *("runs.delete", "runs.delete_model", "pages.delete_page", "pages.delete_collection"),
    *("accounts.change_password", "accounts.sign_out"),
]


def forms_from(app, browser, *starts):
    """The forms of each endpoint, on the pages that links lead to from `starts`."""
    routes, queue, seen, found = app.url_map.bind(""), deque(starts), set(), {}
    while queue:
        address = queue.popleft()
        kind = urlsplit(address).path, tuple(re.findall(r"[?&](\w+)", address))
        if kind in seen or "report" in address:
            continue
        seen.add(kind)
        with browser.get(address, follow_redirects=True) as page:
            if page.mimetype != "text/html":
                continue
            tree, here = lxml.html.fromstring(page.text), page.request.full_path
        queue += [urljoin(here, link) for link in tree.xpath("//a/@href") if link.startswith("/")]
        for form in tree.xpath("//form[@method='post']"):
            for action in [form.get("action") or "", *form.xpath(".//@formaction")]:
                action = urljoin(here, action)
                endpoint = routes.match(urlsplit(action).path, "POST")[0]
                found.setdefault(endpoint, []).append((browser, action, form.form_values()))
    return found


def acts_once(session, endpoint, browser, action, fields):
    """False if the form is refused, as one that deletes something in use is."""

    def send():
        data = MultiDict(fields)
        for name, value in TYPED.get(endpoint, {}).items():
            data[name] = (io.BytesIO(value), "file") if isinstance(value, bytes) else value
        with browser.post(action, data=data) as response:
            return response.status_code, response.location, response.get_data()

    assert "form_key" in dict(fields), endpoint
    with browser.session_transaction() as cookie:
        cookie.pop("_flashes", None)
    first = send()
    if endpoint in DOWNLOADS:
        return (first[0], send()) == (200, first)
    with browser.session_transaction() as cookie:
        if first[0] != 302 or "error" in dict(cookie.get("_flashes", ())):
            return False
    after = everything(session)
    assert (send(), everything(session)) == (first, after), endpoint
    return True


@pytest.fixture
def owner(app, home, session):
    """The first form of all makes the organiser."""
    browser = app.test_client()
    [setup] = forms_from(app, browser, f"/setup/{setup_token(home)}")["team.setup"]
    assert acts_once(session, "team.setup", *setup)
    return browser


def furnish(session, owner, blindmark, finish_jobs, folder):
    """One of everything that has a form. Returns the pages that no organiser's link leads to."""
    me = find_organiser(session, "organiser")
    invited, co_owner = add_organiser(session, "invited"), add_organiser(session, "co-owner")
    small_collection(session, "unused")
    runs.classifier(session)
    kie.layout_model(session, "spare")
    kie.layout_model(session, "unused")
    small_map_run(session, "unrated")
    kie.imported_run(session, kie.small_study(session, owners=[me]))
    fields = annotation_study(session, me, co_owner)
    annotation_study(session, me, title="Sampled", sample=1)
    (worker, personal), (_other, _link) = annotators(session, fields)
    answer_next(session, worker)
    annotation_study(session, me, title="Draft", opened=False)
    ratings, [rater] = opened_study(
        session, small_map_run(session), people=1, background=[], **NO_CONTROLS
    )
    create_study(session, kind="rating", title="Plan", design=settings_of(ratings), owners=[me])
    set_places(session, ratings, 5)
    collection = runs.masked_collection(session, folder)
    session.commit()
    blindmark("train", "segmentation", collection.name, "--name", "net", "--steps", 1, "--crop", 32)
    blindmark("run", "segmentation", "net", collection.name, "--name", "swept")
    owner.post(
        "/pages/uploads", data=image_bytes(), headers={"X-Upload": UPLOAD, "X-File-Name": "a.png"}
    )
    preview = owner.post("/pages/import", data={"upload": UPLOAD, "collection": "new"}).location
    finish_jobs()
    owner.post("/kie/add", data={"sources": "some/model"})
    stop_job(session, session.scalars(select(Job).order_by(Job.id.desc())).first())
    session.commit()
    return {
        "owner": ["/", preview, "/studies/new/rating?run=maps"],
        "invited": [f"/password/{link_token(session, invited, 'password')}"],
        "stranger": [
            "/sign-in",
            f"/enrol/{open_link_token(session, ratings)}",
            f"/join/{personal}",
        ],
        "rater": rater,
    }


def test_every_form_acts_once(app, session, owner, join, blindmark, finish_jobs, tmp_path):
    pages = furnish(session, owner, blindmark, finish_jobs, tmp_path / "masked")
    forms = forms_from(app, owner, *pages["owner"])
    for address in pages["invited"] + pages["stranger"]:
        forms = forms_from(app, app.test_client(), address) | forms
    rater = join(pages["rater"])
    forms = forms_from(app, rater, rater.work, "/you") | forms
    newcomer = app.test_client()
    newcomer.post(pages["stranger"][1])
    own = forms_from(app, newcomer, "/you")
    forms |= {endpoint: own[endpoint] for endpoint in ("studies.own.show", "studies.own.leave")}
    posts = {rule.endpoint for rule in app.url_map.iter_rules() if "POST" in rule.methods}
    assert posts - SCRIPTED - {"team.setup"} - forms.keys() == set()
    for endpoint in [*sorted(forms.keys() - SCRIPTED - set(LAST)), *LAST]:
        assert any(acts_once(session, endpoint, *form) for form in forms[endpoint]), endpoint
