"""Decide what an import will take from a list of files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from posixpath import dirname
from typing import NamedTuple

from annotator.core.errors import USER_ERRORS, UserError
from annotator.formats.folders import InputFile, Skip
from annotator.formats.matching import Match, ScanIndex
from annotator.formats.readers import docile
from annotator.formats.readers.recognition import UnknownFormatError, WordFile
from annotator.formats.scans import Scan, open_scan
from assessment.language import gettext as _


class WordSource(NamedTuple):
    """A word file's page, put forward as the source of one page's words."""

    source: InputFile
    place: int
    format: str
    words: int
    has_text: bool
    adds_labels: bool
    """Whether it has labels that can be laid over another file's words."""
    rank: tuple[int, ...]


@dataclass
class PlannedScan:
    """A scan, with the claims on each of its pages, best first."""

    scan: Scan
    claims: dict[int, list[WordSource]] = field(default_factory=lambda: defaultdict(list))
    #: That of the data set's own list of ids, if one names it.
    split: str = ""

    @property
    def word_files(self) -> list[str]:
        return sorted({claim.source.name for claims in self.claims.values() for claim in claims})


@dataclass
class ImportPlan:
    scans: list[PlannedScan] = field(default_factory=list)
    layers: list[InputFile] = field(default_factory=list)
    """KoDocXAI files, which are joined to the collection's pages at the end."""
    skips: list[Skip] = field(default_factory=list)
    unused: list[Skip] = field(default_factory=list)

    @property
    def page_count(self) -> int:
        return sum(len(planned.scan.frames) for planned in self.scans)


def survey(
    sources: Sequence[InputFile],
    read: Callable[[InputFile], WordFile],
    *,
    report: Callable[[float], None],
) -> ImportPlan:
    planner = _Planner(read)
    others = [source for source in sources if not planner.add_scan(source)]
    index = ScanIndex([*(planned.scan for planned in planner.scans.values()), *planner.unsound])
    for done, source in enumerate(others, start=1):
        planner.add_word_file(source, index)
        report(done / len(others))
    return planner.finish()


def pair(
    file: WordFile, index: ScanIndex, given: Scan | None = None
) -> list[tuple[Match, int] | None]:
    """The scan of each of the file's pages, and its place there. `given` is for a file of one."""
    pairs: list[tuple[Match, int] | None] = [None] * len(file.pages)
    for match, numbers in _matches(file, index, given):
        count = len(match.scan.frames)
        pages = _pages([file.pages[number].frame for number in numbers], count)
        if pages is None:
            message = _(
                "%(name)s has words for %(some)d of the %(count)d pages of %(image)s, and does not "
                "say which. Give words for every page, or import those pages as images.",
                name=file.source.name,
                some=len(numbers),
                count=count,
                image=match.scan.source.name,
            )
            raise UserError(message)
        for number, page in zip(numbers, pages, strict=True):
            if 0 <= page < count:
                pairs[number] = match, page
    return pairs


def _matches(file: WordFile, index: ScanIndex, given: Scan | None) -> list[tuple[Match, list[int]]]:
    """Each scan that the file describes, with the numbers of its pages."""
    by_image: dict[str, list[int]] = defaultdict(list)
    for number, file_page in enumerate(file.pages):
        by_image[file_page.image].append(number)
    name, several = file.source.name, len(by_image) > 1
    if several:
        found = ((index.find(name, image, trust_stated=True), n) for image, n in by_image.items())
        if matches := [(match, numbers) for match, numbers in found if match]:
            return matches
    match = Match(given, 0) if given else index.find(name, next(iter(by_image), ""))
    # A PDF is often read as one temporary image for each page.
    if match and (not several or len(match.scan.frames) == len(file.pages)):
        return [(match, list(range(len(file.pages))))]
    return []


def _pages(stated: list[int | None], count: int) -> list[int] | None:
    """Programs count from 0, from 1 or not at all, so a full set is placed by its order."""
    known = [page for page in stated if page is not None]
    if len(set(known)) < len(stated):
        return list(range(len(stated))) if len(stated) >= count else None
    if len(known) == count:
        ranks = {page: rank for rank, page in enumerate(sorted(known))}
        return [ranks[page] for page in known]
    return known


