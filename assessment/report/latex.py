"""A report as a LaTeX document that compiles as it is, and whose tables can be lifted out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from assessment.language import gettext as _
from assessment.report.latex_characters import declarations, escape, escape_cell
from assessment.report.model import Cell, Grid, Number, Report, Section
from assessment.statistics.figures import Figure

# A table longer than a page is split into several floats.
_ROWS = 36
_AT_MOST_A_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def write_latex(report: Report) -> bytes:
    labels: set[str] = set()

    def tables(section: Section) -> Iterator[str]:
        for grid in map(Grid.for_reading, section.grids):
            if grid.is_prose:
                yield from _prose(section, grid)
                continue
            for start in range(0, len(grid.rows), _ROWS):
                yield _table(section, grid, start, _label(grid.key, labels), report.notices)

    body = [rf"\section*{{{escape(report.title)}}}", *map(escape, report.preface)]
    if opening := report.opening:
        body += [escape(opening.answer), *tables(opening.evidence)]
        body += _paragraph(_("Agreement"), " ".join(opening.agreement))
        body += _paragraph(_("People and exclusions"), opening.people)
    body += _paragraph(_("Methods"), report.other_methods)
    if opening and report.appendix:
        body.append(rf"\clearpage\section*{{{escape(_('Appendix'))}}}")
    for section in report.appendix:
        if opening:
            body.append(rf"\subsection*{{{escape(section.title)}}}")
        body += map(escape, [*section.findings, *section.omissions])
        body += [*tables(section), r"\clearpage"]
    text = "\n\n".join(body)
    lines = ["% !TeX program = pdflatex", r"\documentclass{article}"]
    lines += [r"\usepackage[margin=2cm]{geometry}", r"\usepackage{amssymb,booktabs,graphicx}"]
    lines += [*declarations(text), r"\begin{document}", text, r"\end{document}", ""]
    return "\n".join(lines).encode(errors="replace")


def _paragraph(title: str, text: str) -> list[str]:
    return [rf"\paragraph{{{escape(title)}}} {escape(text)}"] if text else []


def _prose(section: Section, grid: Grid) -> Iterator[str]:
    """As paragraphs, which break across lines and pages as no table does."""
    yield from _paragraph(section.caption(grid), grid.note)
    for *about, text in grid.rows:
        named = ", ".join(str(cell) for cell in about if cell is not None)
        # A long address, or text in a script without spaces, would run off the page.
        pieces = re.split(r"(\S{30})(?=\S)", str(text))
        breakable = r"\hfil\allowbreak\hfilneg{}".join(map(escape, filter(None, pieces)))
        yield rf"\noindent\textbf{{{escape(named)}:}} {breakable}"


def _label(key: str, taken: set[str]) -> str:
    """In ASCII, with other letters as their code points, and numbered if it is taken."""
    spelled = re.sub(r"[^\x00-\x7f]", lambda found: f"u{ord(found[0]):x}", key)
    first = label = "tab:" + re.sub("[^A-Za-z0-9]+", "-", spelled).strip("-")
    number = 1
    while label in taken:
        number += 1
        label = f"{first}-{number}"
    taken.add(label)
    return label


def _table(section: Section, grid: Grid, start: int, label: str, notices: Sequence[str]) -> str:
    grid, n_in_cells = _with_sizes(grid)
    reasons = grid.reasons
    columns = "".join("l" if is_text else "r" for is_text in grid.text_columns)
    rows = [
        " & ".join(_cell(cell, reasons, n_in_cells) for cell in row) + r" \\"
        for row in grid.rows[start : start + _ROWS]
    ]
    notes = [escape(section.caution), escape(grid.note)]
    if any(figure.interval for row in grid.rows for figure in _figures(row)):
        notes.append(escape(_("Brackets hold %(level)s intervals.", level="95%")))
    notes += [f"$^{letter}$~{escape(reason)}." for reason, letter in reasons.items()]
    # A table that is lifted out must still say that its raters were simulated.
    notes += map(escape, notices)
    caption = section.caption(grid)
    caption = _("%(caption)s (continued)", caption=caption) if start else caption
    return "\n".join(
        [
            r"\begin{table}[!htbp]\centering",
            rf"\caption{{{escape(caption)}}}\label{{{label}}}\smallskip",
            rf"{_AT_MOST_A_LINE}{{\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(escape_cell, grid.columns)) + r" \\",
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip{{\footnotesize {' '.join(filter(None, notes))}\par}}",
            r"\end{table}",
        ]
    )


def _figures(row: Sequence[Cell]) -> list[Figure]:
    return [cell for cell in row if isinstance(cell, Figure) and cell.value is not None]


def _with_sizes(grid: Grid) -> tuple[Grid, bool]:
    """Gives n once: in the note, or in a column. Also says whether it must stay in the cells."""
    sizes = [{figure.n_text for figure in _figures(row)} for row in grid.rows]
    if len(every := set[str]().union(*sizes)) <= 1:
        return replace(grid, note=" ".join([grid.note, *(f"{n}." for n in every)]).strip()), False
    if max(map(len, sizes)) > 1:
        return grid, True
    column = [size.pop().removeprefix("n = ") if size else None for size in sizes]
    rows = [[*row, n] for row, n in zip(grid.rows, column, strict=True)]
    return replace(grid, columns=[*grid.columns, "n"], rows=rows), False


def _cell(cell: Cell, reasons: dict[str, str], has_n: bool) -> str:
    if isinstance(cell, Number) and cell.is_best:
        return rf"\textbf{{{escape(cell.text)}}}"
    if not isinstance(cell, Figure):
        return "--" if cell is None else escape_cell(str(cell))
    mark = f"$^{reasons[cell.reason]}$" if cell.reason else ""
    if cell.value is None:
        return f"--{mark}"
    size = rf"{{\scriptsize({escape(cell.n_text)})}}" if has_n else ""
    return " ".join(
        filter(None, [escape(cell.value_text) + mark, escape(cell.interval_text), size])
    )
