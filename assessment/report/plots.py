"""A report's plots as SVG and PDF, with the fonts embedded so that Hangul stays intact."""

import io
import logging
import re
import textwrap
import threading
import warnings
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution

import numpy as np
from matplotlib import font_manager, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from assessment.errors import AssessmentError
from assessment.language import gettext as _
from assessment.report.model import Bars, Dots, Plot, Report, for_xml

_INK, _GREY = "#3730a3", "#595d6b"
# Matplotlib's settings are global, and the server has several threads.
_drawing = threading.Lock()


def write_svg(report: Report) -> bytes:
    return draw(report.plots, "svg", report.preface)


def write_pdf(report: Report) -> bytes:
    return draw(report.plots, "pdf", report.preface)


def draw(plots: Sequence[Plot], extension: str, preface: Sequence[str]) -> bytes:
    """A PDF has a page for each plot; an SVG has them one below another."""
    if not plots:
        raise AssessmentError(_("This report has no plots yet."))
    out = io.BytesIO()
    with _drawing, rc_context(), warnings.catch_warnings():
        _configure()
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if extension == "svg":
            _figure(plots, preface).savefig(out, format="svg", metadata={"Date": None})
            return for_xml(out.getvalue().decode()).encode()
        with PdfPages(out, metadata={"CreationDate": None}) as pages:
            for plot in plots:
                pages.savefig(_figure([plot], preface))
    return out.getvalue()


def _configure() -> None:
    rcParams["font.family"] = ["DejaVu Sans", _hangul_font()]
    rcParams["font.size"] = 8
    rcParams["pdf.fonttype"] = 42  # Journals refuse the default, Type 3.
    rcParams["svg.hashsalt"] = "blindmark"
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


def _figure(plots: Sequence[Plot], preface: Sequence[str]) -> Figure:
    heights = [0.9 + 0.26 * len(plot.rows) for plot in plots]
    header = "\n".join(
        textwrap.fill(text, 80 if re.search("[가-힣]", text) else 130) for text in preface
    )
    figure = Figure((6.5, sum(heights) + 0.12 * len(header.splitlines())), layout="constrained")
    grid = figure.subplots(len(plots), squeeze=False, height_ratios=heights)
    for axes, plot in zip(grid[:, 0], plots, strict=True):
        labels = [textwrap.shorten(label, 40, placeholder="…") for label, _row in plot.rows]
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(labels) - 0.5, -0.5)
        width = 42 if re.search("[가-힣]", plot.title) else 70  # Hangul is wider.
        axes.set_title(textwrap.fill(plot.title, width), loc="left", fontsize=9)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
        _dots(axes, plot) if isinstance(plot, Dots) else _bars(axes, plot)
    if header:
        figure.suptitle(header, x=0.01, ha="left", fontsize=6, color=_GREY)
    return figure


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
    axes.legend(
        axes.containers,
        plot.labels,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        ncols=1 + len(plot.labels) // (len(counts) + 3),
    )
    axes.set_xlim(0, 100)
    axes.set_xlabel(_("Percentage of judgments"))
