"""Finds the page that a table's cell means."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any, Generic, Protocol, TypeVar

from annotator.formats.folders import tidy_name
from assessment.files.tables import fold, unpadded


class _Named(Protocol):
    @property
    def name(self) -> Any: ...

    @property
    def meta(self) -> Any: ...


Named = TypeVar("Named", bound=_Named)


class PageNames(Generic[Named]):
    """A page goes by its own name or by its image's, in any case, and as Excel respells it.

    Where images share a name, as `cat/1.png` and `dog/1.png` do, their folders decide.
    """

    def __init__(self, pages: Iterable[Named]) -> None:
        self.exact = {page.name: page for page in pages}
        self._alike: dict[str, list[Named]] = defaultdict(list)
        self._by_stem: dict[str, list[Named]] = defaultdict(list)
        for name, page in self.exact.items():
            self._alike[_loose(name)].append(page)
            self._by_stem[_file_of(page).stem.casefold()].append(page)
        self._folders = {_folder(_file_of(page)) for page in self.exact.values()} - {""}

    def find(self, cell: str) -> Named | None:
        if cell in self.exact:
            return self.exact[cell]
        path = PurePosixPath(tidy_name(cell))
        namesakes = self._by_stem.get(path.stem.casefold(), [])
        is_shared = len(namesakes) > 1 and str(path) != path.stem
        page = _nearest(path, namesakes) if is_shared else self._by_name(path)
        # A file in another of the collection's folders is another image.
        if page and _folder(path) in self._folders:
            return page if _folder(_file_of(page)) in ("", _folder(path)) else None
        return page

    def _by_name(self, path: PurePosixPath) -> Named | None:
        names = [str(path), str(path).removesuffix(path.suffix), path.name, path.stem]
        exact = [self.exact[name] for name in names if name in self.exact]
        alike = [self._alike.get(_loose(name), []) for name in names]
        return next(iter(exact + [pages[0] for pages in alike if len(pages) == 1]), None)


def _nearest(path: PurePosixPath, namesakes: list[Named]) -> Named | None:
    """The only one that shares the most of the last folders, and then the extension."""

    def likeness(page: Named) -> tuple[int, bool]:
        file = _file_of(page)
        ours, theirs = (map(str.casefold, each.parent.parts[::-1]) for each in (path, file))
        shared = sum(takewhile(bool, map(str.__eq__, ours, theirs)))
        return shared, path.suffix.casefold() == file.suffix.casefold()

    *_others, second, first = sorted(namesakes, key=likeness)
    return first if likeness(first) > likeness(second) else None


def _file_of(page: _Named) -> PurePosixPath:
    file = PurePosixPath(page.meta.get("file", page.name))
    return PurePosixPath(page.meta.get("folder", file.parent), file.name)


def _folder(path: PurePosixPath) -> str:
    return path.parent.name.casefold()


def _loose(name: str) -> str:
    return fold(unpadded(name))
