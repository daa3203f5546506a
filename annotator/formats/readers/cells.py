"""Rows of formats that quote nothing, which a spreadsheet or pandas may since have saved."""

import csv
import io

from annotator.formats.readers.file_page import check_length


def split_cells(line: str, separator: str) -> list[str]:
    """Quotes are text, unless they stand exactly where a CSV writer would have put them."""
    check_length(line)
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator))
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            written = io.StringIO()
            csv.writer(written, delimiter=separator, quoting=quoting).writerow(cells)
            if written.getvalue() == f"{line}\r\n":
                return cells
    return line.split(separator)
