"""A report's opening, held to two printed pages however large the study is."""

from collections.abc import Sequence
from dataclasses import replace

from assessment.language import gettext as _
from assessment.report.charts import Panels
from assessment.report.model import Block, Grid, Opening, Section

MAX_ROWS = 10
#: What the key of a shortened copy starts with.
EXCERPT = "first-"
# A plot in panels takes a row for each of its bars.
_MAX_BARS = 20
_MAX_SENTENCES = 4


def opening_of(
    answer: str, section: Section | None, *, agreement: Sequence[str] = (), people: str = ""
) -> Opening:
    """With the section's first plot and first table."""
    section = section or Section("")
    plots = [block for block in section.blocks if not isinstance(block, Grid)]
    plots = [p for p in plots if not isinstance(p, Panels) or len(p.dots.rows) <= _MAX_BARS]
    blocks = [_shortened(block) for block in (*plots[:1], *section.grids[:1])]
    return Opening(
        answer=answer,
        evidence=replace(section, blocks=blocks, findings=[], omissions=[]),
        agreement=at_most(agreement),
        people=people,
    )


def at_most(sentences: Sequence[str]) -> list[str]:
    """The first few, of a list that grows with the study."""
    if (more := len(sentences) - _MAX_SENTENCES) <= 0:
        return list(sentences)
    return [*sentences[:_MAX_SENTENCES], _("The appendix has %(more)d more.", more=more)]


def _shortened(block: Block) -> Block:
    """Under a key of its own, so that the appendix keeps the whole."""
    if isinstance(block, Panels) or len(block.rows) <= MAX_ROWS:
        return block
    title = _(
        "%(title)s (the first %(n)d of %(all)d)", title=block.title, n=MAX_ROWS, all=len(block.rows)
    )
    key = block.key if block.key == "primary" else EXCERPT + block.key
    return replace(block, key=key, title=title, rows=block.rows[:MAX_ROWS])  # type: ignore[arg-type]
