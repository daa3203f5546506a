"""A job that failed or was cancelled can be found, resumed and dismissed."""

from sqlalchemy import select

from annotator.jobs.operations import start_job, stop_job
from annotator.jobs.params import JobParams
from annotator.jobs.tables import Job
from tests.factories.runs import imported_run

TOKEN = "a" * 32


def stopped(session, kind, title, error=None, **params):
    job = start_job(session, kind, title=title, params=JobParams(**params))
    stop_job(session, job, error=error)
    session.commit()
    return job


def test_every_stopped_job_stays_until_it_is_dismissed(client, session):
    jobs = [
        stopped(session, "unet_training", f"Training {number}", "No" if number % 2 else None)
        for number in range(25)
    ]
    shown = client.get("/runs").text
    for job in jobs:
        assert f"/jobs/{job.id}/resume" in shown
        assert f"/jobs/{job.id}/dismiss" in shown
    for _click in range(2):
        shown = client.post(f"/jobs/{jobs[-1].id}/dismiss", follow_redirects=True).text
        assert ("Training 24" in shown, "Training 23" in shown) == (False, True)


def test_a_failed_import_outlasts_later_ones(client, session, finish_jobs):
    addresses = []
    for number in range(7):
        token = str(number) * 32
        headers = {"X-Upload": token, "X-File-Name": "a.png"}
        client.post("/pages/uploads", data=b"1", headers=headers)
        form = {"upload": token, "collection": "scans"}
        addresses.append(client.post("/pages/import", data=form).location)
        if number == 0:
            client.post("/jobs/1/cancel")
    finish_jobs()
    assert f'"{addresses[0]}"' in client.get("/pages").text
    assert "/jobs/1/dismiss" in client.get(addresses[0]).text


def test_dismissing_deletes_the_upload(client, session, home, blindmark):
    client.post("/pages/uploads", data=b"1", headers={"X-Upload": TOKEN, "X-File-Name": "a.png"})
    client.post("/pages/import", data={"upload": TOKEN, "collection": "scans"})
    assert "Cancel it first" in blindmark("job", "dismiss", 1, fails=True).stderr
    blindmark("job", "cancel", 1)
    blindmark("job", "dismiss", 1)
    assert (session.scalar(select(Job)), list(home.uploads.iterdir())) == (None, [])


def test_a_stopped_run_never_passes_for_a_whole_one(client, session, tmp_path):
    run = imported_run(session, tmp_path)
    run.job = stopped(session, "run", run.name)
    session.commit()
    assert client.post(f"/jobs/{run.job.id}/dismiss").status_code == 409
