"""`blindmark run picture`."""

from pathlib import Path

import click
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import replacing
from annotator.core.printing import language_option
from annotator.core.terminal import pass_session
from annotator.pages.tables import Page
from annotator.runs.commands import run_argument
from annotator.runs.operations import find_run
from annotator.runs.reports import log_export
from annotator.runs.tables import RunPage
from annotator.segmentation.operations import choose


@click.command()
@run_argument
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--page", "page_name", help="Default: the first.")
@click.option("--class", "--field", "target", help="Default: the first in the foreground.")
@click.option("--method", help="For a KIE run. Default: the first.")
@click.option("--view", default="blended", help="Or signed, positive, negative or restricted.")
@click.option("--palette", default="blue_red", help="Or red_yellow_green.")
@language_option
@pass_session
def picture(
    session: Session,
    reference: str,
    file: Path,
    page_name: str | None,
    target: str | None,
    method: str | None,
    view: str,
    palette: str,
) -> None:
    """Save a page's grid of methods and layers, or a field's evidence, as PDF or SVG.

    \b
    blindmark run picture maps grid.pdf --page folio-1 --class text
    blindmark run picture fields total.svg --field total --method occlusion
    """
    from annotator.kie.evidence import evidence_of
    from annotator.kie.figure import evidence_figure
    from annotator.kie.stored import FieldsSummary
    from annotator.segmentation.figure import grid_figure
    from annotator.segmentation.results import maps_of
    from annotator.segmentation.stored import settings_of

    if (extension := file.suffix.lower()[1:]) not in ("pdf", "svg"):
        raise UserError(f"{file}: the name must end in .pdf or .svg.")
    run = find_run(session, reference)
    finished = select(Page.name, Page.id).join(RunPage).where(RunPage.run_id == run.id)
    if not (pages := dict(session.execute(finished.order_by(Page.id)).all())):
        raise UserError(f"{run.name} has not finished a page yet.")
    page_id = pages[choose(page_name or next(iter(pages)), list(pages))]
    if run.kind == "kie":
        run_page = session.get_one(RunPage, (run.id, page_id))
        field = target and choose(target, list(run_page.summary.read(FieldsSummary).fields))
        method = method and choose(method, evidence_of(session, run_page, field, None).methods)
        content = evidence_figure(session, evidence_of(session, run_page, field, method), extension)
    else:
        maps = maps_of(session, run, page_id, target and choose(target, settings_of(run).names))
        content = grid_figure(session, maps, view=view, palette=palette, extension=extension)
    log_export(session, run)
    session.commit()
    with replacing(file) as output:
        output.write(content)
    click.echo(f"Wrote {file}", err=True)
