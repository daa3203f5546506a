"""The words for what an annotation study counts: pages, or else whole documents."""

from dataclasses import replace

from assessment.language import gettext as _
from assessment.records import AnnotationStudy
from assessment.report import counts
from assessment.report.charts import Dots
from assessment.report.model import Block, Cell, Grid
from assessment.statistics.figures import DOCUMENTS, PAGES, Figure


def counted(study: AnnotationStudy, count: int) -> str:
    return counts.documents(count) if study.of_documents else counts.pages(count)


def heading(study: AnnotationStudy) -> str:
    return _("Document") if study.of_documents else _("Page")


def in_documents(block: Block) -> Block:
    """The statistics call every item a page."""
    if isinstance(block, Dots):
        return replace(block, rows=[(name, _figure(figure)) for name, figure in block.rows])
    if isinstance(block, Grid):
        return replace(block, rows=[list(map(_cell, row)) for row in block.rows])
    return block


def _cell(cell: Cell) -> Cell:
    return _figure(cell) if isinstance(cell, Figure) else cell


def _figure(figure: Figure) -> Figure:
    return replace(figure, unit=DOCUMENTS) if figure.unit == PAGES else figure
