"""A classifier in memory, explained by Blindmark's own methods."""

import numpy as np
import pytest
import torch
from captum.attr import InputXGradient
from sqlalchemy import select

from annotator.api import UserError
from annotator.classification.loading import load_levels
from annotator.formats.images import read_image
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation
from tests.factories.classification import CLASSES, images
from xai_core.classification import network

IMAGES = images(3)
INPUTS = torch.tensor(IMAGES).permute(0, 3, 1, 2).div(127.5).sub(1).requires_grad_()


@pytest.fixture
def model():
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(3, 4, 4, 4), torch.nn.Tanh(), torch.nn.Dropout(), torch.nn.Flatten()]
    return torch.nn.Sequential(*layers, torch.nn.Linear(4 * 8 * 12, 5))


def test_the_top_classes_and_the_truth_get_captums_maps(bm, session, model):
    ranking = model.eval()(INPUTS).softmax(1).sort(descending=True)
    truths = ranking.indices[:, -1]
    captums = InputXGradient(model).attribute(INPUTS, target=truths).sum(1).detach().numpy()
    given = {"images": IMAGES, "truths": truths, "classes": CLASSES, "top": 2}
    given |= {"multi_label": False, "curve_steps": 2}
    given |= {"methods": ["gradient_x_input", "gradcam"], "boxes": [[0, 0, 24, 32]] * 3}
    run = bm.explain("own", model.train(), INPUTS, **given)
    assert model.training
    assert bm.explain("own", model, INPUTS, **given).id == run.id
    assert run.scores().pg.notna().tolist() == [True] * 6

    rows = session.scalars(select(Explanation).filter_by(method="gradient_x_input")).all()
    for row, probabilities, indices, expected in zip(rows, *ranking, captums, strict=True):
        assert [c.label for c in row.candidates] == [CLASSES[i] for i in indices[[0, 1, -1]]]
        assert [c.is_true for c in row.candidates] == [False, False, True]
        assert row.candidates[0].confidence == pytest.approx(probabilities[0].item(), rel=1e-5)
        levels = load_levels(session, row, 2)
        assert np.corrcoef(expected.ravel(), levels.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("last", [torch.nn.Sigmoid(), torch.nn.Softmax(1)])
def test_a_model_s_own_last_step_gives_the_confidence(bm, session, model, last):
    model = model.append(last).eval()
    bm.explain("own", model, INPUTS[:1], images=IMAGES[:1], methods="random", curves=False)
    row = session.scalars(select(Explanation)).one()
    assert row.candidates[0].confidence == pytest.approx(model(INPUTS[:1]).max().item())
    assert row.scores == {}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"images": None}, r"images\[0\] has values from -"),
        ({"images": IMAGES[:2]}, "3 inputs and 2 images"),
        ({"inputs": INPUTS[0]}, r"\(N, C, H, W\), and has \(3, 32, 48\)"),
        ({"layer": torch.nn.Tanh()}, "the module's name"),
        ({"labels": [0, 1, 2]}, "true classes are `truths`"),
        ({"images": IMAGES[:, :, :32]}, r"inputs\[0\].*stretch"),
        ({"classes": CLASSES[:4]}, "gives 5 classes, and `classes` names 4"),
        ({"truths": [0, 1, 5]}, r"truths\[2\]: there is no class 5"),
        ({"methods": "shap"}, "methods: "),
        ({"steps": 3}, "no setting “steps”"),
        ({"top": 0}, "top: "),
        ({"multi_label": None}, "bare logits.*multi_label=False.*multi_label=True"),
        ({"model": print}, "should be a torch.nn.Module"),
        ({"model": INPUTS, "inputs": torch.nn.Tanh()}, "should be a torch.nn.Module"),
    ],
)
def test_a_bad_argument_is_named_and_stores_nothing(bm, model, changes, message):
    given = {"model": model, "inputs": INPUTS, "images": IMAGES, "methods": "gradcam"}
    given["multi_label"] = False
    with pytest.raises(UserError, match=message):
        bm.explain("own", **given | changes)
    assert bm.runs() == []


def test_the_input_and_not_a_coarse_layer_must_have_the_image_s_proportions(bm):
    layers = torch.nn.Conv2d(3, 2, 1), torch.nn.AdaptiveAvgPool2d(2), torch.nn.Flatten()
    model = torch.nn.Sequential(*layers, torch.nn.Linear(8, 2))
    given = {"multi_label": False, "methods": "gradcam", "layer": "1", "curves": False}
    bm.explain("whole", model, INPUTS, images=IMAGES, **given)
    with pytest.raises(UserError, match="32 rows and 32 columns"):
        bm.explain("cropped", model, INPUTS[..., 8:40], images=IMAGES, **given)


def test_the_maps_and_the_curves_share_one_check_of_batches(bm, model, monkeypatch):
    checks = []
    monkeypatch.setattr(network, "takes_batches", lambda *given: checks.append(given))
    given = {"multi_label": False, "integration_steps": 2, "curve_steps": 2}
    bm.explain("own", model, INPUTS, images=IMAGES, **given)
    assert len(checks) == len(INPUTS)


def test_people_see_the_very_input_that_an_augmenting_data_set_gave_the_model(
    bm, session, home, model
):
    class Augmented:
        draws = torch.Generator().manual_seed(0)

        def __len__(self):
            return 2

        def __getitem__(self, position):
            return torch.randint(256, INPUTS[position].shape, generator=self.draws) / 255

    bm.explain("own", model, Augmented(), multi_label=False, methods="random", curves=False)
    rows = session.execute(select(Page, Explanation).where(Page.id == Explanation.page_id)).all()
    assert len(rows) == 2
    for page, row in rows:
        shown = torch.tensor(np.array(read_image(home.files.path(page.image)))) / 255
        expected = model.eval()(shown.permute(2, 0, 1)[None]).softmax(1).max().item()
        assert row.candidates[0].confidence == pytest.approx(expected, rel=1e-5)
