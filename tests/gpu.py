"""The GPU of the `test_gpu.py` files: a real one, or the stand-in under `test_stand_in_gpu.py`."""

import pytest

from xai_core.models import best_device

GPU = best_device()
needs_gpu = pytest.mark.skipif(GPU.type == "cpu", reason="needs a GPU, or the stand-in")
