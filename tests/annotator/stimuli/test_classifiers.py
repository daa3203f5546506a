"""What each of a classifier's stimuli tells a browser, for every way that a task can use it."""

import io

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import select

from annotator.classification import from_memory
from annotator.classification.bringing import bring_run
from annotator.core.errors import UserError
from annotator.core.json_columns import Variant
from annotator.pages.tables import Page
from annotator.rating.starting import starting_design
from annotator.runs.tables import Explanation
from annotator.stimuli.stimulus import STIMULI, Look, Wanted
from assessment.design.trials import Offer, Showing
from assessment.tasks.rating import RatingTask
from tests.factories.classification import classifier_run, images, maps
from tests.factories.rating import NO_CONTROLS, opened_study

EACH = pytest.mark.parametrize("argument", ["maps", "scores", "pictures"])


def sent(session, run, *slots, region="none", **control):
    """For each slot, (row, settings of its Showing): what is told, and each picture's bytes."""
    rows = session.scalars(select(Explanation).filter_by(run_id=run.id).order_by("id")).all()
    showings = [
        Showing(Offer(rows[row].id, "", rows[row].target, rows[row].method), **settings)
        for row, settings in slots
    ]
    page = session.get(Page, rows[slots[0][0]].page_id)
    stimulus = STIMULI.load(run.kind)(session, [run], region, 5, "blue_red", [])
    wanted = [Wanted(s, page, Look(reveals=s.reveals, **control), showings) for s in showings]
    return [
        (
            shown,
            {p: stimulus.picture(session, s.offer.id, Variant.of(look), p) for p in stimulus.parts},
        )
        for s, (shown, look) in zip(showings, stimulus.freeze(wanted), strict=True)
    ]


def opened(content):
    return Image.open(io.BytesIO(content))


def strength(shown, pictures):
    if "shades" in shown.marks:
        return max(map(abs, shown.marks["shades"]))
    levels = (np.asarray(opened(pictures[sign]), int) - 127 for sign in ("positive", "negative"))
    return max(np.abs(each).max() for each in levels) / 127


@EACH
def test_the_input_alone_owes_nothing_to_the_answer_or_the_method(session, argument):
    run = classifier_run(session, pages=2, argument=argument)
    [first] = sent(session, run, (0, {"reveals": "input"}))
    [other] = sent(session, run, (1, {"reveals": "input", "candidate": 2}))
    assert first == other
    assert "invoice" not in first[0].model_dump_json()

    [(shown, pictures)] = sent(session, run, (0, {"reveals": "answer"}))
    # With its answer, it stands in for a finished picture, and takes the study's one size.
    size = {"width": 1280, "height": 1280} if argument == "pictures" else {}
    assert shown == first[0].model_copy(update={"answer": "invoice", **size})
    assert pictures == first[1]


@EACH
def test_a_rival_is_named_only_if_asked(session, argument):
    run = classifier_run(session, pages=2, argument=argument)
    own, rival = sent(session, run, (0, {}), (0, {"candidate": 1}))
    _own, unnamed = sent(session, run, (0, {}), (0, {"candidate": 1, "is_named": False}))
    assert [slot[0].answer for slot in (own, rival, unnamed)] == ["invoice", "letter", ""]
    assert (rival[0].marks, rival[1]) == (unnamed[0].marks, unnamed[1]) != (own[0].marks, own[1])


@pytest.mark.parametrize("argument", ["maps", "scores"])
def test_the_candidates_of_a_trial_share_a_scale_and_methods_do_not(session, argument):
    run = classifier_run(session, pages=2, argument=argument)
    own, weak = (strength(*s) for s in sent(session, run, (0, {}), (0, {"candidate": 3})))
    assert own > 0.8  # Smoothing lowers a lone peak.
    assert 0 < weak < 0.3  # An eighth as strong, give or take its noise.
    assert all(strength(*s) > 0.8 for s in sent(session, run, (0, {}), (1, {"candidate": 3})))


