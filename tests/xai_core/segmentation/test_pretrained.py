"""A Hugging Face checkpoint gets the input that its own image processor would give it."""

import json

import numpy as np
import pytest
import transformers
from PIL import Image

from tests.xai_core.segmentation.test_loading import CONFIG
from xai_core.errors import XaiError
from xai_core.segmentation import Preprocessing, load_model

PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8))


@pytest.fixture
def folder(tmp_path):
    transformers.SegformerForSemanticSegmentation(CONFIG).save_pretrained(tmp_path)
    return tmp_path


def with_processor(folder, kind, **settings):
    """Only what differs from the processor's defaults is written, as in older checkpoints."""
    settings["image_processor_type"] = f"{kind}ImageProcessor"
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return str(folder)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("Segformer", {"size": 64}),
        ("Segformer", {"do_resize": False, "do_rescale": False}),
        ("Segformer", {"do_resize": False, "do_rescale": False, "do_normalize": False}),
        ("Segformer", {"size": {"height": 32, "width": 64}, "rescale_factor": 1 / 127.5}),
        ("MobileViT", {"size": {"shortest_edge": 48}, "do_center_crop": False}),
        ("MobileNetV2", {"size": {"shortest_edge": 48}, "do_center_crop": False}),
        ("Beit", {"size": 64}),
        ("DPT", {"size": 64}),
    ],
)
def test_the_input_is_the_processors_own(folder, kind, settings):
    source = with_processor(folder, kind, **settings)
    processor = transformers.AutoImageProcessor.from_pretrained(source, backend="pil")
    expected = np.asarray(processor(PICTURE)["pixel_values"][0], float)
    found = load_model(source).preprocessing.apply(PICTURE).numpy()
    assert found == pytest.approx(expected, abs=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("kind", "size", "shape"),
    [("MobileViT", {"shortest_edge": 48}, (3, 48, 64)), ("Beit", 48, (3, 32, 32))],
)
def test_no_part_of_the_page_is_cropped_away(folder, kind, size, shape):
    source = with_processor(folder, kind, size=size, do_center_crop=True, crop_size=32)
    assert load_model(source).preprocessing.apply(PICTURE).shape == shape


def test_without_a_processor_the_architectures_own_is_used(folder):
    imagenet = Preprocessing(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    assert load_model(str(folder)).preprocessing == imagenet


def test_what_cannot_be_known_must_be_given(folder):
    source = with_processor(folder, "Segformer", size={"area": 5})
    with pytest.raises(XaiError, match="no image processor"):
        load_model(source)
    given = Preprocessing(mean=[0.5], std=[0.2])
    assert load_model(source, preprocessing=given).preprocessing == given
    source = with_processor(folder, "DPT", size=64, keep_aspect_ratio=True)
    with pytest.raises(XaiError, match="Give a size"):
        load_model(source)
    assert load_model(source, preprocessing=Preprocessing(size=(8, 8))).preprocessing.size == (8, 8)
