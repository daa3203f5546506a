"""Small float64 classifiers with random weights."""

import torch
import transformers
from torch import nn

from tests.xai_core.segmentation.networks import Apply, conv
from xai_core.classification import MethodSettings

QUICK = MethodSettings(
    integration_steps=5, smoothgrad_samples=3, occlusion_window=12, occlusion_stride=8, rise_masks=6
)


def ready(model):
    """Seeded weights and uneven BatchNorm."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, value in model.state_dict().items():
            if name.endswith("running_var"):
                value.uniform_(0.5, 1.5, generator=generator)
            elif value.is_floating_point():
                value.normal_(0, 0.3, generator=generator)
    return model.double().eval()


def pooled(*body, classes=5):
    """The body ends in four channels."""
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, classes)
    return ready(nn.Sequential(nn.Sequential(*body), *head))


def plain(classes=5):
    first = conv(3, 4), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)
    return pooled(*first, conv(4, 4, stride=2), nn.ReLU(), classes=classes)


def resnet(**options):
    config = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[16, 24], depths=[1, 2], **{"num_labels": 5} | options
    )
    return ready(transformers.ResNetForImageClassification(config))


def vit(family="ViT"):
    config = getattr(transformers, f"{family}Config")(
        hidden_size=8,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=12,
        image_size=(24, 32),
        patch_size=4,
        num_labels=5,
    )
    return ready(getattr(transformers, f"{family}ForImageClassification")(config))


def spotter():
    """Class 1 is the brightness of the red channel, wherever it is."""

    def logits(x):
        red = x.relu().sum((1, 2, 3)) / 20
        return torch.stack([torch.ones_like(red), red], dim=1)

    return nn.Sequential(Apply(lambda x: x[:, :1] - x[:, 1:2]), nn.AvgPool2d(2), Apply(logits))
