"""A report's plots as SVG and PDF, with the fonts embedded so that Hangul stays intact."""

import io
import logging
import math
import re
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from importlib.metadata import distribution
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure, SubFigure

from assessment.errors import AssessmentError
from assessment.language import gettext as _
from assessment.report.charts import SERIES, Bars, Dots, Lines, Panels, Plot
from assessment.report.model import Report, for_xml

_INK, _GREY = "#3730a3", "#595d6b"
# For print in grey.
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")
_PANELS_ACROSS = 3
# Matplotlib's settings are global, and the server has several threads.
_drawing = threading.Lock()


def write_svg(report: Report) -> bytes:
    return draw(report.plots, "svg", report.stamp)


def write_pdf(report: Report) -> bytes:
    return draw(report.plots, "pdf", report.stamp)


def draw(plots: Sequence[Plot], extension: str, stamp: Sequence[str]) -> bytes:
    """A PDF has a page for each plot; an SVG has them one below another."""
    if not plots:
        raise AssessmentError(_("This report has no plots yet."))
    pages = [plots] if extension == "svg" else [[plot] for plot in plots]
    return drawn([partial(_figure, page, stamp) for page in pages], extension)


def drawn(pages: Iterable[Callable[[], Figure]], extension: str) -> bytes:
    """Any figures, made under the report's settings, as a PDF or, if there is one, as an SVG."""
    out = io.BytesIO()
    with _drawing, rc_context(), warnings.catch_warnings():
        _configure()
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if extension == "svg":
            [page] = pages
            page().savefig(out, format="svg", metadata={"Date": None})
            return for_xml(out.getvalue().decode()).encode()
        with PdfPages(out, metadata={"CreationDate": None}) as document:
            for page in pages:
                document.savefig(page())
    return out.getvalue()


def _configure() -> None:
    rcParams["font.family"] = ["DejaVu Sans", _hangul_font()]
    rcParams["font.size"] = 8
    rcParams["pdf.fonttype"] = 42  # Journals refuse the default, Type 3.
    rcParams["svg.hashsalt"] = "blindmark"
    rcParams["hatch.linewidth"] = 0.4
    rcParams["text.parse_math"] = False  # A dollar sign in a name is only a dollar sign.


@cache
def _hangul_font() -> str:
    # Importing the package would change Matplotlib's settings for the whole process.
    font = distribution("koreanize-matplotlib").locate_file(
        "koreanize_matplotlib/fonts/NanumGothic.ttf"
    )
    font_manager.fontManager.addfont(str(font))
    # Embedding it in a PDF would otherwise warn of each editing table that is dropped.
    logging.getLogger("fontTools.subset").setLevel(logging.ERROR)
    return "NanumGothic"


def _figure(plots: Sequence[Plot], stamp: Sequence[str]) -> Figure:
    heights = [_height(plot) + _legend_height(plot) for plot in plots]
    header = "\n".join(_wrapped(text, 130) for text in stamp)
    figure = Figure((6.5, sum(heights) + 0.12 * len(header.splitlines())), layout="constrained")
    parts = figure.subfigures(len(plots), squeeze=False, height_ratios=heights)
    for part, plot in zip(parts[:, 0], plots, strict=True):
        part.suptitle(_wrapped(plot.title, 90), x=0.01, ha="left", fontsize=9)
        if isinstance(plot, Panels):
            _panels(part, plot)
            continue
        axes = part.subplots()
        if isinstance(plot, Lines):
            _lines(axes, plot)
            _legend(part, axes.lines, _keys(plot))
            continue
        _name_rows(axes, [label for label, _row in plot.rows])
        if isinstance(plot, Dots):
            _dots(axes, plot)
        else:
            _bars(axes, plot)
            _legend(part, axes.containers, _keys(plot))
    if header:
        figure.suptitle(header, x=0.01, ha="left", fontsize=6, color=_GREY)
    return figure


def _wrapped(text: str, width: int) -> str:
    is_wide = re.search("[가-힣]", text)
    return textwrap.fill(text, int(0.58 * width) if is_wide else width)


def _row_name(label: str) -> str:
    """Whole, since two names may differ only at their ends."""
    return _wrapped(label, 40)


def _row_height(labels: Iterable[str], least: float) -> float:
    return max([least, *(0.14 * len(_row_name(label).splitlines()) + 0.06 for label in labels)])


def _height(plot: Plot) -> float:
    if isinstance(plot, Lines):
        return 2.8
    if not isinstance(plot, Panels):
        return 0.9 + len(plot.rows) * _row_height((label for label, _row in plot.rows), 0.26)
    lines, groups = math.ceil(len(plot.rows) / _PANELS_ACROSS), _groups(plot)
    return 0.5 + lines * (0.6 + len(groups) * _row_height(groups, 0.11 * (len(plot.series) + 1)))


