"""A caller's DataFrames, read by their columns' titles and by their rows' order."""

from collections.abc import Sequence
from itertools import combinations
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


def require_one_order(**given: Any) -> None:
    """Refuse rows that pandas would pair by their index otherwise than we do by position."""
    indexes = {name: each.index for name, each in given.items() if hasattr(each, "iloc")}
    for (name, index), (other, theirs) in combinations(indexes.items(), 2):
        if list(index) != list(theirs) and set(index) == set(theirs):
            raise UserError(
                _(
                    "%(name)s and %(other)s have the same index in different orders, and rows are "
                    "paired by position. Put both in one order or, if they are in one already, "
                    "give them with .to_numpy().",
                    name=name,
                    other=other,
                )
            )
