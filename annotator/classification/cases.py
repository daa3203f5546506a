"""A case is one input with all that is said about it. Cases are checked and encoded in threads."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from annotator.classification.inputs import PageImage
from annotator.classification.new_pages import PageRow
from annotator.classification.packing import Arrays, ClassMaps, Measured, Pictures, TokenScores
from annotator.classification.records import Kind, PageNotes
from annotator.classification.regions import region_of
from annotator.core.errors import USER_ERRORS, UserError
from annotator.core.files import FileStore, name_of
from annotator.core.json_columns import Variant
from annotator.formats.words import Box, Word
from annotator.runs.packs import pack
from annotator.runs.stored import Candidate
from annotator.segmentation.array_files import Shape, as_map
from assessment.language import gettext as _
from xai_core.maps.postprocess import Map

_THREADS = min(os.cpu_count() or 1, 4)
# A file costs as much to store as a small map does to encode, so this many maps share one.
_CHUNK_PARTS = 32
_COLUMNS = ("method", "layer", "target", "correct", "ratable", "scores", "data", "candidates")

Size = tuple[int, int]


class Given(NamedTuple):
    """`read` takes the page's height and width, and returns the map, the scores or the picture."""

    method: str
    layer: str
    candidate: int
    read: Callable[[Shape], Any]
    measured: Measured | None = None


@dataclass(frozen=True)
class Case:
    name: str
    #: A page that is stored already, or what makes a new one's image.
    page: PageRow | Callable[[], PageImage]
    candidates: Sequence[Candidate] = ()
    given: Sequence[Given] = ()
    boxes: Callable[[Size], list[Box]] = lambda _size: []
    words: Callable[[Size], list[Word]] = lambda _size: []
    pieces: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Cases:
    kind: Kind
    count: int
    #: Each is made only when its turn comes.
    each: Iterable[Case]
    notes: Sequence[str] = ()
    has_inputs: bool = True


class Prepared(NamedTuple):
    """A case as rows, with its files stored."""

    page: PageRow
    file: str | None
    summary: Variant
    explanations: list[dict[str, Any]]


def map_of(values: np.ndarray, page: Shape, *, name: str, stretch: bool) -> Map:
    """One item of a batch, summed over its channels."""
    if values.ndim != 3:
        return as_map(values, page, name=name, stretch=stretch)
    first, middle, last = values.shape
    if not (last == 3 and 3 in (first, middle) and 1 not in (first, middle)):
        summed = as_map(values[None], page, name=name, stretch=stretch)
        # Any other number of them at the end may be SHAP's classes.
        if last in (1, 3) or summed.shape == (middle, last):
            return summed
    message = _(
        "%(name)s has the shape %(shape)s, in which the order of the axes is ambiguous. Give "
        "(height, width) or (channels, height, width), for the explained class.",
        name=name,
        shape=values.shape,
    )
    raise UserError(message)


def prepare(files: FileStore, cases: Cases) -> Generator[list[Prepared], None, None]:
    """A few cases at a time, in order. Only those few are in memory."""
    with ThreadPoolExecutor(_THREADS) as threads:
        encode = partial(_encode, cases.kind)
        started = (threads.submit(copy_context().run, encode, c) for c in _chunks(cases.each))
        waiting = deque(islice(started, _THREADS))
        while waiting:
            waiting.extend(islice(started, 1))
            yield _with_files(files, waiting.popleft().result())


def _chunks(cases: Iterable[Case]) -> Iterator[list[Case]]:
    chunk, parts = [], 0
    for case in cases:
        chunk.append(case)
        parts += len(case.given) or 1
        if parts >= _CHUNK_PARTS:
            yield chunk
            chunk, parts = [], 0
    if chunk:
        yield chunk


class _Encoded(NamedTuple):
    """The pages whose images are new have none named yet."""

    prepared: list[Prepared]
    images: list[PageImage]
    pack: bytes | None


def _encode(kind: Kind, chunk: Sequence[Case]) -> _Encoded:
    prepared, images = [], []
    arrays: Arrays = {}
    for case in chunk:
        if not isinstance(page := case.page, PageRow):
            images.append(image := page())
            if kind == "classification" and image.unturned:
                _require_upright(case, image.unturned)
            page = PageRow(case.name, *image.size, "", case.words(image.size))
        shape, boxes = (page.height, page.width), case.boxes((page.width, page.height))
        parts: ClassMaps | TokenScores | Pictures
        if kind == "classification":
            parts = ClassMaps(case.candidates, region=region_of(boxes, shape), arrays=arrays)
        else:
            parts = (TokenScores if kind == "text" else Pictures)(case.candidates, arrays=arrays)
        for method, layer, candidate, read, measured in case.given:
            parts.add(read(shape), method=method, layer=layer, candidate=candidate)
            parts.measure(measured, method=method, layer=layer)
        made = parts.explanations() if case.given else []
        rows = [{column: getattr(row, column) for column in _COLUMNS} for row in made]
        summary = Variant.of(PageNotes(boxes=boxes, pieces=case.pieces))
        prepared.append(Prepared(page, None, summary, rows))
    return _Encoded(prepared, images, pack(arrays) if arrays else None)


def _require_upright(case: Case, unturned: Shape) -> None:
    """Only a map's shape can show that the model saw the photo as its EXIF tag turns it."""
    for given in case.given:
        try:
            given.read(unturned)
        except USER_ERRORS:
            continue
        message = _(
            "The image %(name)s is turned by its EXIF tag, which PIL and torchvision ignore, so "
            "its maps may be those of the unturned image. Give it as the model saw it, as an "
            "array or a file without the tag.",
            name=case.name,
        )
        raise UserError(message)


def _with_files(files: FileStore, encoded: _Encoded) -> list[Prepared]:
    packs = [(encoded.pack, ".npz")] if encoded.pack else []
    given = [*packs, *((image.content, image.suffix) for image in encoded.images)]
    named = [(name_of(content, suffix), content) for content, suffix in given]
    files.put_all(dict(named))
    names = (name for name, _content in named)
    file = next(names) if packs else None
    return [
        each._replace(file=file, page=each.page._replace(image=each.page.image or next(names)))
        for each in encoded.prepared
    ]
