"""Find, by name, the image that a word file's page belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from annotator.core.errors import UserError
from annotator.formats.folders import tidy_name
from annotator.formats.namesakes import ImageFolders, are_of_other_splits, shared_end
from annotator.formats.scans import Scan
from assessment.language import gettext as _

# What OCR programs and data sets add to an image's name.
_AFFIXES = re.compile(r"(^|(?<=/))gt_|[-_](ocr|res|result|response|gt|alto|page|hocr)$")
# In a folder for each document, a file may be named only for what it holds.
_UNNAMED = re.compile(r"(ocr|annotations?)\.json")
# `scan.2` is another image than `scan`.
_NUMBERED = re.compile(r"(^|/)[^./]+(\.\d+)+$")
_LABEL_STUDIO_PREFIX = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]+$)")


class Match(NamedTuple):
    scan: Scan
    nearness: int
    """How many folders the two files share."""
    likeness: int = 0
    """How many of their last folders are alike, as in `images/cat/` and `labels/cat/`."""


class ScanIndex:
    """Scans under every name that they may go by, within each folder above them."""

    def __init__(self, scans: Sequence[Scan]) -> None:
        self._exact: dict[tuple[str, str], list[Scan]] = defaultdict(list)
        self._loose: dict[tuple[str, str], list[Scan]] = defaultdict(list)
        self._in_folder: dict[str, list[Scan]] = defaultdict(list)
        self._folders = ImageFolders(PurePosixPath(scan.source.name) for scan in scans)
        for scan in scans:
            self._in_folder[_folders(scan.source.name)[0]].append(scan)
            names = list(_shortened(scan.source.name.casefold()))
            for place, name in enumerate(names):
                index = self._exact if place < 2 else self._loose
                for folder in _folders(scan.source.name):
                    for tail in _tails(name):
                        index[folder, tail].append(scan)

    def find(self, file: str, stated: str = "", *, trust_stated: bool = False) -> Match | None:
        """Match by the word file's own name and by the image's name as `stated` in it.

        A stated name is often left over from a temporary file, so it comes second, except in a
        file that covers several images.
        """
        own = list(_shortened(file.casefold()))[1:] or [file.casefold()]
        given = list(_shortened(tidy_name(stated[-300:]).casefold()))[:2] if stated else []
        given += [_LABEL_STUDIO_PREFIX.sub("", name) for name in given if "upload/" in name]
        names = given if trust_stated else [*own, _AFFIXES.sub("", own[0]), *given]
        attempts = [(self._exact, name) for name in names]
        attempts += [(self._loose, name) for name in (given[-1:] if trust_stated else own[:1])]
        path = PurePosixPath(tidy_name(stated) if trust_stated else file)
        is_another = self._folders.tell_apart if trust_stated else are_of_other_splits
        for index, name in attempts:
            for folder in _folders(file):
                for tail in _tails(name):
                    if scans := index.get((folder, tail)):
                        image = PurePosixPath((scan := _only(scans, file)).source.name)
                        match = Match(scan, folder.count("/"), shared_end(path, image))
                        return None if is_another(path, image) else match
        folder = _folders(file)[0]
        is_unnamed = not stated and _UNNAMED.fullmatch(file.removeprefix(folder).casefold())
        if is_unnamed and len(self._in_folder[folder]) == 1:
            return Match(self._in_folder[folder][0], folder.count("/"))
        return None


def _only(scans: list[Scan], file: str) -> Scan:
    scans = [scan for scan in scans if scan.frames] or scans
    if len(scans) > 1:
        message = _(
            "%(name)s could belong to %(one)s or to %(other)s. Import it with only one of them.",
            name=file,
            one=scans[0].source.name,
            other=scans[1].source.name,
        )
        raise UserError(message)
    return scans[0]


def _shortened(name: str) -> Iterator[str]:
    """`a/b.jpg.json`, `a/b.jpg`, `a/b`."""
    yield name
    while name.rfind(".") > name.rfind("/") + 1 and not _NUMBERED.search(name):
        name = name.rpartition(".")[0]
        yield name


def _tails(name: str) -> list[str]:
    """`a/b/c`, `b/c`, `c`."""
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(max(len(parts) - 4, 0), len(parts))]


def _folders(name: str) -> list[str]:
    """For `a/b/c`: `a/b/`, `a/` and the top."""
    parts = name.split("/")[:-1]
    return ["".join(f"{part}/" for part in parts[:end]) for end in range(len(parts), -1, -1)]
