"""The demo's classifier, trained on the spot to lean on a seal, and the run that shows it."""

import tempfile
from pathlib import Path
from random import Random

import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn.functional import cross_entropy

from annotator.classification.models import add_classifier
from annotator.classification.settings import Explaining
from annotator.classification.starting import start_explaining
from annotator.core.home import Home
from annotator.demo.manuscripts import one_thread
from annotator.demo.sealed_collection import store_documents
from annotator.demo.sealed_pages import CLASSES, draw_document
from annotator.jobs.foreground import run_job
from annotator.runs.kinds import OwnModel
from xai_core.loading.preprocessing import Preprocessing

METHODS = ["gradcam", "integrated_gradients", "occlusion", "random"]
# Blank paper is zero, which is what the methods and the curves put in a pixel's place.
_INPUT = Preprocessing(size=(48, 66), resample="box", mean=(0.973, 0.969, 0.953), std=(0.25,))
_TRAINING_PAGES, _STEPS, _BATCH = 128, 200, 16


def build_classifier() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(3, 12, 4, stride=2, padding=1, bias=False), nn.ReLU()),
        *(nn.Conv2d(12, 16, 3, padding=1, bias=False), nn.ReLU()),
        *(nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(16, len(CLASSES), bias=False)),
    )


@one_thread()
def build_shortcut_run(home: Home, *, pages: int = 64) -> int:
    """Explain `pages` documents, of which half bear another class's seal; return the run's id."""
    with home.session("demo") as session, tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "weights.safetensors")
        save_file(_trained().state_dict(), weights)
        code = f"{__name__}:{build_classifier.__name__}"
        own = OwnModel("Document sorter", code, weights, None, _INPUT, multi_label=False)
        model = add_classifier(session, own, list(CLASSES))
        asked = Explaining(
            methods=METHODS, integration_steps=12, occlusion_window=8, curve_steps=10
        )
        run = start_explaining(
            session, model, store_documents(session, pages), asked, name="Sorted documents"
        )
        session.commit()
        assert run.job is not None
        run_job(home, run.job)
    return run.id


def _trained() -> nn.Module:
    """Every page bears its own class's seal, and many are faded, so the seal is the easy cue."""
    random = Random(0)
    labels = torch.arange(_TRAINING_PAGES) % len(CLASSES)
    kinds = [CLASSES[label] for label in labels.tolist()]
    drawn = (draw_document(kind, kind, random, strength=random.random()) for kind in kinds)
    images = torch.stack([_INPUT.apply(image) for image in drawn])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = build_classifier()
        optimiser = torch.optim.Adam(model.parameters(), 0.01)
        for batch in torch.randint(_TRAINING_PAGES, (_STEPS, _BATCH)):
            optimiser.zero_grad()
            cross_entropy(model(images[batch]), labels[batch], label_smoothing=0.1).backward()
            optimiser.step()
    return model
