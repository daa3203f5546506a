import lxml.html
import pytest
from sqlalchemy import func, select, update
from werkzeug.datastructures import MultiDict

from annotator.core.errors import USER_ERRORS
from annotator.core.json_columns import Variant
from annotator.pages.tables import Page
from annotator.rating.designs import RatingDesign, design_of
from annotator.rating.previews import preview_of
from annotator.rating.tables import FrozenSample, Judgment, Slot, Trial
from annotator.runs.tables import Explanation, RunPage
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from annotator.studies.tables import Study
from tests.factories.rating import (
    FEW,
    NO_CONTROLS,
    ClientRater,
    field_run,
    opened_study,
    small_map_run,
)

STUDY_FILE = """
kind = "rating"
title = "Two methods"
seed = 7
participants = 2
runs = "maps"
methods = ["LRP"]
items = 4

[protocol]
preset = "heatmap"

[[protocol.questions]]
name = "clarity"
prompt = "Is <b>100%</b> of it clear?"
choices = [1, 2, 3]
"""


def form_of(response, **changes):
    """What a browser would send from the page's main form."""
    form = MultiDict(lxml.html.fromstring(response.text).forms[-1].form_values())
    for name, value in changes.items():
        form.setlist(name, value if isinstance(value, list) else [value])
    return form


def sampled(session, *columns):
    return session.execute(select(*columns).select_from(Trial).join(Slot).join(Explanation)).all()


def test_a_study_file_makes_a_study_with_an_added_question(session, blindmark, join, tmp_path):
    small_map_run(session)
    (tmp_path / "study.toml").write_text(STUDY_FILE)
    link = blindmark("study", "create", tmp_path / "study.toml", "--open").output.split("/join/")[1]
    assert set(sampled(session, Explanation.method)) == {("lrp",)}
    rater = ClientRater(join(link[:32]))
    assert "Is &lt;b&gt;100%&lt;/b&gt; of it clear?" in rater.client.get(rater.address).text
    assert rater.send(rater.submission({"score": "✓", "clarity": "2"}))["done"] == 1
    status = blindmark("rating", "status", "Two methods").output
    assert "open, blind" in status
    assert "asks for 19 items with its controls, and the runs can give 16" in status


@pytest.mark.parametrize(("make", "preset"), [(small_map_run, "heatmap"), (field_run, "rubric")])
def test_the_untouched_form_gives_the_preset_and_editing_keeps_it(session, client, make, preset):
    run = make(session)
    address = f"/studies/new/rating?run={run.name}"
    assert client.post(address, data=form_of(client.get(address), title="T")).status_code == 302
    study = session.scalar(select(Study))
    made = design_of(study)
    levels = {"methods": made.methods, "layers": made.layers, "targets": made.targets}
    assert made == RatingDesign(runs=[run.name], protocol=preset, **levels)

    address = f"/studies/{study.id}/rating/design"
    client.post(address, data=form_of(client.get(address), items="5"))
    session.refresh(study)
    assert design_of(study) == made.model_copy(update={"items": 5})
    client.post(f"/studies/{study.id}/open")
    assert client.get(address).status_code == 409


def test_the_form_writes_a_protocol_of_ones_own_and_keeps_a_refused_one(session, client):
    small_map_run(session)
    address = "/studies/new/rating?run=maps"
    own = {
        "protocol.questions.0.remove": "on",
        "protocol.questions.1.prompt": "Is it sharp?",
        "protocol.questions.1.choices.0.value": "blurred",
        "exclusions.max_failed_checks": "0",
    }
    refused = client.post(address, data=form_of(client.get(address), title="Own", **own))
    assert refused.status_code == 400
    assert "Give at least two answers" in refused.text
    client.post(address, data=form_of(refused, **{"protocol.questions.1.choices.3.value": "sharp"}))
    design = design_of(session.scalar(select(Study)))
    [question] = design.protocol.questions
    assert (question.prompt, question.numbered()) == ("Is it sharp?", ["blurred", "sharp"])
    assert design.exclusions.max_failed_checks == 0


IN_OTHER_WORDS = {"name": "own", "prompt": "Is it?", "choices": ["yes", "no"], "use": "verdict"}


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"runs": ["lost"]}, "no run “lost”"),
        ({"runs": ["maps", "fields"]}, "runs of one kind"),
        ({"methods": ["rise"]}, "methods: the runs have no “rise”. They have: gradcam, lrp"),
        ({"paired": True, "raters_per_item": 2}, "at least 4 raters"),
        (
            {"protocol": {"preset": "heatmap", "questions": [IN_OTHER_WORDS]}},
            "“own” needs the answers “right” and “wrong”",
        ),
        ({"itemz": 3}, "itemz: there is no such setting"),
        (
            {"protocol": {"preset": "rubric", "region": "truth"}, "without_explanation": True},
            "must see the model's answer",
        ),
        (
            {"protocol": {"preset": "decision", "region": "none"}, "without_explanation": False},
            "must see the model's answer",
        ),
    ],
)
def test_an_impossible_design_is_refused(session, design, message):
    small_map_run(session, pages=1)
    field_run(session, pages=1)
    design = {"runs": ["maps"], "protocol": "heatmap"} | design
    with pytest.raises(USER_ERRORS, match=message):
        create_study(session, kind="rating", title="T", design=design)


def test_flagged_maps_and_the_random_method_stay_out(session):
    run = small_map_run(session, methods=("gradcam", "lrp", "random"))
    session.execute(update(Explanation).filter_by(target="gloss").values(ratable=False))
    session.execute(update(RunPage).values(summary=Variant({"flagged": ["gloss"]})))
    opened_study(session, run, once_per_prediction=False, items=500)
    drawn = sampled(session, Explanation.method, Explanation.target)
    assert len(drawn) == 4 * 3 * 2 * 2
    assert not {"random", "gloss"} & {level for row in drawn for level in row}


def test_several_runs_are_balanced_and_a_page_that_they_share_counts_once(session):
    runs = [small_map_run(session, name).name for name in ("first", "second")]
    design = {"runs": runs, "protocol": "heatmap", "items": 99, **NO_CONTROLS}
    open_study(session, study := create_study(session, kind="rating", title="T", design=design))
    assert dict(session.get(FrozenSample, study.id).balance["run"]) == {"first": 8, "second": 8}


def test_no_item_is_outlined_unless_all_can_be(session):
    run = small_map_run(session)
    session.execute(update(Page).filter_by(name="maps-2").values(mask=None))
    study, _tokens = opened_study(session, run, **FEW)
    assert "No region is outlined" in session.get(FrozenSample, study.id).remarks[-1]
    assert {look.root["region"] for look in session.scalars(select(Slot.look))} == {"none"}


def test_the_preview_shows_the_sample_that_opening_freezes_and_stores_nothing(
    session, client, organiser
):
    design = {"runs": [small_map_run(session).name], "protocol": "heatmap", **FEW}
    study = create_study(session, kind="rating", title="T", design=design, owners=[organiser])
    session.commit()
    address = f"/studies/{study.id}/rating"
    assert "about 3 min" in client.get(address).text
    drafted = [each[1:] for each in preview_of(session, study)]
    items = client.post(f"{address}/preview/0/answers", json={}).json["items"]
    assert len({item["token"] for item in items}) == 11
    assert client.get(f"{address}/preview/0/{items[0]['token']}/0/positive").mimetype == "image/png"
    assert client.get(f"{address}/preview/0/forged/0/positive").status_code == 404
    open_study(session, study)
    assert [each[1:] for each in preview_of(session, study)] == drafted
    assert session.scalar(select(func.count()).select_from(Judgment)) == 0
