"""`python -m benchmarks.classification [--quick] [--json]`: ResNet-50 against Captum, on the CPU.

Both sides run in this process, so they have the same threads and the same allocator, which keeps
its pages. The weights are downloaded once.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from benchmarks import harness
from benchmarks.allocator import keep_pages

if TYPE_CHECKING:
    from torch import Tensor

    from benchmarks.classification_baseline import Captum

MODEL = "microsoft/resnet-50"
METHODS = ("gradcam", "gradient_x_input", "integrated_gradients", "occlusion")
BATCH_SIZES = (2, 4, 8, 16)
# In float32, ReLUs near zero flip. The tests compare in float64.
TOLERANCE = 0.01


def _timed(work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, the seconds and the processor's seconds."""
    started, used = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - started, time.process_time() - used


def _best_batch_size(captum: "Captum", image: "Tensor", *, backward: bool) -> int:
    """The size at which a warm pass takes least for each image."""

    def run(size: int) -> None:
        logits = captum.forward(image.repeat(size, 1, 1, 1).requires_grad_(backward))
        if backward:
            logits[:, 0].sum().backward()

    def cost(size: int) -> float:
        run(size)
        return _timed(partial(run, size))[1] / size

    return min(BATCH_SIZES, key=cost)


def resnet(quick: bool) -> dict[str, Any]:
    import torch
    from PIL import Image
    from skimage.data import chelsea

    from benchmarks.classification_baseline import Captum
    from xai_core.classification import MethodSettings, explain, gradcam_layer, load_classifier

    loaded = load_classifier(MODEL)
    model = loaded.module.requires_grad_(False).to(memory_format=torch.channels_last)
    image = loaded.preprocessing.apply(Image.fromarray(chelsea()))
    settings = MethodSettings(occlusion_window=32, occlusion_stride=16)  # The defaults here.
    few = MethodSettings(integration_steps=10, occlusion_window=112, occlusion_stride=56)
    if quick:
        settings = MethodSettings(integration_steps=10, occlusion_window=64, occlusion_stride=32)
    layer = gradcam_layer(model, image)
    warm = explain(model, image, methods=METHODS, layer=layer, settings=few)
    dict(warm)
    captum = Captum(model, image, warm.classes, settings)
    sizes = {way: _best_batch_size(captum, image, backward=way) for way in (False, True)}
    captum.gradcam(layer), captum.gradient_x_input()

    def sweep() -> tuple[dict[Any, "Tensor"], dict[str, float]]:
        made = explain(model, image, methods=METHODS, layer=layer, settings=settings)
        return dict(made), dict(made.stopwatch.seconds)

    (ours, our_steps), our_seconds, our_cpu = _timed(sweep)
    seconds, cpu, differences = {}, {}, {}
    for name in (*METHODS, "occlusion_of_all_classes"):
        captum.batch_size = sizes[name == "integrated_gradients"]
        arguments = [layer] if name == "gradcam" else []
        theirs, seconds[name], cpu[name] = _timed(partial(getattr(captum, name), *arguments))
        method = name.removesuffix("_of_all_classes")
        pairs = zip((ours[method, index] for index in warm.classes), theirs, strict=True)
        differences[name] = max(float((a - b).norm() / b.norm()) for a, b in pairs)
    assert max(differences.values()) < TOLERANCE, f"The maps are not Captum's: {differences}"
    by_class = sum(seconds[name] for name in METHODS)
    shared = by_class - seconds["occlusion"] + seconds["occlusion_of_all_classes"]
    return {
        "speedup": by_class / our_seconds,
        "speedup_in_processor_time": sum(cpu[name] for name in METHODS) / our_cpu,
        "speedup_if_captum_shares_occlusion": shared / our_seconds,
        "threads": torch.get_num_threads(),
        "blindmark_s": {"all": our_seconds, **our_steps},
        "captum_s": {"all": by_class, **seconds},
        "captum_batch_size": {"forward": sizes[False], "backward": sizes[True]},
        "difference": differences,
    }


if __name__ == "__main__":
    keep_pages()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    harness.main({"resnet-50": resnet})
