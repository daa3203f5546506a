"""`blindmark report`."""

from collections.abc import Sequence
from pathlib import Path

import click
from sqlalchemy.orm import Session

from annotator.core.printing import print_report, report_options
from annotator.core.terminal import pass_session
from annotator.reports.operations import current_report, export_report
from annotator.studies.commands import study_argument
from annotator.studies.operations import find_study
from assessment.report.formats import format_of


@click.command()
@study_argument
@report_options
@pass_session
def report(
    session: Session, reference: str, paths: Sequence[Path], only: Sequence[str], as_json: bool
) -> None:
    """Print a study's report, or save it.

    \b
    blindmark report "Heatmaps" -o report.html -o tables.tex -o raw.csv -o analysis.R
    blindmark report "Heatmaps" --only primary -o table.tex -o plot.pdf
    """
    study = find_study(session, reference)
    extensions = [*map(format_of, paths), *["json"] * as_json]
    if not extensions:
        print_report(current_report(session, study), only)
        return
    contents = export_report(session, study, extensions, only)
    # An export is logged before any of it is handed over.
    session.commit()
    for path, content in zip(paths, contents, strict=False):
        path.write_bytes(content)
        click.echo(f"Wrote {path}", err=True)
    if as_json:
        click.echo(contents[-1])
