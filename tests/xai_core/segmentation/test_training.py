import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from sklearn import metrics

from xai_core.errors import XaiError
from xai_core.segmentation.classes import IGNORE
from xai_core.segmentation.metrics.accuracy import confusion, segmentation_scores
from xai_core.segmentation.models.checkpoints import (
    Checkpoint,
    checkpoint_bytes,
    load_checkpoint,
    start_from,
)
from xai_core.segmentation.models.training import Example, evaluate, train
from xai_core.segmentation.models.unet import build_unet


def blocks(seed):
    labels = np.random.default_rng(seed).integers(0, 3, (5, 6), np.uint8).repeat(8, 0).repeat(8, 1)
    return Example(np.eye(3, dtype=np.uint8)[labels] * 200, labels)


def light(classes=3):
    torch.manual_seed(0)
    return build_unet("l-unet", classes)


@pytest.mark.parametrize("size", [(32, 48), (37, 21), (1, 1)])
def test_logits_have_the_images_size(size):
    assert light().eval()(torch.rand(1, 3, *size)).shape == (1, 3, *size)


def test_the_standard_unet_has_the_papers_31_million_parameters():
    with torch.device("meta"):
        model = build_unet("s-unet", 4)
    assert sum(weights.numel() for weights in model.parameters()) // 10**6 == 31
    assert [block[0].out_channels for block in model.dec] == [512, 256, 128, 64]


def test_training_learns_and_reports_every_step():
    model, steps = light(), []
    pages = [blocks(0), blocks(1)]
    best = train(model, pages, [blocks(2)], steps=40, crop=32, on_step=lambda s, _: steps.append(s))
    assert steps == list(range(1, 41))
    assert best.scores.accuracy > 0.95


def test_the_weights_with_the_lowest_validation_loss_are_kept():
    page = blocks(0)
    contrary = [Example(page.image, (page.labels + 1) % 3)]
    model = light()
    best = train(model, [page], contrary, steps=24, crop=32, batch=2)
    assert best.step < 24
    assert evaluate(model, contrary)[0] == pytest.approx(best.loss)


def test_a_checkpoint_comes_back_as_it_was_saved(tmp_path):
    model, image = light().eval(), torch.rand(1, 3, 16, 16)
    path = tmp_path / "unet.safetensors"
    path.write_bytes(checkpoint_bytes(Checkpoint(model, "l-unet", ("a", "본문", "c"))))
    loaded = load_checkpoint(path)
    assert loaded.classes == ("a", "본문", "c")
    assert torch.equal(loaded.model(image), model(image))


def test_other_files_are_not_checkpoints(tmp_path):
    path = tmp_path / "other.safetensors"
    save_file({"weight": torch.zeros(1)}, path)
    with pytest.raises(XaiError, match="not a U-Net"):
        load_checkpoint(path)
    path.write_text("text")
    with pytest.raises(XaiError, match="cannot be read"):
        load_checkpoint(path)


def test_fine_tuning_keeps_the_head_of_classes_with_the_same_name():
    source, image = Checkpoint(light().eval(), "l-unet", ("a", "b", "c")), torch.rand(1, 3, 16, 16)
    logits = start_from(source, ("c", "new")).model.eval()(image)
    assert logits.shape[1] == 2
    assert torch.allclose(logits[:, 0], source.model(image)[:, 2], atol=1e-6)


def test_accuracy_equals_scikit_learns():
    random = np.random.default_rng(0)
    labels = random.choice([0, 1, 2, IGNORE], (20, 20)).astype(np.uint8)
    predicted = random.integers(0, 3, (20, 20))
    scores = segmentation_scores(confusion(predicted, labels, 4))
    pair = labels[labels != IGNORE], predicted[labels != IGNORE]
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(*pair))
    assert scores.means == pytest.approx(
        {
            "precision": metrics.precision_score(*pair, average="macro"),
            "recall": metrics.recall_score(*pair, average="macro"),
            "f1": metrics.f1_score(*pair, average="macro"),
            "iou": metrics.jaccard_score(*pair, average="macro"),
        }
    )
    assert set(scores.classes[3].values()) == {None}
