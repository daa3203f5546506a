"""Finds the page that a table's cell means."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any, Generic, Protocol, TypeVar

from annotator.formats.folders import tidy_name
from assessment.files.tables import fold, unpadded


class _Named(Protocol):
    @property
    def name(self) -> Any: ...


Named = TypeVar("Named", bound=_Named)


class PageNames(Generic[Named]):
    """A page goes by its own name or by its image's, in any case, and as Excel respells it."""

    def __init__(self, pages: Iterable[Named]) -> None:
        self.exact = {page.name: page for page in pages}
        self.alike: dict[str, list[Named]] = defaultdict(list)
        for name, page in self.exact.items():
            self.alike[_loose(name)].append(page)

    def find(self, cell: str) -> Named | None:
        if cell in self.exact:
            return self.exact[cell]
        path = PurePosixPath(tidy_name(cell))
        names = [str(path), str(path).removesuffix(path.suffix), path.name, path.stem]
        exact = [self.exact[name] for name in names if name in self.exact]
        alike = [self.alike.get(_loose(name), []) for name in names]
        return next(iter(exact + [pages[0] for pages in alike if len(pages) == 1]), None)


def _loose(name: str) -> str:
    return fold(unpadded(name))