class _Planner:
    def __init__(self, read: Callable[[InputFile], WordFile]) -> None:
        self.read = read
        self.plan = ImportPlan()
        self.scans: dict[InputFile, PlannedScan] = {}
        self.spoiled: dict[InputFile, str] = {}
        # These have no pages, and keep their word files from going to a namesake.
        self.unsound: list[Scan] = []
        # The files that describe a single scan, with its match.
        self.matches: dict[InputFile, Match] = {}

    def add_scan(self, source: InputFile) -> bool:
        """Whether the file is an image or a PDF, sound or not."""
        try:
            scan = open_scan(source)
        except UserError as error:
            self._skip(source, error)
            self.unsound.append(Scan(source, is_pdf=False, frames=[]))
            return True
        if scan:
            self.scans[source] = PlannedScan(scan)
        return scan is not None

    def add_word_file(self, source: InputFile, index: ScanIndex) -> None:
        if ids := docile.split_ids(source):
            self._put_in_split(source, ids)
            return
        try:
            file = self.read(source)
            pairs = pair(file, index)
        except UnknownFormatError as error:
            # A file that is named after a scan was probably meant to give its words.
            listed = self.plan.skips if _namesake(source, index) else self.plan.unused
            listed.append(Skip(source.name, str(error)))
        except USER_ERRORS as error:
            self._skip(source, error)
            # The scan must not be stored without the words that were meant for it.
            if scan := _namesake(source, index):
                self.spoiled[scan.source] = source.name
        else:
            self._claim(file, pairs)

    def _put_in_split(self, listing: InputFile, ids: set[str]) -> None:
        split = PurePosixPath(listing.name)
        for source, planned in self.scans.items():
            path = PurePosixPath(source.name)
            if path.is_relative_to(split.parent) and not ids.isdisjoint(
                [path.stem, path.parent.name]
            ):
                planned.split = split.stem

    def _claim(self, file: WordFile, pairs: list[tuple[Match, int] | None]) -> None:
        if file.records:
            self.plan.layers.append(file.source)
        is_single = len({file_page.image for file_page in file.pages}) == 1
        for number, (file_page, paired) in enumerate(zip(file.pages, pairs, strict=True)):
            if paired:
                match, page = paired
                if is_single:
                    self.matches[file.source] = match
                if file_page.name:
                    match.scan.keep_pixels(page, file_page.size)
                count = sum(bool(word.text) for word in file_page.words)
                rank = (
                    file_page.has_text,
                    match.nearness,
                    bool(file_page.name),
                    bool(file_page.labels),
                    match.likeness,
                    count,
                )
                adds = file_page.has_overlay
                claim = WordSource(
                    file.source, number, file.format, count, file_page.has_text, adds, rank
                )
                self.scans[match.scan.source].claims[page].append(claim)
        if lost := pairs.count(None):
            self._skip(file.source, _no_image(file, lost, pairs.index(None)))

    def _drop_strays(self) -> None:
        """A word file whose image is missing must not go to a namesake in another folder."""
        nearest: dict[str, tuple[int, int]] = defaultdict(lambda: (0, 0))
        for source, match in self.matches.items():
            folder = dirname(source.name)
            nearest[folder] = max(nearest[folder], (match.nearness, match.likeness))
        for source, (scan, nearness, likeness) in self.matches.items():
            folder = dirname(source.name)
            is_below = PurePosixPath(scan.source.name).is_relative_to(folder)
            if is_below or (nearness, likeness) == nearest[folder]:
                continue
            claims = self.scans[scan.source].claims
            for page in list(claims):
                claims[page] = [claim for claim in claims[page] if claim.source != source]
                if not claims[page]:
                    del claims[page]
            reason = _(
                "%(name)s is not used for %(image)s, since the files beside it have their images "
                "in another folder. Put its image there.",
                name=source.name,
                image=scan.source.name,
            )
            self._skip(source, reason)

    def finish(self) -> ImportPlan:
        self._drop_strays()
        for source, planned in self.scans.items():
            claims = [claim for claims in planned.claims.values() for claim in claims]
            if source in self.spoiled and not any(claim.has_text for claim in claims):
                reason = _(
                    "%(name)s is left out because its word file %(file)s could not be used.",
                    name=source.name,
                    file=self.spoiled[source],
                )
                self._skip(source, reason)
            else:
                self._settle(planned)
                self.plan.scans.append(planned)
        # The pages of one word file follow each other, so that it is parsed at most once more.
        self.plan.scans.sort(key=lambda planned: planned.word_files[:1] or ["\U0010ffff"])
        return self.plan

    def _settle(self, planned: PlannedScan) -> None:
        outranked: dict[InputFile, WordSource] = {}
        for page, claims in planned.claims.items():
            best, *others = sorted(claims, key=lambda claim: claim.rank, reverse=True)
            planned.claims[page] = [best, *(claim for claim in others if claim.adds_labels)]
            outranked |= {claim.source: best for claim in others if not claim.adds_labels}
        for source, best in outranked.items():
            reason = _(
                "%(name)s is not used for %(image)s, whose words come from %(other)s.",
                name=source.name,
                image=planned.scan.source.name,
                other=best.source.name,
            )
            self.plan.unused.append(Skip(source.name, reason))

    def _skip(self, source: InputFile, reason: object) -> None:
        self.plan.skips.append(Skip(source.name, str(reason)))


def _namesake(source: InputFile, index: ScanIndex) -> Scan | None:
    try:
        match = index.find(source.name)
    except UserError:
        return None
    return match.scan if match else None


def _no_image(file: WordFile, lost: int, first: int) -> str:
    if len(file.pages) == 1:
        return _(
            "%(name)s has no image. Import it together with an image or PDF of the same name.",
            name=file.source.name,
        )
    return _(
        "%(name)s has no image for %(lost)d of its %(total)d pages, starting with %(page)s. "
        "Import it together with them.",
        name=file.source.name,
        lost=lost,
        total=len(file.pages),
        page=file.pages[first].image or first + 1,
    )
