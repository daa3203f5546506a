"""The formats that a study's annotations are written in."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import IO, NamedTuple

from annotator.annotation.design import AnnotationDesign
from annotator.annotation.exchange import docile, funsd, image_folders, kodocxai, table, tagging
from annotator.annotation.exchange.answered import AnsweredItem, json_line
from annotator.annotation.exchange.line_writing import line_of
from assessment.language import N_


class Format(NamedTuple):
    title: str
    suffix: str
    write: Callable[[Iterable[AnsweredItem], AnnotationDesign, IO[bytes]], None]
    #: It also says who skipped an item. In any other, that would pass for an empty page.
    names_annotators: bool = False
    #: The names that it cannot tell from absent ones, if they are undecided.
    needs: Callable[[AnnotationDesign], list[str]] = lambda _design: []
    #: It is a folder with splits, and a zip only in order to be sent.
    is_folder: bool = False


def _blindmark(items: Iterable[AnsweredItem], design: AnnotationDesign, out: IO[bytes]) -> None:
    for item in items:
        out.write(json_line(line_of(item, design)))


_fields, _fields_and_links = attrgetter("names"), attrgetter("all_names")

FORMATS = {
    "blindmark": Format(N_("Blindmark JSONL"), ".jsonl", _blindmark, names_annotators=True),
    "huggingface": Format(
        N_("Hugging Face dataset, for LayoutLM"),
        ".huggingface.zip",
        image_folders.write_tags,
        is_folder=True,
    ),
    "donut": Format(
        N_("Hugging Face dataset, for Donut"),
        ".donut.zip",
        image_folders.write_parses,
        needs=_fields,
        is_folder=True,
    ),
    "funsd": Format(
        N_("FUNSD JSON with images"), ".funsd.zip", funsd.write, needs=_fields_and_links
    ),
    "docile": Format(
        N_("DocILE JSON with PDFs"), ".docile.zip", docile.write, needs=_fields, is_folder=True
    ),
    "bio": Format(N_("BIO-tagged JSONL"), ".bio.jsonl", tagging.write),
    "csv": Format(N_("CSV"), ".csv", table.write, names_annotators=True),
    "kodocxai": Format(N_("KoDocXAI layer, without text"), ".layer.jsonl", kodocxai.write),
}
