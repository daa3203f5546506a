"""Users' own models: factories, weight files, preprocessing and Hugging Face checkpoints."""

import copy
import json
from contextlib import nullcontext

import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import nn
from transformers import SegformerConfig, SegformerForSemanticSegmentation, SegformerModel

from benchmarks.segmentation.reference import CaptumSweep, difference
from tests.xai_core.segmentation.networks import Apply, page
from xai_core.errors import XaiError
from xai_core.segmentation import (
    Preprocessing,
    explain,
    list_layers,
    load_model,
    load_weights,
    model_hash,
)

FACTORY = """
from dataclasses import dataclass
from torch import nn

@dataclass
class Options:
    classes: "int" = 3

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.down, self.head = nn.Conv2d(3, 3, 8, 8), nn.Conv2d(3, Options().classes, 1)

    def forward(self, x):
        return {"out": self.head(x + nn.functional.interpolate(self.down(x), scale_factor=8))}

def broken():
    raise KeyError("width")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "own_net.py").write_text(FACTORY)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("source", ["own_net.py:Net", "own_net:Net"])
def test_a_factory_with_weights_explains_a_page_of_any_size(folder, source):
    first = load_model(source).module
    save_file(first.state_dict(), folder / "net.safetensors")
    loaded = load_model(source, weights=folder / "net.safetensors")
    assert model_hash(loaded.module) == model_hash(first) != model_hash(load_model(source).module)
    assert (loaded.class_count, loaded.preprocessing.multiple) == (3, 8)
    image = loaded.preprocessing.apply(Image.new("P", (61, 35)))
    assert {m.shape for _, m in explain(loaded.module, image, layers=["head"])} == {(32, 64)}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.py:Net", "missing.py: there is no such file"),
        ("own_net.py", "give file.py:function"),
        ("own_net.py:Nets", "no function Nets"),
        ("own_net.py:Options", "returns a torch.nn.Module"),
        ("own_net.py:broken", "broken failed with KeyError"),
        ("no_such_package:Net", "No module named 'no_such_package'"),
        (".", "not a segmentation checkpoint"),
    ],
)
def test_bad_sources(folder, source, message):
    with pytest.raises(XaiError, match=message):
        load_model(source)


def test_the_wrong_number_of_channels_is_found_at_loading(folder):
    with pytest.raises(XaiError, match="Check the preprocessing's channels"):
        load_model("own_net.py:Net", preprocessing=Preprocessing(channels=1))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda state: state,
        lambda state: {"epoch": 3, "state_dict": {f"model.{k}": v for k, v in state.items()}},
        lambda state: {"model": {f"module.{k}": v for k, v in state.items()}},
        lambda state: {"net_g": {f"a.b._orig_mod.{k}": v for k, v in state.items()}},
        lambda state: {"ema": {k: v + 1 for k, v in state.items()}, "model_state_dict": state},
    ],
)
def test_weights_as_training_scripts_save_them(tmp_path, wrap):
    saved, fresh = nn.Conv2d(3, 2, 3), nn.Conv2d(3, 2, 3)
    torch.save(wrap(saved.state_dict()), tmp_path / "net.pt")
    load_weights(fresh, tmp_path / "net.pt")
    assert torch.equal(fresh.weight, saved.weight)


def test_tensors_beside_the_models_are_named_and_two_copies_are_refused(tmp_path):
    saved, fresh = nn.Conv2d(3, 2, 3), nn.DataParallel(nn.Conv2d(3, 2, 3))
    state = saved.state_dict(prefix="net.") | {"mean": torch.ones(3)}
    torch.save({"state_dict": state, "optimizer_states": [torch.ones(1)]}, tmp_path / "a.ckpt")
    assert load_weights(fresh, tmp_path / "a.ckpt") == ["state_dict.mean"]
    assert torch.equal(fresh.module.weight.cpu(), saved.weight)
    torch.save(state | saved.state_dict(prefix="teacher."), tmp_path / "a.ckpt")
    with pytest.raises(XaiError, match=r"more than once, under net\. and teacher\."):
        load_weights(fresh, tmp_path / "a.ckpt")


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.pt", lambda path: torch.save(nn.Conv2d(3, 2, 3), path), "could run code"),
        ("a.pt", lambda path: torch.save([1], path), "no tensor"),
        ("a.pt", lambda path: torch.save(nn.Conv2d(3, 5, 3).state_dict(), path), "size mismatch"),
        ("a.pt", lambda path: torch.save({"bias": torch.ones(2)}, path), 'Missing.*"weight"'),
        ("a.pt", lambda path: path.write_bytes(b""), "damaged"),
        ("a.pt", lambda path: path.write_text("version https://git-lfs"), "damaged"),
        ("a.safetensors", lambda path: path.write_bytes(b"short"), "damaged"),
        ("a.safetensors", lambda path: None, "cannot be read"),
    ],
)
def test_bad_weights_name_the_file_and_the_cause(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(XaiError, match=f"{name}.*{message}"):
        load_weights(nn.Conv2d(3, 2, 3), tmp_path / name)


def test_the_hash_follows_structure_and_not_layout():
    model = nn.Sequential(nn.Conv2d(3, 2, 3), nn.BatchNorm2d(2), nn.ReLU())
    other = copy.deepcopy(model).to(memory_format=torch.channels_last)
    assert model_hash(model) == model_hash(other)
    other[2] = nn.Tanh()
    assert model_hash(model) != model_hash(other)


def test_preprocessing():
    settings = Preprocessing(mean=(0.5, 0, 0), std=(0.25,), size=(6, 4))
    image = settings.apply(Image.new("RGB", (9, 9), (255, 51, 0)))
    assert image.shape == (3, 4, 6)
    assert image[:, 0, 0].tolist() == pytest.approx([2, 0.8, 0])
    assert Preprocessing(channels=1).apply(Image.new("RGB", (9, 5))).shape == (1, 5, 9)
    with pytest.raises(ValueError, match="1 value, or 3"):
        Preprocessing(mean=(0, 0))


CONFIG = SegformerConfig(
    num_encoder_blocks=2,
    depths=[1, 1],
    hidden_sizes=[8, 16],
    num_attention_heads=[1, 2],
    sr_ratios=[2, 1],
    decoder_hidden_size=8,
    id2label={0: "paper", 1: "text", 2: "seal"},
    initializer_range=0.3,
)


def test_a_segformer_checkpoint(tmp_path):
    torch.manual_seed(0)
    SegformerForSemanticSegmentation(CONFIG).save_pretrained(tmp_path)
    settings = {
        "image_mean": [0.5] * 3,
        "image_std": [0.2] * 3,
        "size": {"width": 64, "height": 32},
    }
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    loaded = load_model(str(tmp_path))
    assert loaded.class_names == ["paper", "text", "seal"]
    assert loaded.preprocessing == Preprocessing(mean=[0.5] * 3, std=[0.2] * 3, size=(64, 32))
    resized = load_model(str(tmp_path), preprocessing=Preprocessing(size=(32, 32))).preprocessing
    assert (resized.size, resized.std) == ((32, 32), (0.2, 0.2, 0.2))

    model, image = (
        nn.Sequential(loaded.module.double().cpu(), Apply(lambda out: out.logits)),
        page(),
    )
    layers = {layer.name: layer for layer in list_layers(model, image)}
    first, fuse = list(layers)[1], "0.decode_head.linear_fuse"
    assert (list(layers[first].refused), layers[fuse].refused) == (["deeplift", "lrp"], {})
    for methods, at in (["gradcam", "gradient_x_input"], first), (["deeplift"], fuse):
        ours = dict(explain(model, image, methods=methods, layers=[at]))
        theirs = dict(CaptumSweep(model, image, methods=methods, layers=[at]))
        assert max(difference(ours[key], values) for key, values in theirs.items()) < 1e-8


def test_a_checkpoint_without_a_trained_head_is_refused(tmp_path):
    SegformerModel(CONFIG).save_pretrained(tmp_path)
    with pytest.raises(XaiError, match="no weights for decode_head"):
        load_model(str(tmp_path))


@pytest.mark.parametrize(
    ("layers", "is_whole"),
    [
        ("nn.Conv2d(3, 2, 3)", True),
        ("nn.Conv2d(3, 2, 14, 14), nn.Upsample(scale_factor=4)", True),
        ("nn.Conv2d(3, 2, 3, 2, 1), nn.MaxPool2d(32), nn.Upsample(scale_factor=8)", True),
        ("nn.Conv2d(3, 2, 1), nn.AdaptiveAvgPool2d(16)", True),
        ("nn.Conv2d(3, 2, 3, dilation=16)", False),
        ("nn.AvgPool2d(8), nn.Conv2d(3, 2, 3), nn.Upsample(scale_factor=2)", False),
    ],
)
def test_logits_that_leave_out_the_margins_are_refused(folder, layers, is_whole):
    (folder / "net.py").write_text(f"from torch import nn\nbuild = lambda: nn.Sequential({layers})")
    with nullcontext() if is_whole else pytest.raises(XaiError, match="the image's margins"):
        load_model("net.py:build")
