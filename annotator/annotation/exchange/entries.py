"""Reading annotations from Blindmark JSONL, or from the labels that came with the pages."""

from collections.abc import Callable
from datetime import UTC
from typing import NamedTuple

from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.drafts import check_labels, label_drafts
from annotator.annotation.exchange.lines import Line, Provenance, unread_keys
from annotator.core import limits
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.core.validation import validate
from annotator.pages.names import PageNames
from annotator.pages.operations import find_collection, pages_of
from annotator.studies.tables import Study
from assessment.files.grids import json_records
from assessment.files.text import decode
from assessment.language import gettext as _


class ImportedAnswer(NamedTuple):
    page_id: int
    draft: Draft
    provenance: Provenance


def check_size(content: bytes, name: str) -> None:
    if len(content) > limits.WORD_FILE_BYTES:
        most = limits.WORD_FILE_BYTES // limits.MEGABYTE
        raise UserError(
            _("%(name)s is over the limit of %(limit)d MB. Split it.", name=name, limit=most)
        )


def read_entries(
    session: Session,
    study: Study,
    content: bytes,
    *,
    name: str,
    encoding: str | None = None,
    warn: Callable[[str], None] = lambda _note: None,
) -> list[ImportedAnswer]:
    """Every line of a Blindmark JSONL file, checked against its page. One bad line refuses all."""
    design = design_of(study)
    pages = PageNames(pages_of(session, find_collection(session, design.collection)))
    entries = []
    unread: set[str] = set()
    for number, data in json_records(decode(content, name=name, encoding=encoding), name=name):
        try:
            entries.append(_entry(design, pages, validate(Line, data)))
        except UserError as error:
            raise UserError(
                _("%(name)s, line %(line)d: %(cause)s", name=name, line=number, cause=error)
            ) from None
        unread |= unread_keys(data)
    if not entries:
        raise UserError(_("%(name)s is empty.", name=name))
    if unread:
        keys = ", ".join(sorted(unread)[:30])
        warn(_("%(name)s: these keys were not read: %(keys)s.", name=name, keys=keys))
    return entries


def _entry(design: AnnotationDesign, pages: PageNames, line: Line) -> ImportedAnswer:
    name = line.doc_id.strip()
    if (page := pages.find(name)) is None:
        raise UserError(
            _("“%(pages)s” has no page called %(name)s.", pages=design.collection, name=name)
        )
    draft = line.drafts(design.fields, page)
    if line.created_at and line.created_at.tzinfo:
        line.created_at = line.created_at.astimezone(UTC).replace(tzinfo=None)
    provenance = Provenance(**line.model_dump(include=set(Provenance.model_fields)))
    return ImportedAnswer(page.id, draft, provenance)


def label_entries(session: Session, study: Study, author: str) -> list[ImportedAnswer]:
    """The labels by `author` that came with the collection's files."""
    design = design_of(study)
    author = check_labels(session, design, clean_name(author))
    collection = find_collection(session, design.collection)
    return [
        ImportedAnswer(page.id, label_drafts(design, page, author), Provenance(annotator=author))
        for page in pages_of(session, collection)
        if author in page.labels
    ]
