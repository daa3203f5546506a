"""Recognise a word file by its content, read it, and say what is wrong with it."""

import csv
import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lxml import etree
from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from annotator.core import limits
from annotator.core.errors import USER_ERRORS, UserError
from annotator.formats.folders import InputFile
from annotator.formats.readers import (
    aihub,
    alto,
    azure,
    blindmark,
    clova,
    cord,
    docile,
    doctr,
    easyocr,
    funsd,
    hocr,
    kodocxai,
    label_studio,
    paddle,
    page_xml,
    sroie,
    textract,
    tsv,
    vision,
)
from annotator.formats.readers.file_page import FilePage, ShapeError, WordLimitError
from assessment.files.text import decode, read_bytes
from assessment.language import gettext as _

Reader = Callable[[Any], list[FilePage] | list[kodocxai.Record]]
_EXPORT = "Blindmark JSONL"


def _each(read: Callable[[Any], list[FilePage]]) -> Reader:
    return lambda records: [page for record in records for page in read(record)]


# A JSON file is a list of records, and is known by the keys of the first. Earlier rows win.
_JSON: list[tuple[str, Reader, list[str]]] = [
    (_EXPORT, blindmark.read, ["format doc_id words", "format doc_id pages"]),
    ("KoDocXAI", kodocxai.read, ["doc_id fields"]),
    ("DocILE", _each(docile.read), ["field_extractions"]),
    ("CORD", _each(cord.read), ["valid_line"]),
    ("CORD", _each(cord.read_row), ["file_name ground_truth"]),
    ("FUNSD", _each(funsd.read_funsd), ["form"]),
    ("XFUND", _each(funsd.read_xfund), ["documents.document"]),
    ("XFUND", funsd.read_documents, ["document img"]),
    ("AI-Hub", _each(aihub.read_public), ["Images Bbox", "Images bbox"]),
    ("AI-Hub", _each(aihub.read_administrative), ["annotations images.image.file.name"]),
    ("CLOVA", _each(clova.read), ["images requestId", "images.inferResult", "images.fields"]),
    ("docTR", _each(doctr.read), ["pages.page_idx pages.blocks", "page_idx blocks"]),
    ("EasyOCR", easyocr.read_records, ["boxes text"]),
    ("Textract", textract.read, ["Blocks", "DocumentMetadata", "JobStatus"]),
    ("Google Vision", _each(vision.read), ["responses", "textAnnotations", "fullTextAnnotation"]),
    ("Azure", _each(azure.read), ["analyzeResult", "readResult", "readResults"]),
    ("Azure", _each(azure.read), ["regions.lines", "regions textAngle", "regions orientation"]),
    ("Azure", _each(azure.read), ["recognitionResult", "recognitionResults", "lines.words unit"]),
    ("Azure", _each(azure.read), ["pages.pageNumber pages.words", "pages modelId"]),
    ("Azure", _each(azure.read), ["status createdDateTime"]),
    ("Azure", azure.read_blocks, ["lines.words lines.boundingPolygon"]),
    ("Google Vision", _each(vision.read), ["text pages.blocks pages.property"]),
    ("Google Vision", vision.read_annotations, ["description boundingPoly"]),
    ("PaddleOCR", _each(paddle.read_result), ["rec_texts", "res.rec_texts"]),
    ("Label Studio", label_studio.read, ["data annotations", "data predictions"]),
    ("Label Studio", label_studio.read, ["data completions"]),
    ("Label Studio", label_studio.read_minimal, ["*.original_width", "annotation_id annotator"]),
]
# These have no keys, and are known by how they open.
_JSON_LISTS: list[tuple[str, Reader, re.Pattern[str]]] = [
    ("EasyOCR", easyocr.read_lists, easyocr.LISTS),
    ("EasyOCR", easyocr.read_records, easyocr.STRINGS),
    ("PaddleOCR", paddle.read_lists, paddle.LISTS),
]
_XML: dict[str, tuple[str, Reader]] = {
    "alto": ("ALTO", alto.read),
    "PcGts": ("PAGE", page_xml.read),
}
_LINES: list[tuple[str, Reader, re.Pattern[str]]] = [
    ("Tesseract TSV", tsv.read, tsv.LINE),
    ("SROIE", sroie.read_lines, sroie.LINE),
    ("PaddleOCR", paddle.read_labels, paddle.LINE),
]
_WORD_SUFFIXES = (".json", ".jsonl", ".xml", ".alto", ".hocr", ".html", ".tsv", ".csv", ".txt")
_HOCR = re.compile(r"""class\s*=\s*["']?[\w ]*\bocrx?_(page|line|word)\b""")
_DECLARATION = re.compile(r"\A<\?xml[^>]*>")
# Editors that save in another encoding leave a declaration of Unicode as it was.
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)


class UnknownFormatError(UserError):
    """The file is nothing that holds words, so it has no bearing on an image of the same name."""


@dataclass
class WordFile:
    source: InputFile
    format: str
    sha256: str
    pages: list[FilePage] = field(default_factory=list)
    records: list[kodocxai.Record] = field(default_factory=list)

    @property
    def to_keep(self) -> Path | None:
        """Not an export, since erasing someone would leave their answers and notes in it."""
        return None if self.format == _EXPORT else self.source.path


