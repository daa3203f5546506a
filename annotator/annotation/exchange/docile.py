"""Writes DocILE: for each item a PDF, its words as docTR gives them, and its annotations."""

import io
import json
import math
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, NamedTuple

from annotator.annotation.answers import Span
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.entities import Origins
from annotator.annotation.exchange.answered import AnsweredItem, FileStems, json_line
from annotator.annotation.labels import labels_by
from annotator.annotation.spans import span_parts
from annotator.formats.labels import REST, Entity, Label
from annotator.formats.words import Box, hull, lines, set_upright, text_turn
from annotator.pages.tables import Page

_DPI = 200
_INDEX_NAMES = {"validation": "val"}


class _Written(NamedTuple):
    body: dict[str, Any]
    #: A cell's group and row.
    row: tuple[str, int | None] | None
    origin: Entity | None


def write(items: Iterable[AnsweredItem], design: AnnotationDesign, out: IO[bytes]) -> None:
    stems, splits = FileStems(), defaultdict(list)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for item in items:
            stem = stems.of(item.content.name)
            splits[_INDEX_NAMES.get(item.split, item.split)].append(stem)
            pdf, ocr, rest = _as_imported(item) or (_pdf(item), None, _rest(item.content))
            archive.writestr(f"pdfs/{stem}.pdf", pdf, zipfile.ZIP_STORED)
            archive.writestr(f"ocr/{stem}.json", ocr or json_line(_ocr(item.content)))
            archive.writestr(
                f"annotations/{stem}.json", json_line(_extractions(item, design) | rest)
            )
        for name, members in splits.items():
            archive.writestr(f"{name}.json", json_line(members))


def _as_imported(item: AnsweredItem) -> tuple[bytes, bytes | None, dict[str, Any]] | None:
    """If the item is the whole of a PDF: that, its docTR file, and the rest of its annotations."""
    from annotator.formats.folders import InputFile
    from annotator.formats.scans import open_scan

    pages, first = item.content.pages, item.content.pages[0]
    if first.scan_file is None:
        return None
    path = item.files.path(first.scan_file)
    scan = open_scan(InputFile(path, first.name))
    if not (scan and scan.is_pdf and len(scan.frames) == len(pages)):
        return None
    ocr = None
    is_shared = all(page.word_file == first.word_file for page in pages)
    if first.word_file and is_shared and first.meta.get("format") == "docTR":
        ocr = item.files.path(first.word_file).read_bytes()
    rest = _rest(item.content, [frame.dpi or _DPI for frame in scan.frames])
    for entity in first.labels.get("DocILE", {}).get(REST, Label()).entities:
        rest = json.loads(entity.record or "{}")
    return path.read_bytes(), ocr, rest


def _pdf(item: AnsweredItem) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    for place, page in enumerate(item.content.pages):
        with Image.open(item.files.path(page.image)) as image:
            # Pillow stores grey and colour as JPEG, and anything else without loss.
            options = {"quality": 95} if image.mode in {"L", "RGB"} else {}
            image.save(file, "PDF", resolution=_DPI, append=place > 0, **options)
    return file.getvalue()


def _rest(content: Content, dpis: Sequence[float] = ()) -> dict[str, Any]:
    sizes = [
        [round(side * _DPI / dpi) for side in (page.width, page.height)]
        for page, dpi in zip(content.pages, dpis or [_DPI] * len(content.pages), strict=True)
    ]
    metadata = {"original_filename": content.name, "page_count": len(sizes)}
    metadata |= {"page_sizes_at_200dpi": sizes, "page_to_table_grid": {}}
    return {"line_item_headers": [], "metadata": metadata}


def _shares(box: Box, page: Page) -> list[float]:
    return [edge / side for edge, side in zip(box, (page.width, page.height) * 2, strict=True)]


def _ocr(content: Content) -> dict[str, Any]:
    return {"pages": [_ocr_page(content, place) for place in range(len(content.pages))]}


def _ocr_page(content: Content, place: int) -> dict[str, Any]:
    """Each line is a block."""
    page, words = content.pages[place], content.words_on(place)

    def geometry(indices: Sequence[int]) -> list[list[float]]:
        shares = _shares(hull(words[index].box for index in indices), page)
        return [shares[:2], shares[2:]]

    def word(index: int) -> dict[str, Any]:
        corners = dict.fromkeys(("geometry", "snapped_geometry"), geometry([index]))
        return {"value": words[index].text, "confidence": 1.0} | corners

    rows = lines(set_upright(words, text_turn(page.meta), (page.width, page.height)))
    found = [{"geometry": geometry(row), "words": list(map(word, row))} for row in rows]
    blocks = [{"geometry": line["geometry"], "lines": [line], "artefacts": []} for line in found]
    return {"page_idx": place, "dimensions": [page.height, page.width], "blocks": blocks}


def _extractions(item: AnsweredItem, design: AnnotationDesign) -> dict[str, Any]:
    origins = Origins(labels_by("DocILE", item.content), design, item.content)
    written = []
    for field in design.fields:
        for span in item.answer[field.name].spans:
            origin = origins.take(field.name, span)
            row = (field.group, span.row) if field.group else None
            bodies = [_as_given(origin)] if origin else _bodies(span, item.content)
            written += [_Written(body | {"fieldtype": field.name}, row, origin) for body in bodies]
    ids = _row_ids(written)
    for name, entity in origins.unmarkable:
        if entity.row is None or ids is None:
            written.append(_Written(_as_given(entity) | {"fieldtype": name}, None, entity))
    written.sort(key=lambda one: one.origin.number if one.origin else math.inf)
    fields, cells = [], []
    for body, row, origin in written:
        if row and ids:
            cells.append(body | {"line_item_id": ids[row]})
        elif origin and origin.row is not None:
            cells.append(body)
        else:
            fields.append(body)
    return {"field_extractions": fields, "line_item_extractions": cells}


def _row_ids(written: Sequence[_Written]) -> Mapping[object, int] | None:
    """None if the rows are still the file's, which keep its ids."""
    pairs = {(one.row, one.origin and one.origin.row) for one in written if one.row}
    rows, given = {row for row, _id in pairs}, {number for _row, number in pairs}
    if None not in given and len(pairs) == len(rows) == len(given):
        return None
    return {row: number for number, row in enumerate(sorted(rows), 1)}


def _as_given(entity: Entity) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(entity.record or "{}")
    return record | {"page": entity.page}


def _bodies(span: Span, content: Content) -> list[dict[str, Any]]:
    """A DocILE box lies on one page, so a span that runs over has one on each."""
    drawn = iter(sorted(box.page for box in span.boxes))
    by_page = defaultdict(list)
    for index, word in span_parts(span, content):
        by_page[next(drawn) if index is None else content.place_of(index)].append(word)
    return [
        {
            "bbox": _shares(hull(word.box for word in words), content.pages[place]),
            "page": place,
            "text": (len(by_page) == 1 and span.text) or " ".join(word.text for word in words),
        }
        for place, words in by_page.items()
    ]
