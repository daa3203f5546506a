"""An export as a file or a folder on this machine."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import click
from sqlalchemy.orm import Session

from annotator.annotation.exchange.exporting import export
from annotator.annotation.exchange.writers import FORMATS
from annotator.annotation.progress import progress_of
from annotator.core.errors import UserError
from annotator.studies.tables import Study
from assessment.language import gettext as _


def save_export(
    session: Session,
    study: Study,
    file: Path,
    *,
    form: str | None,
    whose: str,
    warn: Callable[[str], None],
) -> int:
    """Returns the number of pages. The name's ending gives `form`, and - is standard output."""
    form = form or _format_of(file.name)
    if form not in FORMATS:
        raise UserError(
            _(
                "There is no format “%(form)s”. Choose from: %(formats)s.",
                form=form,
                formats=", ".join(FORMATS),
            )
        )
    is_folder = FORMATS[form].is_folder and file.suffix.lower() != ".zip" and str(file) != "-"
    if is_folder and file.exists() and any(file.iterdir()):
        raise UserError(
            _("%(file)s is not empty, and two exports would mix. Name a new folder.", file=file)
        )
    # The file is opened only once there is a whole export to put in it.
    with tempfile.TemporaryFile() as out:
        count = export(session, study, out, form=form, whose=whose, warn=warn)
        session.commit()
        out.seek(0)
        if is_folder:
            with zipfile.ZipFile(out) as archive:
                archive.extractall(file)
        else:
            with click.open_file(file, "wb") as target:
                shutil.copyfileobj(out, target)
    if whose == "gold":
        warn_of_missing_gold(session, study, warn)
    return count


def warn_of_missing_gold(session: Session, study: Study, warn: Callable[[str], None]) -> None:
    counts = progress_of(session, study).pages
    if missing := counts["all"] - counts["gold"]:
        warn(_("Left out, since they have no gold yet: %(missing)s.", missing=missing))


def _format_of(name: str) -> str:
    endings = {found.suffix: key for key, found in FORMATS.items()}
    endings |= {".zip": "funsd", ".json": "blindmark", "": "blindmark"}
    suffixes = Path(name.lower()).suffixes
    if form := endings.get("".join(suffixes[-2:])) or endings.get("".join(suffixes[-1:])):
        return form
    raise UserError(
        _("%(name)s: end the name in .jsonl, .csv or .zip, or name the format.", name=name)
    )
