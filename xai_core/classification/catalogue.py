"""The methods' names and settings, for callers that must not import torch."""

from pydantic import BaseModel, ConfigDict, Field

MODEL_METHODS = (
    "gradcam",
    "gradient_x_input",
    "integrated_gradients",
    "smoothgrad",
    "occlusion",
    "rise",
)
RANDOMISED = "_randomised"
"""After a method's name: that method, on a copy of the model with random weights."""
METHODS = (*MODEL_METHODS, "random", *(method + RANDOMISED for method in MODEL_METHODS))
USUAL_METHODS = ("gradcam", "gradient_x_input", "integrated_gradients")

Key = tuple[str, int]
"""Which map: its method and class."""


class MethodSettings(BaseModel):
    """Lengths are in pixels of the model's input."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    integration_steps: int = Field(default=50, ge=2, le=1000)
    smoothgrad_samples: int = Field(default=25, ge=1, le=1000)
    smoothgrad_noise: float = Field(default=0.15, ge=0, le=10)
    """The noise's standard deviation, as a share of the image's range."""
    occlusion_window: int | None = Field(default=None, ge=1)
    """By default, a seventh of the shorter side."""
    occlusion_stride: int | None = Field(default=None, ge=1)
    """By default, half the window."""
    rise_masks: int = Field(default=2000, ge=1, le=100_000)
