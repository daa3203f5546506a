"""A table of people whose links can be copied from the screen."""

from contextlib import AbstractContextManager

import pandas as pd


class People(pd.DataFrame):
    """pandas would cut each link short, and leave out the middle of a long list."""

    @property
    def _constructor(self) -> "type[People]":
        return People

    def __repr__(self) -> str:
        with _in_full():
            return super().__repr__()

    def _repr_html_(self) -> str:
        with _in_full():
            return self.to_html(notebook=True)


def _in_full() -> AbstractContextManager[None]:
    return pd.option_context(
        "display.max_colwidth", None, "display.max_rows", None, "display.max_columns", None
    )
