"""A page with one field's prediction and evidence, as a figure for a manuscript."""

import textwrap
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from PIL import Image
from sqlalchemy.orm import Session

from annotator.core.home import home_of
from annotator.formats.images import read_image
from annotator.formats.words import Word
from annotator.kie.evidence import Evidence, evidence_of
from annotator.kie.stored import FieldsSummary
from annotator.kie.titles import title
from annotator.runs.kinds import PictureChoice
from annotator.runs.operations import choose
from annotator.runs.tables import RunPage
from assessment.language import gettext as _
from assessment.report.model import Number
from assessment.report.plots import drawn

# The colours of the run's page.
_EVIDENCE, _PREDICTED, _GOLD = "#f59e0b", "#1d4ed8", "#047857"
_INCHES, _PIXELS = 6.5, 2000
_RANKED = 5


def evidence_figure(session: Session, page: RunPage, chosen: PictureChoice) -> bytes:
    """The scan is an image, and the marks on it are shapes that can be edited."""
    field = chosen.target and choose(chosen.target, list(page.summary.read(FieldsSummary).fields))
    shown = evidence_of(session, page, field, None)
    if chosen.method:
        shown = evidence_of(session, page, field, choose(chosen.method, shown.methods))
    image = read_image(home_of(session).files.path(shown.page.image)).convert("RGB")
    image.thumbnail((_PIXELS, _PIXELS))
    return drawn([partial(_figure, shown, image)], chosen.extension)


def _figure(shown: Evidence, image: Image.Image) -> Figure:
    width, height = shown.page.width, shown.page.height
    scale = _INCHES / max(width, height)
    figure = Figure((max(width * scale, 4.5), height * scale + 1.1), layout="constrained")
    axes = figure.subplots()
    axes.imshow(np.asarray(image), extent=(0, width, height, 0), interpolation="none")
    axes.set(xticks=[], yticks=[], xlim=(0, width), ylim=(height, 0))
    axes.set_title(_heading(shown), fontsize=9)
    axes.set_xlabel(_scores(shown), fontsize=7)
    legend: list[Artist] = []
    for rank, mark in enumerate(shown.marks, 1):
        axes.add_patch(_box(mark.word)).set(facecolor=_EVIDENCE, alpha=0.65 * mark.strength)
        if rank <= _RANKED:
            left, top, _right, _bottom = mark.word.box
            axes.text(left, top, str(rank), fontsize=6, color="#7d4e00", va="bottom")
    if shown.marks:
        legend.append(Patch(facecolor=_EVIDENCE, alpha=0.65, label=_("Evidence, with its rank")))
    for word in shown.fields[shown.field].span:
        axes.add_patch(_box(shown.words[word])).set(fill=False, edgecolor=_PREDICTED)
    legend.append(Patch(fill=False, edgecolor=_PREDICTED, label=_("Prediction")))
    for word in shown.gold:
        left, _top, right, bottom = shown.words[word].box
        axes.plot([left, right], [bottom + height / 200] * 2, color=_GOLD, linestyle="--")
    if shown.gold:
        legend.append(Line2D([], [], color=_GOLD, linestyle="--", label=_("Gold")))
    figure.legend(handles=legend, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _box(word: Word) -> Rectangle:
    left, top, right, bottom = word.box
    return Rectangle((left, top), right - left, bottom - top)


def _heading(shown: Evidence) -> str:
    value = shown.fields[shown.field].value or _("No span")
    method = title(shown.explanation.method) if shown.explanation else ""
    about = " · ".join(filter(None, [shown.page.name, shown.field, method]))
    return f"{textwrap.fill(about, 60)}\n{value if len(value) <= 36 else value[:35] + '…'}"


def _scores(shown: Evidence) -> str:
    scores = shown.explanation.scores if shown.explanation else {}
    listed = " · ".join(
        f"{title(metric)}\xa0{Number.of(value, decimals=2)}"
        for metric, value in scores.items()
        if value is not None
    )
    return listed and textwrap.fill(f"{_('For the gold span:')} {listed}", 75)