def read_word_file(source: InputFile, *, encoding: str | None = None) -> WordFile:
    try:
        data = read_bytes(source.path, name=source.name, limit=limits.WORD_FILE_BYTES)
        if not encoding and (declared := _DECLARED_ENCODING.match(data)):
            encoding = declared.group(1).decode()
        text = decode(data, name=source.name, encoding=encoding)
    except USER_ERRORS:
        if source.name.lower().endswith(_WORD_SUFFIXES):
            raise
        raise _unknown(source.name) from None
    _check_item_count(text, source.name)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    kind, reader, content = _recognise(text, source.name)
    file = WordFile(source, kind, hashlib.sha256(data).hexdigest())
    for found in _read(reader, content, name=source.name, kind=kind):
        if isinstance(found, FilePage):
            file.pages.append(found)
        else:
            file.records.append(found)
    if not (file.pages or file.records):
        raise UserError(_("%(name)s is %(kind)s, but holds no pages.", name=source.name, kind=kind))
    return file


def _check_item_count(text: str, name: str) -> None:
    """Parsed, a file of tiny values takes many times its own size."""
    if max(sum(map(text.count, ",[{<")), text.count("\n") // 2) > limits.WORD_FILE_ITEMS:
        message = _(
            "%(name)s is over the limit of %(limit)d million values for a word file. Split it.",
            name=name,
            limit=limits.WORD_FILE_ITEMS // 10**6,
        )
        raise UserError(message)


def _recognise(text: str, name: str) -> tuple[str, Reader, Any]:
    start = text.lstrip()
    # If a table's first line is damaged, the next ones tell which reader can say so.
    head = start[:2000].split("\n")[: 1 if start.startswith(("<", "{", "[")) else 6]
    for kind, reader, line in _LINES:
        if any(map(line.match, head)):
            return kind, reader, text
    if start.startswith("<"):
        return _recognise_markup(start, name)
    if start.startswith(("{", "[")):
        records = _parse_json(text, name)
        for kind, reader, opening in _JSON_LISTS:
            if opening.match(start):
                return kind, reader, records
        keys = _keys(records)
        for kind, reader, signs in _JSON:
            if any(keys.issuperset(sign.split()) for sign in signs):
                return kind, reader, records
        if len(records) == 1 and len(keys & sroie.KEYS) > 1:
            return "SROIE keys", sroie.read_keys, records[0]
    raise _unknown(name)


def _unknown(name: str) -> UnknownFormatError:
    return UnknownFormatError(
        _("%(name)s is not a page image, a PDF or a word file in a known format.", name=name)
    )


def _keys(data: Any, *, depth: int = 2) -> set[str]:
    """An object's keys, also in camelCase, and those inside as `outer.inner` and `*.inner`."""
    first = data[0] if isinstance(data, list) and data else data
    if not isinstance(first, dict) or not depth:
        return set()
    inner = {
        f"{outer}.{name}"
        for key, value in first.items()
        for name in _keys(value, depth=depth - 1)
        for outer in (key, "*")
    }
    return {*first, *(to_camel(key) for key in first if "_" in key), *inner}


def _parse_json(text: str, name: str) -> list[Any]:
    """The records of a JSON list or of JSONL. A lone object is one record."""
    decoder, values, place = json.JSONDecoder(), [], 0
    try:
        while found := re.compile(r"\S").search(text, place):
            value, place = decoder.raw_decode(text, found.start())
            values.append(value)
    except json.JSONDecodeError as error:
        message = _(
            "%(name)s is not valid JSON at line %(line)d: %(cause)s.",
            name=name,
            line=error.lineno,
            cause=error.msg,
        )
        raise UserError(message) from None
    except (RecursionError, ValueError):
        message = _("%(name)s is nested too deeply, or holds an endless number.", name=name)
        raise UserError(message) from None
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def _recognise_markup(text: str, name: str) -> tuple[str, Reader, Any]:
    # The text is already decoded, so the encoding that it declares no longer applies.
    data = _DECLARATION.sub("", text).encode()
    if _HOCR.search(text):
        if not re.search(r"</(html|body)>|</div>\s*\Z", text[-2000:], re.IGNORECASE):
            raise UserError(_("%(name)s is hOCR, but it is cut short.", name=name))
        # XHTML may close its title as <title/>, which in HTML would swallow the page.
        parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
        return "hOCR", hocr.read, etree.fromstring(re.sub(rb"<title\s*/>", b"", data), parser)
    if not re.search(r"<(\w+:)?(alto|PcGts)\b", text):
        raise _unknown(name)
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        message = _("%(name)s is not valid XML: %(cause)s.", name=name, cause=error.msg)
        raise UserError(message) from None
    for element in root.iter(*(f"{{*}}{tag}" for tag in _XML)):
        return *_XML[etree.QName(element).localname], element
    raise _unknown(name)


def _read(
    reader: Reader, content: Any, *, name: str, kind: str
) -> list[FilePage] | list[kodocxai.Record]:
    """Readers index into the content freely; whatever does not fit is explained here."""
    try:
        return reader(content)
    except WordLimitError as error:
        raise error.naming(name) from None
    except ShapeError as error:
        cause = str(error)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except KeyError as error:
        cause = _("an entry has no %(key).80s", key=error)
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError, csv.Error) as error:
        cause = _("a box, a size or a text is malformed (%(cause).120s)", cause=error)
    except RecursionError:
        cause = _("it is nested too deeply")
    raise UserError(
        _("%(name)s looks like %(kind)s, but %(cause)s.", name=name, kind=kind, cause=cause)
    )
