"""A classifier gets the input that its own library gives it, and maps lie where the cause is."""

import importlib.util
import json

import numpy as np
import pytest
import torch
import transformers
from PIL import Image, ImageDraw

from tests.xai_core.classification.networks import resnet, spotter
from xai_core.classification import MethodSettings, Preprocessing, explain, load_classifier, predict
from xai_core.errors import XaiError

PICTURES = [
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    for shape in [(96, 131), (207, 90), (50, 50)]
]


def checkpoint(folder, kind="ConvNext", names=("crane", "owl", "crane"), **settings):
    model = resnet(num_labels=len(names), id2label=dict(enumerate(names)))
    model.float().save_pretrained(folder)
    settings = {"image_processor_type": f"{kind}ImageProcessor", "size": 32} | settings
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return str(folder)


def assert_same_input(loaded, transform):
    for picture in PICTURES:
        expected = np.asarray(transform(picture), float)
        assert np.abs(loaded.preprocessing.apply(picture).numpy() - expected).max() < 1e-4


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("ConvNext", {"crop_pct": 0.875}),
        ("ViT", {"size": {"height": 32, "width": 48}}),
        ("DeiT", {"size": 40, "crop_size": 32}),
        ("Bit", {"size": {"shortest_edge": 37}, "crop_size": 32}),
        ("MobileViT", {"size": {"shortest_edge": 36}, "crop_size": 32}),
        ("Levit", {"size": {"shortest_edge": 32}, "crop_size": 32}),
        ("ViT", {"do_resize": False}),
    ],
)
def test_the_input_is_the_processors_own(tmp_path, kind, settings):
    source = checkpoint(tmp_path, kind, **settings)
    processor = transformers.AutoImageProcessor.from_pretrained(source, backend="pil")
    loaded = load_classifier(source)
    assert_same_input(loaded, lambda picture: processor(picture)["pixel_values"][0])
    assert loaded.class_names == ["crane", "owl", "crane"]


def test_a_processor_that_pads_needs_a_size_which_drops_its_crop(tmp_path):
    source = checkpoint(tmp_path, "Bit", size={"shortest_edge": 20}, crop_size=32)
    with pytest.raises(XaiError, match="Give a size"):
        load_classifier(source)
    sized = load_classifier(source, preprocessing=Preprocessing(size=(40, 24))).preprocessing
    assert sized.apply(PICTURES[0]).shape == (3, 24, 40)


def test_a_backbone_with_no_head_is_refused(tmp_path):
    resnet().resnet.save_pretrained(tmp_path)
    with pytest.raises(XaiError, match="no weights for classifier"):
        load_classifier(str(tmp_path))


@pytest.mark.parametrize(
    "sizing",
    [
        {"size": (40, 56)},
        {"shortest_edge": 64, "crop": (48, 48)},
        {"size": (70, 60), "crop": (56, 42), "crop_rounding": "even"},
    ],
)
@pytest.mark.parametrize("method", ["gradcam", "integrated_gradients", "occlusion"])
def test_a_map_lies_on_the_pixels_that_caused_it(sizing, method):
    picture, preprocessing = Image.new("RGB", (500, 300)), Preprocessing(**sizing)
    ImageDraw.Draw(picture).rectangle([290, 70, 329, 109], "red")
    settings = MethodSettings(integration_steps=2, occlusion_window=2, occlusion_stride=2)
    image = preprocessing.apply(picture)
    [(_, raw)] = explain(spotter(), image, methods=[method], classes=[1], settings=settings)
    placed = preprocessing.place(raw, picture.size)
    shares = [(np.arange(side) + 0.5) / side for side in placed.shape]
    middle = placed.sum(0) @ shares[1] * 500, placed.sum(1) @ shares[0] * 300
    assert np.divide(middle, placed.sum()) == pytest.approx((310, 90), abs=2)


@pytest.mark.skipif(bool(importlib.util.find_spec("timm")), reason="timm is installed")
def test_a_missing_library_is_named():
    with pytest.raises(XaiError, match=r"Install blindmark\[vision\]"):
        load_classifier("timm/resnet18")


def test_torchvisions_weights_bring_their_transform_and_names(tmp_path, monkeypatch):
    models = pytest.importorskip("torchvision").models
    published, model = models.ShuffleNet_V2_X0_5_Weights.DEFAULT, models.shufflenet_v2_x0_5().eval()
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    torch.save(model.state_dict(), tmp_path / "hub/checkpoints" / published.url.split("/")[-1])
    loaded = load_classifier("torchvision/shufflenet_v2_x0_5")
    assert_same_input(loaded, published.transforms())
    assert loaded.class_names[1] == "goldfish"
    assert torch.equal(loaded.module.fc.weight.cpu(), model.fc.weight)


@pytest.mark.parametrize("source", ["torchvision/resnet18", "timm/resnet18.a1_in1k"])
def test_fine_tuned_weights_set_the_number_of_classes(tmp_path, source):
    timm = pytest.importorskip("timm")
    model = timm.create_model("resnet18.a1_in1k", num_classes=3).eval()
    torch.save({"state_dict": model.state_dict()}, tmp_path / "best.pt")
    loaded = load_classifier(source, weights=tmp_path / "best.pt")
    assert (loaded.class_count, loaded.class_names) == (3, None)
    image = loaded.preprocessing.apply(PICTURES[0])
    expected = model(image[None]).softmax(1)[0].tolist()
    assert predict(loaded.module, image, multi_label=False).tolist() == pytest.approx(
        expected, abs=1e-5
    )
    if source.startswith("timm"):
        config = timm.data.resolve_model_data_config(model)
        assert_same_input(loaded, timm.data.create_transform(**config))


@pytest.mark.parametrize("source", ["torchvision/resnet19", "torchvision/resnet18.V9", "timm/res"])
def test_an_unknown_model_is_named(source):
    pytest.importorskip("timm")
    with pytest.raises(XaiError, match=r"no \w+ called|has the weights IMAGENET1K_V1"):
        load_classifier(source)
