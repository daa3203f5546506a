"""Small float64 networks that between them do everything users' models do."""

import torch
from captum.attr._utils.custom_modules import Addition_Module
from torch import nn


def conv(inputs, outputs, **options):
    return nn.Conv2d(inputs, outputs, 3, **{"padding": 1} | options)


def page(height=24, width=32, channels=3):
    generator = torch.Generator().manual_seed(1)
    return torch.rand(channels, height, width, generator=generator, dtype=torch.float64)


def ready(model, image=None):
    """Seeded weights, uneven BatchNorm, and a head centred so that every class is predicted."""
    image = page() if image is None else image
    torch.manual_seed(0)
    model.double().eval()
    with torch.no_grad():
        for module in model.modules():
            if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
                module.reset_parameters()
                module.weight.mul_(2)
            if isinstance(module, nn.BatchNorm2d):
                module.running_mean.normal_(0, 0.1)
                module.running_var.uniform_(0.5, 1.5)
                module.weight.uniform_(0.5, 1.5)
                module.bias.normal_(0, 0.1)
        model.head.bias.sub_(model(image[None]).mean((0, 2, 3)) - 1)
    return model


class Chain(nn.Module):
    def __init__(self, *body):
        super().__init__()
        self.body = nn.Sequential(*body)
        self.head = nn.Conv2d(4, 3, 1)

    def forward(self, x):
        return self.head(self.body(x))


class Residual(nn.Module):
    """Written as Captum needs it: a module for the sum and for each ReLU."""

    def __init__(self):
        super().__init__()
        self.stem, self.norm = conv(3, 4, stride=2), nn.BatchNorm2d(4)
        self.first, self.second = conv(4, 4), conv(4, 4, padding=2, dilation=2, groups=2)
        self.relus = nn.ModuleList(nn.ReLU() for _ in range(3))
        self.add = Addition_Module()
        self.up = nn.Upsample(scale_factor=2, mode="bilinear")
        self.head = nn.Conv2d(4, 3, 1)

    def forward(self, x):
        x = self.relus[0](self.norm(self.stem(x)))
        y = self.second(self.relus[1](self.first(x)))
        return self.head(self.up(self.relus[2](self.add(y, x))))


class Habitual(Residual):
    """The same function as people write it, with one way of doing every ReLU."""

    def __init__(self, relu):
        super().__init__()
        self.relu = relu

    def forward(self, x):
        x = self.relu(self.norm(self.stem(x)))
        y = self.second(self.relu(self.first(x)))
        y += x
        return self.head(nn.functional.interpolate(self.relu(y), scale_factor=2, mode="bilinear"))


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Pointwise(nn.Module):
    """Class 1 wherever channel 0 is over a half, whatever the rest of the image holds."""

    def forward(self, x):
        return torch.cat([torch.full_like(x[:, :1], 5), 10 * x[:, :1]], dim=1)
