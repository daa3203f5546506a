from datetime import timedelta

from playwright.sync_api import expect
from sqlalchemy import update

from annotator.core.database import now
from annotator.jobs.steps import claim_step
from annotator.jobs.tables import Step
from annotator.studies.erasing import start_study_deletion
from tests.factories.kie import imported_run, small_study
from tests.factories.pace import look


def test_a_refusal_leads_to_what_is_in_the_way(
    organiser_page, session, organiser, assert_accessible
):
    imported_run(session, small_study(session, owners=[organiser]))
    page = organiser_page
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/pages/collections/1")
    look(page)
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("“pages” is in use")
    assert_accessible(page)
    look(page)
    page.get_by_role("link", name="the run “Imported”").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Imported")


def test_a_study_shows_its_deletion_and_then_leads_to_the_list(
    home, session, organiser, request, assert_accessible
):
    job = start_study_deletion(session, small_study(session, owners=[organiser]))
    session.commit()
    work = claim_step(home, job.id)
    session.execute(update(Step).values(leased_until=now() + timedelta(minutes=5)))
    session.commit()
    page = request.getfixturevalue("organiser_page")
    page.goto("/studies/1/people")
    expect(page.get_by_role("region", name="Deleting a study")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel")).to_be_hidden()
    assert_accessible(page)
    work.perform()
    expect(page.get_by_text("You have no studies yet")).to_be_visible()
