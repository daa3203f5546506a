"""Folders that Hugging Face `datasets` loads: tagged words for LayoutLM, and parses for Donut."""

import io
import json
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from annotator.annotation.answers import Span
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.exchange.answered import (
    AnsweredItem,
    AnsweredPage,
    answered_pages,
    json_line,
)
from annotator.annotation.exchange.splits import SPLITS
from annotator.annotation.exchange.tagging import tagged_page
from annotator.annotation.spans import span_text
from annotator.annotation.structure import rows_of
from annotator.core.errors import UserError
from assessment.language import gettext as _

#: The label that the losses of PyTorch and Transformers pass over.
IGNORED = -100

_PATH = re.compile(r"\w+(\.\w+)+")
_THREADS, _BATCH = 4, 16
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CARD = """
Exported from Blindmark. Load it with `datasets.load_dataset("PATH/TO/THIS/FOLDER")`.
No document is in two splits.
"""

Row = dict[str, Any]


def write_tags(items: Iterable[AnsweredItem], design: AnnotationDesign, out: IO[bytes]) -> None:
    names = ["O", *(f"{place}-{name}" for name in design.names for place in "BI")]
    numbers = {name: number for number, name in enumerate(names)}

    def row(answered: AnsweredPage) -> Row | None:
        # Nobody has said where an unreadable field without a span lies.
        answer = {name: e for name, e in answered.answer.items() if e.spans or e.status == "absent"}
        tagged = tagged_page(answered.page, answer, design)
        tags = zip(tagged["ner_tags"], tagged["secondary"], strict=True)
        labels = [IGNORED if tag is None or is_again else numbers[tag] for tag, is_again in tags]
        kept = {key: tagged[key] for key in ("tokens", "bboxes")}
        # A processor refuses a page without words.
        return kept | {"ner_tags": labels} if labels else None

    features: list[Row] = [
        {"name": "tokens", "sequence": "string"},
        {"name": "bboxes", "sequence": {"sequence": "int64"}},
        {"name": "ner_tags", "sequence": {"class_label": {"names": names}}},
    ]
    _write(items, row, features, out)


def write_parses(items: Iterable[AnsweredItem], design: AnnotationDesign, out: IO[bytes]) -> None:
    def row(answered: AnsweredPage) -> Row:
        return {
            "ground_truth": json.dumps({"gt_parse": _parse(answered, design)}, ensure_ascii=False)
        }

    _write(items, row, [{"name": "ground_truth", "dtype": "string"}], out)


def _parse(answered: AnsweredPage, design: AnnotationDesign) -> Row:
    """As CORD's: one value is a text and several a list, and a field without any has no key."""
    content, answer = Content.of_page(answered.page), answered.answer

    def values(spans: Sequence[Span]) -> str | list[str]:
        texts = [span_text(span, content) for span in spans]
        return texts[0] if len(texts) == 1 else texts

    def row(group: str, cells: Mapping[str, Sequence[Span]]) -> Row:
        return _nested([(name.removeprefix(f"{group}."), values(cells[name])) for name in cells])

    entries: list[tuple[str, object]] = []
    for unit in design.units[: len(design.units) - len(design.links)]:
        # "Unreadable" does not say which of several values is meant, and the others must stay.
        field = next(field for field in design.fields if field.name == unit[0])
        group, has_several = field.group, field.group or field.multiple
        readable = [
            n for n in unit if answer[n].spans and (has_several or answer[n].status == "ok")
        ]
        if readable and group:
            entries.append((group, [row(group, cells) for cells in rows_of(answer, readable)]))
        elif readable:
            entries.append((unit[0], values(answer[unit[0]].spans)))
    return _nested(entries)


def _nested(entries: Sequence[tuple[str, object]]) -> Row:
    """`total.cash` is the key `cash` inside `total`."""
    parse: Row = {}
    for name, value in entries:
        *outer, last = name.split(".") if _PATH.fullmatch(name) else [name]
        table: Any = parse
        for key in outer:
            table = table.setdefault(key, {}) if isinstance(table, dict) else None
        if not isinstance(table, dict) or last in table:
            raise UserError(_("Another field takes the key of %(name)s in a parse.", name=name))
        table[last] = value
    return parse


def _write(
    items: Iterable[AnsweredItem],
    row_of: Callable[[AnsweredPage], Row | None],
    features: list[Row],
    out: IO[bytes],
) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive, ExitStack() as stack:
        tables = {split: stack.enter_context(tempfile.TemporaryFile()) for split in SPLITS}
        images = []
        for number, answered in enumerate(answered_pages(items), 1):
            if row := row_of(answered):
                page, name = answered.page, f"{number:06}{answered.image.suffix}"
                images.append((f"{answered.split}/{name}", answered.image))
                about = {"id": _as_text(page.name), "document": _as_text(page.document.name)}
                tables[answered.split].write(json_line({"file_name": name} | about | row))
        _add_images(archive, images)
        filled = [split for split in SPLITS if tables[split].tell()]
        if not filled:
            raise UserError(_("No page with an answer has any words."))
        for split in filled:
            tables[split].seek(0)
            with archive.open(f"{split}/metadata.jsonl", "w", force_zip64=True) as member:
                member.writelines(tables[split])
        archive.writestr("README.md", _card(filled, features))


def _as_text(name: str) -> str:
    """Arrow would read a name that is a date as a time."""
    return f"_{name}" if _DATE.match(name) else name


def _add_images(archive: zipfile.ZipFile, images: Sequence[tuple[str, Path]]) -> None:
    """Encoding is most of an export's time, so several cores share it, a few images at a time."""
    with ThreadPoolExecutor(_THREADS) as threads:
        for start in range(0, len(images), _BATCH):
            names, paths = zip(*images[start : start + _BATCH], strict=True)
            for name, image in zip(names, threads.map(_in_colour, paths), strict=True):
                archive.writestr(name, image, zipfile.ZIP_STORED)


def _in_colour(path: Path) -> bytes:
    """Image processors expect three channels."""
    from PIL import Image

    with Image.open(path) as image:
        if image.mode == "RGB":
            return path.read_bytes()
        file = io.BytesIO()
        image.convert("RGB").save(file, image.format, quality=95, compress_level=1)
        return file.getvalue()


def _card(splits: Sequence[str], features: list[Row]) -> str:
    """Its front matter is YAML, of which JSON is a part."""
    common = [{"name": "image", "dtype": "image"}]
    common += [{"name": name, "dtype": "string"} for name in ("id", "document")]
    config = {
        "config_name": "default",
        "data_files": [{"split": split, "path": f"{split}/*"} for split in splits],
        "features": common + features,
    }
    return f"---\nconfigs: {json.dumps([config], ensure_ascii=False)}\n---\n{_CARD}"
