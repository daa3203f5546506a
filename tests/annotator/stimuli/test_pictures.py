import gzip
import io

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from sqlalchemy import select

from annotator.core.json_columns import Variant
from annotator.pages.tables import Page
from annotator.rating.tables import Slot, Trial
from annotator.runs.tables import Explanation
from annotator.segmentation.pictures import load_map
from annotator.stimuli.heatmap import Heatmap
from annotator.stimuli.top_layer import top_layer
from annotator.translations import LANGUAGES, speaking
from benchmarks.rating_data import map_run
from tests.factories.rating import FEW, field_run, opened_study, small_map_run


def picture(session, slot, part):
    return Heatmap.picture(session, slot.explanation_id, slot.look, part)


def changed(slot, explanation_id=None, **look):
    own = Variant(slot.look.root | look)
    return Slot(explanation_id=explanation_id or slot.explanation_id, look=own)


def drawn(session, look, part):
    return Image.open(io.BytesIO(picture(session, look, part)))


def opacity(session, look, part):
    return np.asarray(drawn(session, look, part).convert("RGBA"))[..., 3]


@pytest.fixture
def looks(session):
    opened_study(session, small_map_run(session), **FEW)
    return dict(session.execute(select(Trial.role, Slot).join(Slot)).all())


def test_every_map_has_one_size_palette_and_encoding_whatever_its_origin(session):
    wide = map_run(session, "wide", pages=2, size=(120, 40), layers=("a", "b", "c"))
    opened_study(session, wide, runs=["wide", small_map_run(session).name], **FEW)
    items = session.scalars(select(Trial)).all()
    assert len({item.shown.slots[0].width for item in items}) == 2
    for part in ("positive", "negative", "outline"):
        files = [picture(session, slot, part) for slot in session.scalars(select(Slot))]
        # All that comes before the pixels: size, depth, palette and transparency.
        assert len({file.partition(b"IDAT")[0][:-4] for file in files}) == 1


def test_each_sign_has_its_own_layer(session, looks):
    explanation = session.scalar(select(Explanation).filter_by(layer="FL").limit(1))
    look, levels = (
        changed(looks["main"], explanation_id=explanation.id),
        load_map(session, explanation),
    )
    assert np.array_equal(opacity(session, look, "positive") > 0, levels > 0)
    assert np.array_equal(opacity(session, look, "negative") > 0, levels < 0)


def test_a_coarse_map_is_not_drawn_in_blocks(session, looks):
    explanation = session.scalar(select(Explanation).filter_by(layer="Dec2").limit(1))
    enlarged = opacity(session, changed(looks["main"], explanation_id=explanation.id), "positive")
    assert not np.array_equal(enlarged[::2], enlarged[1::2])


def test_a_decoy_owes_nothing_to_the_model(session, looks):
    decoy = looks["decoy"]
    elsewhere = changed(decoy, explanation_id=looks["main"].explanation_id)
    assert picture(session, decoy, "positive") == picture(session, elsewhere, "positive")
    assert opacity(session, decoy, "positive").any()


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_top_layer_has_one_length_and_form_whatever_it_says(language):
    with speaking(language):
        files = [top_layer(numeral) for numeral in (None, *range(1, 10))]
    assert len(set(files)) == 10
    assert len({(len(file), file.partition(b"fiLl")[0][:-4]) for file in files}) == 1
    packed = [len(gzip.compress(file)) for file in files]
    assert min(packed) > 0.98 * max(packed)
    clear, *checks = (np.asarray(Image.open(io.BytesIO(f)).convert("LA")) for f in files)
    assert not clear[..., 1].any()
    for check in checks:
        assert check[..., 1].all()
        written = np.argwhere(check[5:-5, 5:-5, 0] < 255)
        assert (written.min(axis=0) > 0).all(), "No word touches the frame."
        assert (written.max(axis=0) < np.array(check.shape[:2]) - 11).all()


def test_a_check_expects_the_answer_that_it_names(session, looks):
    expected = session.scalar(select(Trial.expected).filter_by(role="check"))
    assert expected == ["×", "✓", "✓✓"][looks["check"].look.root["numeral"] - 1]
    for part in Heatmap.parts:
        as_real = changed(looks["check"], numeral=None)
        assert picture(session, looks["check"], part) == picture(session, as_real, part)


def test_the_prediction_alone_has_its_outline_and_no_map(session, looks):
    alone = changed(looks["main"], reveals="answer", region="prediction")
    assert not opacity(session, alone, "positive").any()
    assert not opacity(session, alone, "negative").any()
    assert picture(session, alone, "outline") != picture(session, looks["main"], "outline")


def test_a_pages_metadata_is_left_behind(home, session, looks):
    text = PngImagePlugin.PngInfo()
    text.add_text("comment", "planted")
    Image.new("L", (3000, 1500)).save(file := io.BytesIO(), "PNG", pnginfo=text)
    explanation = session.get(Explanation, looks["main"].explanation_id)
    session.get(Page, explanation.page_id).image = home.files.put(file.getvalue(), ".png")
    assert b"planted" not in picture(session, looks["main"], "page")
    assert drawn(session, looks["main"], "page").size == (2400, 1200)


def test_a_field_shows_its_predicted_value_and_ranked_words_but_no_score(session):
    protocol = {"preset": "rubric", "top_words": 2}
    design = {"protocol": protocol, "paired": True, "without_explanation": True, **FEW}
    opened_study(session, field_run(session), **design)
    query = select(Trial.shown, Explanation.method).select_from(Trial).join(Slot).join(Explanation)
    main = session.execute(query.where(Trial.role == "main"))
    totals = [
        (shown.slots[0], method) for shown, method in main if shown.slots[0].subject == "total"
    ]
    assert {
        (slot.explained and method, *(word["text"] for word in slot.marks["words"]))
        for slot, method in totals
    } == {("occlusion", "9.50", ":"), ("rollout_span", "Title", "Page"), (False,)}
    assert {(s.answer, *map(tuple, s.marks["span"])) for s, _ in totals} == {
        ("9.50", (90, 40, 130, 60))
    }
    assert "0.123456" not in str(totals)