def _keys(plot: Plot) -> Sequence[str]:
    """What its legend names."""
    if isinstance(plot, Panels):
        return plot.series
    if isinstance(plot, Lines):
        return [label for label, _values in plot.rows]
    return plot.labels if isinstance(plot, Bars) else []


def _legend_columns(names: Sequence[str]) -> int:
    lines = [line for name in names for line in _row_name(name).splitlines()]
    widest = max((len(line) + len(re.findall("[가-힣]", line)) for line in lines), default=0)
    # A line holds about 96 letters, and a swatch with its margins takes 8.
    return max(1, 96 // (widest + 8))


def _legend_height(plot: Plot) -> float:
    names = _keys(plot)
    return math.ceil(len(names) / _legend_columns(names)) * _row_height(names, 0)


def _legend(
    part: SubFigure,
    handles: Sequence[Any],
    names: Sequence[str],
    title: str | None = None,
) -> None:
    """Below the plot, where names of any length leave it its width."""
    part.legend(
        handles,
        list(map(_row_name, names)),
        title=title,
        loc="outside lower center",
        ncols=_legend_columns(names),
        frameon=False,
    )


def _groups(plot: Panels) -> list[str]:
    return list(dict.fromkeys(label for rows in plot.rows.values() for label, _figures in rows))


def _name_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), list(map(_row_name, labels)))
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)


def _panels(part: SubFigure, plot: Panels) -> None:
    across, groups = min(len(plot.rows), _PANELS_ACROSS), _groups(plot)
    grid = part.subplots(math.ceil(len(plot.rows) / across), across, sharey=True, squeeze=False)
    thickness, ticks, legend = 1 / (len(plot.series) + 1), plot.dots.ticks, {}
    for axes in grid.flat[len(plot.rows) :]:
        axes.set_visible(False)
    for axes, (title, rows) in zip(grid.flat, plot.rows.items(), strict=False):
        _name_rows(axes, groups)
        for label, figures in rows:
            for number, figure in enumerate(figures):
                if figure.value is None:
                    continue
                place = groups.index(label) - 0.5 + (number + 1) * thickness
                fill, hatch = SERIES[number % len(SERIES)], _HATCHES[number % len(_HATCHES)]
                # Without an edge colour, a PDF strokes the hatch's lines in a transparent one.
                legend[number] = axes.barh(
                    place, figure.value, thickness, color=fill, hatch=hatch, edgecolor="black", lw=0
                )
                if figure.interval:
                    axes.plot(figure.interval, [place, place], color="black", linewidth=0.7)
        axes.set(title=textwrap.fill(title, 90 // across), xlim=(ticks[0], ticks[-1]))
        axes.set_axisbelow(True)
        axes.grid(axis="x", color="#e0e1e7", linewidth=0.5)
    shown = sorted(legend)
    _legend(part, [legend[n] for n in shown], [plot.series[n] for n in shown], plot.axis)


def _dots(axes: Axes, plot: Dots) -> None:
    ticks = plot.ticks
    for row, (_label, figure) in enumerate(plot.rows):
        if figure.interval:
            axes.plot(figure.interval, [row, row], color=_INK, clip_on=False)
        if figure.value is not None:
            axes.plot(figure.value, row, "o", color=_INK, markersize=4, clip_on=False)
        text = f"{figure.value_text} {figure.interval_text}  {figure.n_text}"
        place = axes.get_yaxis_transform()
        axes.text(1.03, row, text, transform=place, va="center", fontsize=6.5, color=_GREY)
    if plot.line is not None:
        axes.axvline(plot.line, color=_GREY, linestyle="--", linewidth=0.8)
    axes.set_xticks(ticks, list(map(plot.tick_text, ticks)))
    axes.set_xlim(ticks[0], ticks[-1])
    axes.set_xlabel(plot.axis)
    axes.grid(axis="x", color="#e0e1e7", linewidth=0.5)


def _lines(axes: Axes, plot: Lines) -> None:
    for (_label, values), (colour, dashes) in zip(plot.rows, plot.strokes, strict=True):
        places = np.linspace(0, 100, len(values))
        axes.plot(places, values, color=colour, linestyle=(0, dashes), clip_on=False)
    axes.set(xlim=(0, 100), ylim=(0, 1), xlabel=plot.across, ylabel=plot.up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e0e1e7", linewidth=0.5)


def _bars(axes: Axes, plot: Bars) -> None:
    counts = np.array([row for _label, row in plot.rows])
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    lefts = shares.cumsum(axis=1) - shares
    for column, (fill, ink) in enumerate(plot.colours):
        bars = axes.barh(range(len(counts)), shares[:, column], left=lefts[:, column], color=fill)
        texts = [
            str(n) if s >= 6 else ""
            for n, s in zip(counts[:, column], shares[:, column], strict=True)
        ]
        axes.bar_label(bars, texts, label_type="center", color=ink, fontsize=7)
    axes.set_xlim(0, 100)
    axes.set_xlabel(_("Percentage of judgments"))
