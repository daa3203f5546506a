"""Builds the demo's home."""

import shutil
from pathlib import Path

import click
from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.core.home import Home
from annotator.core.torch_support import has_torch
from annotator.demo.annotators import build_annotation_study
from annotator.demo.colour_counter import build_counter_run
from annotator.demo.names import VISITOR
from annotator.demo.raters import build_heatmap_study, build_rubric_study, build_sorter_study
from annotator.demo.task_studies import build_task_studies
from annotator.rating.unblinding import unblind
from annotator.runs.tables import Run
from annotator.studies.tables import Study
from annotator.team.operations import add_organiser


def build_demo(root: Path) -> None:
    """`root` appears only when it is complete, so an interrupted build starts afresh."""
    unfinished = root.with_name(f".{root.name}-unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with Home(unfinished) as home, home.session("demo") as session:
        owners: list[Organiser] = [add_organiser(session, VISITOR)]
        click.echo("Drawing Korean dispatch forms, for simulated annotators…")
        annotation = build_annotation_study(session, owners)
        session.commit()
        if has_torch():
            _build_with_models(home, session, annotation, owners)
        else:
            _build_without_models(home, session, owners)
        session.commit()
    unfinished.rename(root)


def _build_with_models(
    home: Home, session: Session, annotation: Study, owners: list[Organiser]
) -> None:
    from annotator.demo.layout_model import build_layout_run
    from annotator.demo.manuscripts import build_manuscript_run
    from annotator.demo.shortcut import build_shortcut_run

    click.echo("Drawing manuscripts, training a U-Net and explaining it…")
    maps = session.get_one(Run, build_manuscript_run(home))
    click.echo("Training a tiny layout model and explaining it…")
    fields = session.get_one(Run, build_layout_run(home, annotation.id))
    click.echo("Training a document sorter with a shortcut, and explaining it…")
    sorter = session.get_one(Run, build_shortcut_run(home))
    click.echo("Asking simulated raters…")
    # One study shows a whole report; the other shows what a blind one withholds.
    unblind(session, build_heatmap_study(session, maps, owners))
    build_rubric_study(session, fields, owners)
    build_task_studies(session, maps=maps, answers=fields, sorter=sorter, owners=owners)


def _build_without_models(home: Home, session: Session, owners: list[Organiser]) -> None:
    click.echo("PyTorch is not installed, so the U-Net and the layout model are left out.")
    click.echo("Explaining a linear classifier, and asking simulated raters…")
    maps = session.get_one(Run, build_counter_run(home))
    unblind(session, build_sorter_study(session, maps, owners))
    build_task_studies(session, maps=maps, answers=maps, sorter=maps, owners=owners)
