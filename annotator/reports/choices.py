"""What a download button asks for: a whole report, or one of its tables or plots."""

from collections.abc import Mapping
from typing import NamedTuple

from werkzeug.exceptions import NotFound

from assessment.report.formats import FORMATS


class ExportChoice(NamedTuple):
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