@EACH
def test_controls_have_the_form_of_any_trial_and_none_of_its_explanation(session, argument):
    run = classifier_run(session, pages=2, argument=argument)
    [real], [check] = sent(session, run, (0, {})), sent(session, run, (0, {}), numeral=2)
    [decoy], [other] = (sent(session, run, (row, {}), noise=7) for row in (0, 1))
    assert (decoy[0].marks, decoy[1]) != (real[0].marks, real[1])
    assert decoy[0].marks == other[0].marks
    assert argument == "pictures" or decoy == other
    assert (decoy[0].marks.keys(), decoy[0].width) == (real[0].marks.keys(), real[0].width)
    assert check == real


def brought(session, inputs, argument, batches, **more):
    given = from_memory.Arguments(argument, batches, ["memo"], **more)
    return bring_run(session, from_memory.cases_from(inputs, given), name="brought")


def test_finished_pictures_have_one_size_and_need_inputs_for_a_baseline(session):
    wide, tall = Image.new("RGB", (900, 300), "red"), Image.new("L", (50, 70))
    inputs = from_memory.no_inputs(["memo"], ["a secret name"])
    run = brought(session, inputs, "pictures", {"lime": [wide], "shap": [tall]})
    slots = sent(session, run, (0, {}), (1, {}))
    first, second = (opened(pictures["finished"]) for _shown, pictures in slots)
    assert (first.size, first.info, first.quantization) == (
        *(second.size, second.info, second.quantization),
    )
    assert slots[0][0] == slots[1][0]
    assert opened(slots[0][1]["page"]).getextrema() == ((255, 255),) * 3
    with pytest.raises(UserError, match="came without their inputs"):
        sent(session, run, (0, {"reveals": "answer"}))


def test_boxes_are_outlined_for_a_rating_but_not_where_the_class_is_asked(session):
    inputs = from_memory.image_inputs(images(1), None)
    run = brought(session, inputs, "maps", {"cam": maps(1)}, boxes=[[8, 8, 20, 20]])
    outlines = [
        opened(sent(session, run, (0, {"reveals": reveals}), region="truth")[0][1]["outline"])
        for reveals in ("explanation", "input")
    ]
    assert [outline.getbbox() for outline in outlines] == [(7, 7, 21, 21), None]


@EACH
def test_a_rating_begins_with_a_question_that_fits_a_classifier(session, argument):
    run = classifier_run(session, pages=2, argument=argument)
    [question] = starting_design(session, RatingTask, [run.name]).protocol.questions
    assert question.prompt == "Are the marked parts good reasons for the predicted class?"


CONTROLS = {
    "peek": ('<button id="peek">', "Hold to see the page alone"),
    "outline": ('data-key="KeyO" aria-pressed="true">', "Show or hide the outline"),
    "opacity": ('<label class="opacity of-explanation">', "Change the opacity"),
}


@pytest.mark.parametrize(
    ("inputs", "argument", "boxes", "offered"),
    [
        ("images", "maps", [[8, 8, 20, 20]], {"peek", "outline", "opacity"}),
        ("images", "maps", None, {"peek", "opacity"}),
        ("text", "scores", None, {"peek", "opacity"}),
        ("images", "pictures", None, {"peek"}),
        ("none", "pictures", None, set()),
    ],
)
def test_a_rater_is_offered_only_controls_that_do_something(
    session, client, inputs, argument, boxes, offered
):
    given = {
        "images": from_memory.image_inputs(images(1), None),
        "text": from_memory.text_inputs([["a", "b"]], None),
        "none": from_memory.no_inputs(["memo"], None),
    }
    batch = {"maps": maps(1), "scores": [[1.0, -1.0]], "pictures": images(1)}[argument]
    run = brought(session, given[inputs], argument, {"cam": batch}, boxes=boxes)
    study, _tokens = opened_study(session, run, people=1, **NO_CONTROLS)
    page = client.get(f"/studies/{study.id}/rating/preview?consented").text
    for name, (control, key) in CONTROLS.items():
        assert (control in page, key in page) == (name in offered, name in offered)
    assert ("The outline marks" in page) == ("outline" in offered)
