"""A page's grid of methods and layers, as a figure for a manuscript."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from PIL import Image
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.pages.tables import Page
from annotator.runs.kinds import PictureChoice
from annotator.runs.operations import choose
from annotator.runs.tables import Explanation, Run, RunPage
from annotator.segmentation import pictures
from annotator.segmentation.map_grid import MapGrid, maps_of
from annotator.segmentation.settings import settings_of
from annotator.segmentation.stored import MapsSummary
from assessment.language import gettext as _
from assessment.report.plots import drawn
from assessment.report.terms import titled
from xai_core.maps.render import palette_colors

# In inches, the width of a journal's page; and in pixels, over 300 to the inch at that width.
_WIDTH, _SIDE = 6.5, 640


def grid_figure(session: Session, run_page: RunPage, chosen: PictureChoice) -> bytes:
    """A row for each method and a column for each layer, below the class's regions."""
    run, view, palette = session.get_one(Run, run_page.run_id), chosen.view, chosen.palette
    target = chosen.target and choose(chosen.target, settings_of(run).names)
    shown = maps_of(session, run, run_page.page_id, target)
    if not shown.maps:
        raise UserError(_("The run has no maps of this class on this page."))
    first = next(iter(shown.maps.values()))
    regions = {
        _("In the mask"): pictures.load_region(session, first),
        _("Predicted"): pictures.load_prediction(session, first),
    }
    references = {
        title: _reduced(pictures.draw_region(session, first, region))
        for title, region in regions.items()
        if region is not None
    }
    images = {
        key: _reduced(pictures.draw_map(session, explanation, view=view, palette=palette))
        for key, explanation in shown.maps.items()
    }
    page = session.get_one(Page, first.page_id)
    title = f"{page.name} · {shown.target}"
    if shown.target in run_page.summary.read(MapsSummary).flagged:
        title += "\n" + _("This class's maps may be inverted on this page.")
    return drawn([partial(_figure, title, shown, references, images, palette)], chosen.extension)


def _reduced(image: Image.Image) -> Image.Image:
    image.thumbnail((_SIDE, _SIDE))
    return image


def _figure(
    title: str,
    shown: MapGrid,
    references: dict[str, Image.Image],
    images: dict[tuple[str, str], Image.Image],
    palette: str,
) -> Figure:
    methods, layers = shown.methods, shown.layers
    across, down = max(len(layers), len(references)), len(methods) + bool(references)
    width, height = next(iter(images.values())).size
    cell = min((_WIDTH - 0.4) / across, 2.0)
    size = 0.4 + cell * across, 0.8 + down * (cell * height / width + 0.2)
    figure = Figure(size, layout="constrained")
    figure.suptitle(title, fontsize=9)
    grid = figure.subplots(down, across, squeeze=False)
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[], frame_on=False)
    for axes, (heading, image) in zip(grid[0], references.items(), strict=False):
        _show(axes, image)
        axes.set_title(heading, fontsize=8)
    rows = grid[-len(methods) :]
    for axes, layer in zip(rows[0], layers, strict=False):
        axes.set_title(layer, fontsize=8)
    for row, method, name in zip(rows, methods, titled(methods), strict=True):
        row[0].set_ylabel(name)
        for axes, layer in zip(row, layers, strict=False):
            if (method, layer) in images:
                _show(axes, images[method, layer])
                axes.set_xlabel(_scores(shown.maps[method, layer]), fontsize=5.5, labelpad=2)
    colours = ScalarMappable(Normalize(-1, 1), ListedColormap(palette_colors(palette) / 255))
    bar = figure.colorbar(colours, ax=grid, location="bottom", shrink=0.4, aspect=30, pad=0.01)
    bar.set_ticks([-1, 0, 1], labels=[_("− against"), "0", _("for +")])
    return figure


def _show(axes: Axes, image: Image.Image) -> None:
    axes.imshow(np.asarray(image), interpolation="none")


def _scores(explanation: Explanation) -> str:
    pg, ch, acs = map(explanation.scores.get, ("pg", "ch", "acs"))
    return "" if pg is None else f"PG {pg:.0f} · CH {ch:.2f} · ACS {acs:.2f}"
