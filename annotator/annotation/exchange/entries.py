"""Reading annotations from Blindmark JSONL, or from the labels that came with the pages."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft
from annotator.annotation.content import Content, contents_of
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.exchange.line_answers import answer_of, unread_keys
from annotator.annotation.labels import check_labels, label_answer
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.core.validation import validate
from annotator.pages.names import PageNames
from annotator.studies.tables import Study
from assessment.files.blindmark_lines import Line, Provenance, read_lines
from assessment.files.text import decode
from assessment.language import gettext as _


class ImportedAnswer(NamedTuple):
    page_id: int
    draft: Draft
    provenance: Provenance
    #: The person's earlier revisions, oldest first, in an export of everyone's work.
    earlier: Sequence["ImportedAnswer"] | None = None


def moment(time: datetime | None) -> datetime | None:
    """What tells one revision from another: its time to the millisecond, all that pandas keeps."""
    return time and time.replace(microsecond=time.microsecond // 1000 * 1000)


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
    pages = PageNames(contents_of(session, design, study.id))
    unread, typed = set[str](), list[str]()

    def parse(data: dict[str, Any]) -> ImportedAnswer:
        entry = _entry(design, pages, line := validate(Line, data))
        # An export states its format, and has the pages' own names.
        if "format" not in data:
            typed.append(line.doc_id)
        unread.update(unread_keys(data))
        if line.earlier is None:
            return entry
        revisions = (line.model_copy(update=dict(revision)) for revision in line.earlier)
        return entry._replace(earlier=[_entry(design, pages, revision) for revision in revisions])

    entries = read_lines(decode(content, name=name, encoding=encoding), parse, name=name)
    if not entries:
        raise UserError(_("%(name)s is empty.", name=name))
    pages.refuse_bare_namesakes(typed)
    if unread:
        keys = ", ".join(sorted(unread)[:30])
        warn(_("%(name)s: these keys were not read: %(keys)s.", name=name, keys=keys))
    return entries


def _entry(design: AnnotationDesign, pages: PageNames[Content], line: Line) -> ImportedAnswer:
    if (content := pages.find(name := line.doc_id)) is None:
        raise UserError(
            _("“%(pages)s” has no page called %(name)s.", pages=design.collection, name=name)
        )
    if line.created_at and line.created_at.tzinfo:
        line.created_at = line.created_at.astimezone(UTC).replace(tzinfo=None)
    if line.annotator is not None:
        line.annotator = clean_name(line.annotator)
    provenance = Provenance(**line.model_dump(include=set(Provenance.model_fields)))
    return ImportedAnswer(content.pages[0].id, answer_of(line, design, content), provenance)


def label_entries(
    session: Session, study: Study, author: str, warn: Callable[[str], None]
) -> list[ImportedAnswer]:
    """The labels by `author` that came with the collection's files."""
    design = design_of(study)
    author, warnings = check_labels(session, design, clean_name(author))
    for warning in warnings:
        warn(warning)
    return [
        ImportedAnswer(
            content.pages[0].id, label_answer(design, content, author), Provenance(annotator=author)
        )
        for content in contents_of(session, design, study.id)
        if any(author in page.labels for page in content.pages)
    ]
