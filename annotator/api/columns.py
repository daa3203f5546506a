"""A caller's DataFrames, read by their columns' titles and never by their order."""

from collections.abc import Sequence
from typing import Any

from annotator.core.errors import UserError

EDGES = ("left", "top", "right", "bottom")


def by_titles(given: Any, titles: Sequence[str], name: str) -> Any:
    """Those columns, in that order. Anything without titles is returned as it is."""
    if not hasattr(given, "columns") or list(given.columns) == list(range(len(given.columns))):
        return given
    found = [str(title) for title in given.columns]
    if not titles or any(found.count(title) != 1 for title in titles):
        raise UserError(
            f"{name} has the columns {', '.join(found[:10])}, and needs one for each of: "
            f"{', '.join(titles[:10]) or 'the `classes`, which are not given'}."
        )
    return given.iloc[:, [found.index(title) for title in titles]]
