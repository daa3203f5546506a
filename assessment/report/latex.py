"""A report as a LaTeX document that compiles as it is, and whose tables can be lifted out."""

from assessment.figures import Figure
from assessment.language import gettext as _
from assessment.report.latex_characters import declarations, escape, escape_cell
from assessment.report.model import Cell, Grid, Report, Section

# A table longer than a page is split into several floats.
_ROWS = 18


def write_latex(report: Report) -> bytes:
    body = [rf"\section*{{{escape(report.title)}}}"]
    body += map(escape, [*report.preface, *report.findings])
    body += [rf"\subsection*{{{escape(_('Methods'))}}}", escape(report.methods)]
    for section in report.sections:
        for grid in section.grids:
            body += [_table(section, grid, start) for start in range(0, len(grid.rows), _ROWS)]
        body.append(r"\clearpage")
    text = "\n\n".join(body)
    lines = ["% !TeX program = pdflatex", r"\documentclass{article}"]
    lines += [r"\usepackage[margin=2cm]{geometry}", r"\usepackage{adjustbox,amssymb,booktabs}"]
    lines += [*declarations(text), r"\begin{document}", text, r"\end{document}", ""]
    return "\n".join(lines).encode(errors="replace")


def _table(section: Section, grid: Grid, start: int) -> str:
    reasons = grid.reasons
    columns = "".join("l" if is_text else "r" for is_text in grid.text_columns)
    rows = [
        " & ".join(_cell(cell, reasons) for cell in row) + r" \\"
        for row in grid.rows[start : start + _ROWS]
    ]
    notes = [escape(section.caution), escape(grid.note)]
    if any(grid.holds(i, Figure) for i in range(len(grid.columns))):
        notes.append(escape(_("Brackets hold %(level)s intervals.", level="95%")))
    notes += [f"$^{letter}$~{escape(reason)}." for reason, letter in reasons.items()]
    return "\n".join(
        [
            r"\begin{table}[!htbp]\centering",
            rf"\caption{{{escape(section.title)}. {escape(grid.title)}.}}",
            rf"\begin{{adjustbox}}{{max width=\linewidth}}\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(escape_cell, grid.columns)) + r" \\",
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}\end{adjustbox}",
            rf"\par\smallskip{{\footnotesize {' '.join(filter(None, notes))}\par}}",
            r"\end{table}",
        ]
    )


def _cell(cell: Cell, reasons: dict[str, str]) -> str:
    if not isinstance(cell, Figure):
        return "--" if cell is None else escape_cell(str(cell))
    mark = f"$^{reasons[cell.reason]}$" if cell.reason else ""
    details = (
        rf"{{\scriptsize {escape(text)}}}" for text in (cell.interval_text, cell.n_text) if text
    )
    lines = r"\\[-3pt]".join([escape(cell.value_text) + mark, *details])
    return r"\begin{tabular}[t]{@{}r@{}}" + lines + r"\end{tabular}"
