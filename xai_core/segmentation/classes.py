"""The classes of a data set, and the mask values that stand for each."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from PIL import ImageColor

from xai_core.errors import XaiError
from xai_core.language import gettext as _

IGNORE = 255
"""The label of a pixel that belongs to no class and counts in no figure."""

Color = tuple[int, int, int]
Code = int | Color
"""What a mask holds for a class: a grey value or palette index, or a colour."""

BACKGROUND_NAMES = {"background", "bg", "배경"}


def parse_color(text: str) -> Color:
    """Read `#ff0000`, `ff0000`, `255, 0, 0`, `rgb(255 0 0)` or `red`."""
    text = text.strip()
    parts = re.fullmatch(r"(?:rgb)?[(\[]?\s*(\d+)[,; ]+(\d+)[,; ]+(\d+)\s*[)\]]?", text.lower())
    try:
        if parts:
            red, green, blue = bytes(int(part) for part in parts.groups())
        else:
            bare = re.fullmatch(r"(?:0x)?([0-9a-f]{6})", text.lower())
            red, green, blue = ImageColor.getrgb(f"#{bare[1]}" if bare else text)[:3]
    except ValueError:
        raise XaiError(
            _("%(text)r is not a colour. Write it as #ff0000 or 255 0 0.", text=text)
        ) from None
    return red, green, blue


def format_code(code: Code) -> str:
    return str(code) if isinstance(code, int) else f"#{bytes(code).hex()}"


def _spelling(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").casefold().split())


@dataclass(frozen=True)
class ClassList:
    """Class names in the order of a model's output channels.

    `codes` gives the class index, or `IGNORE`, of each mask value. Several values may share a
    class. `background` is the class that foreground means (fA) leave out.
    """

    names: tuple[str, ...]
    codes: Mapping[Code, int]
    background: int | None = None

    @classmethod
    def build(
        cls,
        entries: Iterable[tuple[str, Iterable[Code]]],
        *,
        ignore: Iterable[str] = (),
        background: str | None = None,
    ) -> "ClassList":
        """Make a list from `(name, mask values)`. `ignore` holds names, ids or colours."""
        entries = list(entries)
        listed = {_spelling(name) for name, _codes in entries}
        ignored = {_spelling(text) for text in ignore} & listed
        names = [name for name, _codes in entries if _spelling(name) not in ignored]
        names = list(dict.fromkeys(names))
        if not 0 < len(names) < IGNORE:
            raise XaiError(
                _(
                    "There are %(count)s classes; list between 1 and %(most)s.",
                    count=len(names),
                    most=IGNORE - 1,
                )
            )
        codes: dict[Code, int] = {}
        for name, values in entries:
            label = names.index(name) if name in names else IGNORE
            for code in values:
                if codes.setdefault(code, label) != label:
                    raise XaiError(
                        _(
                            "%(value)s stands for %(name)r and another class.",
                            value=format_code(code),
                            name=name,
                        )
                    )
        codes |= {_parse_code(text): IGNORE for text in ignore if _spelling(text) not in listed}
        # 255 is the customary "unlabelled" id, except in two-class masks, where it is white.
        if len(names) > 2:
            codes.setdefault(255, IGNORE)
        usual = next((name for name in names if _spelling(name) in BACKGROUND_NAMES), None)
        classes = cls(tuple(names), codes)
        background = background or usual
        return replace(classes, background=classes.index(background)) if background else classes

    def index(self, name: str) -> int:
        """Find a class by name; case and underscores for spaces make no difference."""
        if name in self.names:
            return self.names.index(name)
        matches = [i for i, known in enumerate(self.names) if _spelling(known) == _spelling(name)]
        if len(matches) != 1:
            raise XaiError(
                _(
                    "There is no class %(name)r. The classes are: %(names)s.",
                    name=name,
                    names=", ".join(self.names),
                )
            )
        return matches[0]


def _parse_code(text: str) -> Code:
    if text.strip().isdecimal() and len(text.strip()) < 6:
        return int(text)
    try:
        return parse_color(text)
    except XaiError:
        raise XaiError(
            _("Cannot ignore %(text)r: it is no class name, id or colour.", text=text)
        ) from None
