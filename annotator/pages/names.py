"""Finds the page that a table's cell means."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any, Generic, Protocol, TypeVar

from annotator.core.errors import UserError
from annotator.core.names import not_among
from annotator.formats.folders import IMAGE_SUFFIXES, tidy_name
from annotator.formats.namesakes import ImageFolders, shared_end
from assessment.files.tables import fold, unpadded
from assessment.language import gettext as _

# Any other ending, as in `scan.2`, is part of the name.
_SUFFIXES = IMAGE_SUFFIXES | {".pdf", ".json", ".txt", ".xml"}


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
        for page in self.exact.values():
            for name in {_loose(stem) for stem in _stems(page)}:
                self._alike[name].append(page)
        self._folders = ImageFolders(_file_of(page) for page in self.exact.values())
        self._found: dict[str, Named | None] = dict(self.exact)

    def find(self, cell: str) -> Named | None:
        if cell not in self._found:
            self._found[cell] = self._by_path(PurePosixPath(tidy_name(cell)))
        return self._found[cell]

    def require(self, cell: str) -> Named:
        if (page := self.find(cell)) is None:
            raise not_among(cell, self.exact)
        return page

    def refuse_bare_namesakes(self, cells: Iterable[str]) -> None:
        """The first `1.png` to be imported is the page `1`, and a table of stems may mean another.

        A table that has the longer name of any such other page is known to hold pages' names.
        """
        named = [self.exact[cell] for cell in dict.fromkeys(cells) if cell in self.exact]
        if any("/" in page.name for page in named):
            return
        for page in named:
            file = _file_of(page)
            path = str(file.with_name(page.name) if "page" in page.meta else file)
            others = [
                other
                for other in self._alike[_loose(page.name)]
                if other.name.endswith(f"/{page.name}")
            ]
            if others and path != page.name and self.find(path) is page:
                message = _(
                    "Several pages come from files called “%(name)s”. Name each with its folders, "
                    "as in %(one)s or %(other)s.",
                    name=page.name,
                    one=path,
                    other=others[0].name,
                )
                raise UserError(message)

    def _by_path(self, path: PurePosixPath) -> Named | None:
        """The only one that shares the most of the last folders, then the spelling and the type."""

        def likeness(page: Named) -> tuple[int, bool, bool]:
            file = _file_of(page)
            is_same_type = path.suffix.casefold() == file.suffix.casefold()
            return shared_end(path, file), _stem(path) in _stems(page), is_same_type

        ranked = sorted(self._alike.get(_loose(_stem(path)), []), key=likeness, reverse=True)
        if not ranked or (len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1])):
            return None
        page, file = ranked[0], _file_of(ranked[0])
        is_named_apart = "/" in page.name and path.parent.name and not shared_end(path, file)
        return None if is_named_apart or self._folders.tell_apart(path, file) else page


def _file_of(page: _Named) -> PurePosixPath:
    file = PurePosixPath(page.meta.get("file", page.name))
    return PurePosixPath(page.meta.get("folder", file.parent), file.name)


def _stems(page: _Named) -> set[str]:
    name = PurePosixPath(page.name)
    return {name.name, _stem(name), _stem(_file_of(page))}


def _stem(path: PurePosixPath) -> str:
    return path.stem if path.suffix.lower() in _SUFFIXES else path.name


def _loose(name: str) -> str:
    return fold(unpadded(name))
