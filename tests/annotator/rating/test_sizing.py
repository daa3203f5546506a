"""A task that names no numbers gets those that its plan needs, or is told what its run lacks."""

import json
import random
import re

import tomlkit
from sqlalchemy import select, update

from annotator.api import Blindmark
from annotator.pages.tables import Page
from annotator.rating.designs import design_of
from annotator.rating.lifecycle import warnings
from annotator.rating.outlook import outlook_of
from annotator.rating.sampling import draft_of
from annotator.studies.operations import close_study, create_study
from tests.factories.classification import METHODS, classifier_run
from tests.factories.forms import press, words
from tests.factories.rating import ClientRater, opened_study


def draft(session, task, run="classes", **design):
    design, title = {"runs": [run], "protocol": task, **design}, f"{random.random()}"
    study = create_study(session, kind="rating", title=title, design=design, seed=5)
    session.commit()
    return study


def outlook(session, study):
    return outlook_of(design_of(study), draft_of(session, study).basis, study.seed)


def test_a_name_and_a_large_run_give_just_enough_power(session):
    classifier_run(session, pages=130)
    for task in ("pairwise", "distinction", "simulation", "decision"):
        found = outlook(session, study := draft(session, task))
        assert (0.8 <= found.power < 0.85, found.obstacles) == (True, []), task
        assert design_of(study).items <= 90
        assert draft_of(session, study).sample.roles["check"] == 2
    rating = design_of(draft(session, "plausibility"))
    assert (rating.items, rating.raters, rating.paired) == (50, 3, False)

    # What is given stays, and the rest makes up for it if it can.
    assert design_of(study := draft(session, "decision", raters=24)).items > 60
    assert outlook(session, study).power >= 0.8
    assert design_of(study := draft(session, "decision", raters=4)).items == 60
    assert re.search(r"where 80% is usual.* takes 60 raters.$", warnings(session, study)[-1])
    assert design_of(draft(session, "decision", plan={"effect": 0.2})).items == 30


def test_a_rating_at_its_defaults_is_told_of_its_power_wherever_it_is_made(
    home, session, client, blindmark, tmp_path, caplog
):
    classifier_run(session, pages=66, methods=METHODS[:2], rivals=0)
    design = {"kind": "rating", "runs": ["classes"], "protocol": "plausibility", "seed": 1}
    (file := tmp_path / "study.toml").write_text(tomlkit.dumps(design | {"title": "File"}))
    printed = " ".join(blindmark("study", "create", file).stderr.split())
    with Blindmark(home.root) as bm:
        study = bm.create_study(design | {"title": "Python"})
        study.revise(study.design | {"break_every": 10})
    said, revised = (message for message in caplog.messages if "power" in message)
    assert revised == said
    assert said in " ".join(blindmark("study", "copy", "File").stderr.split())
    power = json.loads(blindmark("study", "plan", "File", "--json").stdout)["power"]
    assert said.startswith(f"The power to find a difference of 0.4 is {int(100 * power)}%, where")
    assert said in printed
    assert said in words(client.get(f"/studies/{study.id}/rating"))


def test_a_small_run_is_told_how_large_a_sample_would_do_and_that_one_does(session):
    classifier_run(session, pages=24)
    [said] = outlook(session, draft(session, "decision")).obstacles
    assert "22 items from 22 pages" in said
    assert said.endswith("The runs give no more, so explain more pages.")
    items, raters = map(int, re.search(r"About (\d+) .* with (\d+) raters", said).groups())
    classifier_run(session, "larger", pages=items + 4)
    larger = draft(session, "decision", "larger", items=items, raters=raters)
    assert outlook(session, larger).power >= 0.8


def test_pages_of_one_document_count_once_in_the_power_as_in_the_report(session):
    classifier_run(session, pages=40, methods=METHODS[:2])
    design = {"items": 40, "practice": 0, "checks": 0, "raters": 200}
    apart = outlook(session, draft(session, "pairwise", **design))
    documents = session.scalars(select(Page.document_id).order_by(Page.id)).all()
    for number, document in enumerate(documents):
        bound = {"document_id": documents[number % 4], "number": number + 1}
        session.execute(update(Page).filter_by(document_id=document).values(bound))
    session.commit()
    together = outlook(session, draft(session, "pairwise", **design | {"break_every": 0}))
    assert apart.power > 0.9 > 0.3 > together.power
    assert "40 items from 4 pages or documents" in together.obstacles[0]


def test_a_page_with_anothers_image_is_kept_out_for_that_reason(session):
    classifier_run(session, pages=6, methods=METHODS[:2])
    first, *_others, last = session.scalars(select(Page).order_by(Page.id))
    last.image = first.image
    assert [said for said in warnings(session, draft(session, "pairwise")) if "Kept" in said] == [
        f"Kept out for {name}: 1, as another page has the very same image, and stands for both."
        for name in ("Grad-CAM", "Integrated Gradients")
    ]


def test_a_pairwise_pilot_gives_the_deviations_and_so_the_numbers(session, organiser, join, client):
    run, rng = classifier_run(session, pages=50, methods=METHODS[:2]), random.Random(0)
    design = {"protocol": "pairwise", "items": 8, "practice": 0, "checks": 0, "repeats": 0}
    pilot, tokens = opened_study(session, run, people=3, title="Pilot", **design)
    for token in tokens:
        ClientRater(join(token)).finish(lambda _: {"preference": rng.choice(["left", "right"])})
    close_study(session, pilot)
    study = draft(session, "pairwise")
    study.owners = [organiser]
    session.commit()
    usual, address = design_of(study), f"/studies/{study.id}/rating/design"
    press(client, address, "Save the design", raters="", **{"plan.pilot": "Pilot"})
    session.refresh(study)
    piloted = design_of(study)
    assert piloted.plan.sd.by_term().keys() == {"rater:factor", "page:factor"}
    # Three raters cannot rule out that tastes differ widely.
    assert piloted.plan.sd.rater_factor > 0.4
    assert (piloted.items, piloted.raters > usual.raters) == (usual.items, True)
