"""Join KoDocXAI's public labels to the AI-Hub pages that a collection holds."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.formats.folders import Skip
from annotator.formats.readers.file_page import clean
from annotator.formats.readers.kodocxai import Record
from annotator.formats.readers.recognition import WordFile
from annotator.pages.tables import Collection, Page
from assessment.language import gettext as _


def join_layer(
    session: Session, collection: str, file: WordFile, joined: set[tuple[int, str]]
) -> tuple[int, list[Skip]]:
    """Store each record as its annotator's labels. Returns the pages changed, and the refusals.

    `joined` gathers the pages and annotators of one import, whose records may not differ.
    """
    source = file.source
    changed, absent, reasons = 0, [], []
    pages = select(Page).join(Collection).where(Collection.name == collection)
    for record in file.records:
        name = clean(record.doc_id)
        if page := session.scalar(pages.where(Page.name == name)):
            try:
                changed += _join(page, record, source.name, joined)
            except UserError as error:
                reasons.append(str(error))
            session.commit()
        else:
            absent.append(name)
    if absent:
        reason = _(
            "%(name)s labels %(count)d pages that the collection does not have, starting with "
            "%(page)s. Import their images and label files, then this file again.",
            name=source.name,
            count=len(absent),
            page=absent[0],
        )
        reasons.append(reason)
    return changed, [Skip(source.name, reason) for reason in reasons]


def _join(page: Page, record: Record, name: str, joined: set[tuple[int, str]]) -> bool:
    expected = record.source.label_sha256
    if expected and expected.lower() != page.meta.get("label_sha256"):
        message = _(
            "%(name)s: the label file of %(page)s is not the one that was annotated, as its "
            "SHA-256 differs. Import that file exactly as it was published.",
            name=name,
            page=page.name,
        )
        raise UserError(message)
    annotator = clean(record.annotator)
    try:
        labels = page.labels | {annotator: record.labels(page.words)}
    except KeyError as error:
        message = _(
            "%(name)s refers to a word (id, occurrence) = %(word)s, which %(page)s does not have.",
            name=name,
            word=error,
            page=page.name,
        )
        raise UserError(message) from None
    is_new = labels != page.labels
    if is_new and (page.id, annotator) in joined:
        message = _(
            "%(name)s has a second, different record of %(page)s by %(annotator)s. Remove one, or "
            "give each its own annotator.",
            name=name,
            page=page.name,
            annotator=annotator,
        )
        raise UserError(message)
    joined.add((page.id, annotator))
    page.labels = labels
    return is_new
