"""A caller's DataFrames, read by their columns' titles and never by their order."""

from collections.abc import Sequence
from typing import Any

from annotator.core.errors import UserError
from assessment.language import gettext as _

EDGES = ("left", "top", "right", "bottom")


def by_titles(given: Any, titles: Sequence[str], name: str) -> Any:
    """Those columns, in that order. Anything without titles is returned as it is."""
    if not hasattr(given, "columns") or list(given.columns) == list(range(len(given.columns))):
        return given
    found = [str(title) for title in given.columns]
    if not titles or any(found.count(title) != 1 for title in titles):
        raise UserError(
            _(
                "%(name)s has the columns %(found)s, and needs one for each of: %(titles)s.",
                name=name,
                found=", ".join(found[:10]),
                titles=", ".join(titles[:10]) or _("the `classes`, which are not given"),
            )
        )
    return given.iloc[:, [found.index(title) for title in titles]]
