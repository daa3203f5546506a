"""A model's checkpoints, one for each seed, kept as one archive in the file store."""

import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

from annotator.core.errors import UserError
from annotator.core.home import Home
from annotator.kie.stored import TaggerSource
from annotator.runs.tables import Model
from assessment.language import gettext as _
from xai_core.kie.options import BOXES_KEY


def store_checkpoints(home: Home, folder: Path) -> str:
    """Archive the seeds' folders. Dates are left out, so that equal weights hash alike."""
    with home.scratch.subfolder() as scratch:
        with zipfile.ZipFile(scratch / "model.zip", "w") as archive:
            for path in sorted(folder.glob("*/*")):
                entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
                with path.open("rb") as source, archive.open(entry, "w", force_zip64=True) as copy:
                    shutil.copyfileobj(source, copy)
        return home.files.copy(scratch / "model.zip")


def checkpoint_folders(home: Home, model: Model) -> dict[int, Path]:
    """Hugging Face folders by seed, unpacked on first use."""
    folder = home.cache / "kie" / model.digest
    if not folder.exists() and model.file:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            home.scratch.subfolder() as scratch,
            zipfile.ZipFile(home.files.path(model.file)) as packed,
        ):
            packed.extractall(scratch / "model")
            # Another worker may have unpacked it meanwhile.
            with suppress(OSError):
                (scratch / "model").rename(folder)
    return {seed: folder / str(seed) for seed in model.source.read(TaggerSource).seeds}


def save_checkpoints(home: Home, model: Model, target: Path) -> None:
    """Write one Hugging Face folder or, for several seeds, one for each inside `target`."""
    if target.exists():
        raise UserError(
            _("%(target)s exists. A layout model is written to a new folder.", target=target)
        )
    folders, boxes = checkpoint_folders(home, model), model.source.read(TaggerSource).boxes
    for seed, folder in folders.items():
        copy = shutil.copytree(folder, target / f"seed-{seed}" if len(folders) > 1 else target)
        config = json.loads((copy / "config.json").read_bytes()) | {BOXES_KEY: boxes}
        (copy / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")
