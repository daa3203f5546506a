"""What a page shows of a report, and what its download buttons ask for."""

from collections.abc import Mapping
from typing import NamedTuple

from markupsafe import Markup
from werkzeug.exceptions import NotFound

from assessment.report.formats import FORMATS, formats_of
from assessment.report.html import fragment
from assessment.report.model import Report


class ExportChoice(NamedTuple):
    """A whole report, or one of its tables or plots."""

    extension: str
    only: tuple[str, ...]

    @classmethod
    def of(cls, fields: Mapping[str, str]) -> "ExportChoice":
        """From `format=FORMAT` or `part=FORMAT:KEY`."""
        extension, _colon, key = (fields.get("part") or fields["format"]).partition(":")
        if extension not in FORMATS:
            raise NotFound
        return cls(extension, (key,) if key else ())

    def name(self, title: str) -> str:
        return f"{' '.join([title, *self.only])}.{self.extension}"


class ShownReport(NamedTuple):
    body: Markup
    is_empty: bool
    formats: list[str]

    @classmethod
    def of(cls, report: Report, form: str = "download") -> "ShownReport":
        """`form` is the id of the form that the download buttons submit."""
        return cls(fragment(report, form), not report.sections, formats_of(report))
