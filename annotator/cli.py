"""The `blindmark` command. A subcommand's module is loaded only when it is called."""

import atexit
import gc
import os
import signal
import sys
from pathlib import Path
from typing import Any

import click

from annotator.core.errors import USER_ERRORS
from annotator.core.terminal import (
    LazyGroup,
    home_option,
    language_option,
    refusal_text,
    spell_out_what_the_terminal_lacks,
)


class Application(LazyGroup):
    def __call__(self, *args: Any, **options: Any) -> Any:
        # Python's last collection, of every module's objects, is a fifth of a short command's time.
        atexit.register(gc.freeze)
        # Tables and reports are millions of objects without cycles, in vain to search often.
        gc.set_threshold(100_000)
        # Unwinding removes temporary files, which the default would leave.
        signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
        spell_out_what_the_terminal_lacks()
        return super().__call__(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        """Turn what the person can mend into one line, with no traceback."""
        try:
            return super().invoke(ctx)
        except USER_ERRORS as error:
            raise click.ClickException(refusal_text(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            raise click.ClickException(cause) from error
        except Exception as error:
            # Only commands that use a database have paid for importing SQLAlchemy.
            errors = sys.modules.get("sqlalchemy.exc")
            if errors and isinstance(error, errors.DatabaseError):
                raise click.ClickException(f"The database failed: {error.orig}") from error
            raise


COMMANDS = {
    "demo": ("annotator.demo.commands:demo", "Build sample studies and serve them."),
    "serve": ("annotator.server:serve", "Serve the pages, with a local worker."),
    "import": ("annotator.pages.commands:import_", "Import scans, PDFs and their words."),
    "inspect": ("annotator.pages.commands:inspect", "Show what import would read from a file."),
    "collection": ("annotator.pages.commands:collection", "List and delete collections of pages."),
    "masks": ("annotator.segmentation.commands.masks:masks", "Import images with their masks."),
    "study": ("annotator.studies.commands:study", "Make, open and close studies; invite people."),
    "annotation": ("annotator.annotation.commands:annotation", "Follow annotation; export gold."),
    "train": ("annotator.runs.model_commands:train", "Train a segmentation or KIE model."),
    "model": ("annotator.runs.model_commands:model", "Register your own models."),
    "run": ("annotator.runs.commands:run", "Make or import explanations, and score them."),
    "score": ("annotator.segmentation.commands.score:score", "Score one map against a mask."),
    "rating": ("annotator.rating.commands:rating", "Follow or unblind a rating study."),
    "report": ("annotator.reports.commands:report", "Write a study's report."),
    "agreement": ("annotator.reports.agreement:agreement", "Compute agreement from your files."),
    "compare": ("annotator.reports.comparing:compare", "Compare methods in your table of ratings."),
    "organiser": ("annotator.team.commands:organiser", "Add organisers; reset a password."),
    "job": ("annotator.jobs.commands:job", "List, cancel, resume and dismiss long work."),
    "worker": ("annotator.jobs.commands:worker", "Take steps of background jobs."),
    "audit": ("annotator.maintenance.commands:audit", "Print the audit log."),
    "backup": ("annotator.maintenance.commands:backup", "Save the whole home as one file."),
    "restore": ("annotator.maintenance.commands:restore", "Fill an empty home from a backup."),
    "check": ("annotator.maintenance.commands:check", "Verify the database and the files."),
}


def _finish_erasures(home: Any) -> None:
    from annotator.jobs.foreground import finish_erasures

    finish_erasures(home)


@click.group(cls=Application, lazy=lambda: COMMANDS, context_settings={"max_content_width": 100})
@click.version_option(package_name="blindmark")
@home_option
@language_option(
    envvar="BLINDMARK_LANGUAGE",
    help="Of errors and reports. Default: BLINDMARK_LANGUAGE, or en.",
)
def main() -> None:
    """Annotate field spans, rate heatmaps blindly, and export agreement reports.

    Start with `blindmark demo`, or with `blindmark serve` for your own studies.
    """
    click.get_current_context().meta["before_session"] = _finish_erasures
    # torch's threads otherwise spin while they wait, and crawl as soon as the server takes a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # NumPy's and SciPy's do the same, between the many small products of a report.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    if Path("/sys/kernel/mm/transparent_hugepage").is_dir():
        # Half of a large page's sweep otherwise goes on faulting in fresh memory, 4 KB at a time.
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
