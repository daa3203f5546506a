"""The names that people give to things, and finding the one that they mean."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from itertools import count, islice

from annotator.core import limits
from annotator.core.errors import NotFoundError, UserError
from assessment.language import gettext as _


def clean_name(text: str) -> str:
    """A name as it is stored and compared: composed Hangul, single spaces, never blank."""
    text = text.encode(errors="replace").decode()  # A file's name can hold half a character.
    name = " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())
    if not 0 < len(name) <= limits.NAME_LENGTH:
        raise UserError(_("A name needs 1 to %(most)d characters.", most=limits.NAME_LENGTH))
    return name


def numbered(name: str, taken: Collection[str]) -> str:
    """`name`, with the first number after it that makes it free if it is taken.

    A name that was itself numbered so goes on counting: after "a" and "a (2)" comes "a (3)".
    """
    name = clean_name(name[:190])
    stem = re.sub(r" \(\d{1,3}\)$", "", name)
    if name in taken and stem in taken:
        name = stem
    names = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return next(candidate for candidate in names if candidate not in taken)


def spelled(typed: str, names: Collection[str]) -> str:
    """The one name that differs from `typed` only in case, spaces and dashes, or else `typed`."""
    if typed in names:
        return typed
    from assessment.files.tables import fold

    alike = [name for name in names if fold(name) == fold(typed)]
    return alike[0] if len(alike) == 1 else typed


def not_among(wanted: str, choices: Collection[str]) -> UserError:
    """The refusal of a name, with the nearest ones that there are."""
    from difflib import get_close_matches

    nearest = ", ".join(get_close_matches(wanted, choices, n=8, cutoff=0))
    return UserError(_("There is no “%(name)s”. Try: %(names)s.", name=wanted, names=nearest))


def number_of(reference: str | int, names: Mapping[int, str], refusal: str) -> int:
    """Which of the numbered `names` is meant: by its name or, failing that, by its number."""
    known = {str(number): number for number in names} | {name: n for n, name in names.items()}
    if (wanted := spelled(clean_name(str(reference)), known)) not in known:
        some = ", ".join(f"{number} “{name}”" for number, name in islice(names.items(), 20))
        choices = _("There are: %(names)s.", names=some or _("none yet"))
        raise NotFoundError(f"{refusal} {choices}")
    return known[wanted]
