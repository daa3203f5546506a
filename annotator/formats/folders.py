"""Turn the files, folders and zip archives that a person brings into one list of files."""

import os
import shutil
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from annotator.core import limits
from annotator.core.errors import UserError
from annotator.formats.namesakes import distinct_ends
from assessment.files.text import detect
from assessment.language import gettext as _

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".jp2"}
)

_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "cache.cach", "filestate.txt"}
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
# `zipfile` inflates these a piece at a time; the others can fill the memory in one step.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# Blank scans and masks compress a thousandfold, so a small archive may expand by any factor.
_ALWAYS_FINE = 256 * 2**20


class InputFile(NamedTuple):
    """A file on disk, and its name as the person knows it: a relative path, in NFC."""

    path: Path
    name: str


class Skip(NamedTuple):
    """A file that was not taken. `reason` is a whole sentence, which names the file."""

    name: str
    reason: str


def gather(paths: Sequence[Path], scratch: Path) -> tuple[list[InputFile], list[Skip]]:
    """List the files in `paths` by name, without system litter. Archives unpack into `scratch`."""
    gatherer = _Gatherer(scratch)
    whole = [p.resolve() if p.is_dir() else p.parent.resolve() / p.name for p in paths]
    for path, name in zip(paths, map(tidy_name, distinct_ends(whole)), strict=True):
        if path.is_dir():
            gatherer.walk(path, name)
        elif path.is_file():
            gatherer.take(InputFile(path, name), depth=0)
        else:
            raise UserError(_("%(name)s: there is no such file or folder.", name=path))
    return sorted(gatherer.sources.values(), key=lambda source: source.name), gatherer.skips


def tidy_name(name: str) -> str:
    """A relative path in NFC with forward slashes, whichever system wrote it."""
    try:
        name.encode()
    except UnicodeEncodeError:
        name = _decode_name(os.fsencode(name))
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def is_litter(name: str) -> bool:
    return any(part.startswith((".", "~$")) or part.lower() in _LITTER for part in name.split("/"))


def _decode_name(raw: bytes) -> str:
    """Names with no stated encoding are UTF-8 from macOS and Linux, CP949 from Korean Windows."""
    return detect(raw, ["utf_8", "euc_kr", "cp949", "cp437"]) or ""


class _Gatherer:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.sources: dict[Path, InputFile] = {}
        self.skips: list[Skip] = []
        self.unpacked_bytes = 0
        self.unpacked_files = 0

    def walk(self, folder: Path, name: str) -> None:
        def refuse(error: OSError) -> None:
            self._skip(tidy_name(error.filename), error.strerror)

        for parent, folders, files in os.walk(folder, onerror=refuse):
            folders[:] = sorted(child for child in folders if not is_litter(child))
            for path in (Path(parent, file) for file in files if not is_litter(file)):
                inner = tidy_name(f"{name}/{path.relative_to(folder)}")
                if path.is_file():
                    self.take(InputFile(path, inner), depth=0)
                else:
                    self._skip(inner, _("it is a broken link or not a plain file"))

    def take(self, source: InputFile, *, depth: int) -> None:
        if not source.name.lower().endswith(".zip"):
            self.sources[source.path.absolute()] = source
            return
        try:
            with zipfile.ZipFile(source.path) as archive:
                self._unpack(archive, source, depth)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
            self._skip(source.name, error)

    def _unpack(self, archive: zipfile.ZipFile, source: InputFile, depth: int) -> None:
        members = [member for member in archive.infolist() if not member.is_dir()]
        self._admit(members, source, depth)
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for number, member in enumerate(members):
            inner = member.filename
            if not member.flag_bits & _UTF8_NAMES and inner == member.orig_filename:
                inner = _decode_name(inner.encode("cp437"))
            name = f"{source.name[: -len('.zip')]}/{tidy_name(inner)}"
            if is_litter(tidy_name(inner)):
                continue
            # Members are written under numbers, so no name in an archive ever reaches the disk.
            suffix = PurePosixPath(name).suffix.lower()
            path = folder / f"{number}{suffix if suffix[1:].isalnum() and len(suffix) < 9 else ''}"
            try:
                with archive.open(member) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
            except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
                self._skip(name, error)
            else:
                self.take(InputFile(path, name), depth=depth + 1)

    def _admit(self, members: list[zipfile.ZipInfo], source: InputFile, depth: int) -> None:
        """Judge an archive by the sizes that it declares, which `zipfile` holds it to."""
        size = sum(member.file_size for member in members)
        if depth >= limits.ARCHIVE_DEPTH:
            cause = _("archives are nested more than %(limit)d deep", limit=depth)
        elif any(member.flag_bits & _ENCRYPTED for member in members):
            cause = _("it has a password; unpack it first")
        elif any(member.compress_type not in _METHODS for member in members):
            cause = _("it is not compressed with Deflate; unpack it first")
        elif self.unpacked_files + len(members) > limits.ARCHIVE_FILES:
            cause = _("it holds more than %(limit)d files", limit=limits.ARCHIVE_FILES)
        elif self.unpacked_bytes + size > limits.ARCHIVE_BYTES:
            limit = limits.ARCHIVE_BYTES // 2**30
            cause = _("it unpacks to more than %(limit)d GB; unpack it first", limit=limit)
        elif size > max(limits.ARCHIVE_RATIO * source.path.stat().st_size, _ALWAYS_FINE):
            limit = limits.ARCHIVE_RATIO
            cause = _("it unpacks to more than %(limit)d times its size", limit=limit)
        else:
            self.unpacked_bytes += size
            self.unpacked_files += len(members)
            return
        raise ValueError(cause)

    def _skip(self, name: str, cause: object) -> None:
        reason = _("%(name)s cannot be read: %(cause)s.", name=name, cause=cause)
        self.skips.append(Skip(name, reason))
