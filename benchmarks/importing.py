"""The time and memory that `blindmark import` takes as the pages grow tenfold.

The pages are generated to FUNSD's measure: greyscale PNGs of 754 x 1000 pixels and about 85 KB,
each with 160 words in 50 entities.
"""

import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from annotator.core.home import Home
from annotator.demo.forms import draw_form
from annotator.drafts.presets import DISPATCH, RECEIPTS, Preset
from annotator.drafts.spans import draft
from annotator.formats.labels import Label
from annotator.formats.words import Word
from annotator.pages.importing import import_paths
from annotator.pages.operations import find_collection, pages_of
from assessment.statistics.values import value_norm
from benchmarks.harness import main
from benchmarks.live import OWN_HOME

_SROIE = Path(__file__).parents[2] / "shared" / "data" / "sroie"
_FUNSD_SIZE = (754, 1000)
_A3_AT_600_DPI = (7016, 9921)
# A process starts with its parent's peak of memory, so a small one stands in between.
_LAUNCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def _write_pages(folder: Path, count: int) -> None:
    form = draw_form(0).image
    assert form is not None
    image = form.convert("L").resize(_FUNSD_SIZE).point(lambda value: min(value + 25, 255))
    noise = np.random.default_rng(0)
    pixels = np.array(image)
    pixels[noise.random(pixels.shape) < 0.012] -= 9
    folder.mkdir()
    for number in range(count):
        # No two pages are the same, or the second would not be stored.
        pixels[0, :8] = list(number.to_bytes(8))
        Image.fromarray(pixels).save(folder / f"{number}.png", compress_level=1)
        words = [
            {"text": f"word{number + place}", "box": [x, y, x + 60, y + 14]}
            for place in noise.permutation(160).tolist()
            for x, y in [(40 + 85 * (place % 8), 60 + 44 * (place // 8) + place % 3)]
        ]
        entities = [{"label": "answer", "words": words[start::50]} for start in range(50)]
        (folder / f"{number}.json").write_text(json.dumps({"form": entities}, indent=4))


def _import(path: Path, home: Path) -> dict[str, Any]:
    """Run the command as a user does, start-up included."""
    command = [sys.executable, "-m", "annotator", "import", str(path), "--home", str(home)]
    command += ["--collection", "pages", "--no-ocr", "--json"]
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command], env=OWN_HOME, capture_output=True, check=True
    )
    seconds = time.perf_counter() - started
    summary, _newline, peak = done.stdout.strip().rpartition(b"\n")
    peak_mb = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
    return {"pages_added": json.loads(summary)["added"], "seconds": seconds, "peak_mb": peak_mb}


def pages(is_quick: bool) -> dict[str, Any]:
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        for count in (100, 1000) if is_quick else (100, 1000, 10_000):
            folder, home = Path(scratch, str(count)), Path(scratch, f"home-{count}")
            _write_pages(folder, count)
            figures[f"{count}_pages"] = _import(folder, home)
            if count == 1000:
                figures["1000_pages_again"] = _import(folder, home)
    return figures


def scan(_is_quick: bool) -> dict[str, Any]:
    """A colour A3 scan at 600 dpi, and the size of the image that browsers get for it."""
    form = draw_form(0).image
    assert form is not None
    form.resize(_A3_AT_600_DPI, Image.Resampling.BILINEAR).save(file := io.BytesIO(), "TIFF")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "a3.tif").write_bytes(file.getbuffer())
        figures = _import(Path(scratch, "a3.tif"), Path(scratch, "home"))
        [served] = Path(scratch, "home", "files").rglob("*.jpg")
        sizes = {"file_mb": file.tell() / 2**20, "served_mb": served.stat().st_size / 2**20}
    return {"a3_at_600_dpi": figures | sizes}


def drafts(_is_quick: bool) -> dict[str, Any]:
    """The share of readable values that each preset drafts exactly, by `value_norm`.

    Both presets were written with these pages in view, so other pages will score lower.
    """
    forms = (draw_form(seed, image=False) for seed in range(300))
    figures = {"dispatch": _accuracy(DISPATCH, ((f.words, f.size[1], f.answers) for f in forms))}
    if _SROIE.is_dir():
        with tempfile.TemporaryDirectory() as root, Home(Path(root)) as home, home.session() as db:
            import_paths(db, [_SROIE], "sroie")
            receipts = pages_of(db, find_collection(db, "sroie"), words=True)
            figures["receipts"] = _accuracy(
                RECEIPTS, ((page.words, page.height, page.labels["SROIE"]) for page in receipts)
            )
    return {"draft_accuracy": figures}


def _accuracy(
    preset: Preset, pages: Iterable[tuple[list[Word], int, dict[str, Label]]]
) -> dict[str, str]:
    right: dict[str, list[bool]] = {name: [] for name in preset.rules}
    for words, height, answers in pages:
        drafted = draft(words, preset.rules, height=height)
        for name, label in answers.items():
            if label.status == "ok":
                spans = label.spans[0], drafted[name].spans[0] if name in drafted else []
                true, found = (value_norm("".join(words[i].text for i in span)) for span in spans)
                right[name].append(found == true)
    return {name: f"{sum(marks)}/{len(marks)}" for name, marks in right.items()}


if __name__ == "__main__":
    main({"pages": pages, "scan": scan, "drafts": drafts})
