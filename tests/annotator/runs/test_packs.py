"""A page's arrays come back as they were stored."""

import gc
import io

import numpy as np
import pytest

from annotator.runs.packs import Pack, pack, unpack
from annotator.runs.tables import RunPage


def deflated(arrays):
    np.savez_compressed(content := io.BytesIO(), **arrays)
    return content.getvalue()


@pytest.mark.parametrize("write", [pack, deflated])
def test_arrays_come_back_however_they_were_compressed(home, session, write):
    levels = np.random.default_rng(0).integers(-127, 128, (700, 500), dtype=np.int8)
    page = RunPage(file=home.files.put(write({"0": levels, "1": levels.T}), ".npz"))
    assert np.array_equal(unpack(session, page, "0"), levels)
    assert np.array_equal(unpack(session, page, "1"), levels.T)
    assert unpack(session, page, "prediction") is None


def test_the_pack_of_a_failed_page_is_dropped_in_silence(monkeypatch):
    complaints = []
    monkeypatch.setattr("sys.unraisablehook", complaints.append)
    traceback = [Pack()]
    traceback[0].add("0", np.zeros(3))
    traceback.append(traceback)
    del traceback
    gc.collect(1)
    assert not complaints
