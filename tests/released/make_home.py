"""Saves a small home as this release stores it: `python -m tests.released.make_home`."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from annotator.accounts.operations import set_password
from annotator.annotation.adjudication import adjudicate, disputes, find_item
from annotator.annotation.answers import PageSubmission
from annotator.cli import main
from annotator.core.home import Home
from annotator.demo.raters import build_heatmap_study, build_rubric_study
from annotator.rating.unblinding import unblind
from annotator.runs.operations import find_run
from annotator.studies.participants import invite
from annotator.team.operations import add_organiser
from tests.conftest import PASSWORD
from tests.factories import annotation, kie, runs


def blindmark(home, *arguments):
    main(["--home", str(home.root), *map(str, arguments)], standalone_mode=False)


def annotate(session, owner):
    study = annotation.annotation_study(
        session, owner, collection="forms", fields=annotation.RULED_FIELDS
    )
    first, second = (person for person, _ in annotation.annotators(session, study, simulated=True))
    for other in (annotation.RIGHT, annotation.RIGHT | {"total": annotation.ABSENT}):
        annotation.answer_next(session, first)
        annotation.answer_next(session, second, other)
    item = find_item(session, study, disputes(session, study).current)
    ruling = PageSubmission(**annotation.submission(revision=item.revision))
    adjudicate(session, study, item.token, ruling, by=owner)
    session.commit()


def fill(home, session, scratch):
    owner = add_organiser(session, "organiser")
    set_password(session, owner, PASSWORD)
    annotate(session, owner)
    fields = kie.imported_run(session, kie.small_study(session, owners=[owner]))
    runs.masked_collection(session, scratch / "blocks", pages=4)
    blindmark(home, "train", "segmentation", "blocks", "--name", "light", "--steps", 30)
    blindmark(home, "run", "segmentation", "light", "blocks", "--name", "maps", "--layers", "FL")
    heatmaps = build_heatmap_study(session, find_run(session, "maps"), [owner])
    unblind(session, heatmaps)
    unblind(session, build_rubric_study(session, fields, [owner]))
    [(_person, token)] = invite(session, heatmaps, ["late"], simulated=True)
    session.commit()
    expected = home.root / "expected"
    expected.mkdir()
    (expected / "link").write_text(token)
    for study in (1, 3, 4):
        blindmark(home, "report", study, "-o", expected / f"{study}.raw.csv")
    blindmark(home, "annotation", "export", 1, expected / "gold.jsonl")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with Home(Path(folder, "home")) as made, made.session() as opened:
            fill(made, opened, Path(folder))
        shutil.make_archive(Path(__file__).with_name(version("blindmark")), "zip", made.root)
