"""Store cases that were made elsewhere, as pages or as a run: all of them, or none.

Everything is checked, and its files are stored, before the first row is. The rows then wait in a
temporary file, and go in by turns so that no rater's save waits for them.
"""

import hashlib
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from sqlalchemy import insert, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from annotator.classification.cases import Cases, Prepared, prepare
from annotator.classification.new_pages import PageRow, holds_all, page_ids, require_room
from annotator.classification.records import Brought
from annotator.core.errors import ConflictError, overtaken
from annotator.core.home import home_of
from annotator.core.json_columns import Variant
from annotator.core.names import clean_name, numbered
from annotator.erasure.deleting import start_deletion
from annotator.erasure.refusals import require_unused
from annotator.jobs.foreground import complete
from annotator.jobs.turns import committing_in_turns
from annotator.pages.operations import collection_named, collection_names, ensure_collection
from annotator.pages.tables import Collection
from annotator.runs.operations import create_run, free_name
from annotator.runs.tables import Explanation, Run, RunPage
from assessment.language import gettext as _

_PREPARING_SHARE = 0.85

Report = Callable[[float], None]


class _Ready(NamedTuple):
    pages: list[PageRow]
    fingerprint: str
    #: Can be gone through once.
    chunks: Iterable[list[Prepared]]


def bring_pages(
    session: Session, cases: Cases, *, collection: str, report: Report = lambda _share: None
) -> list[str]:
    """Returns the pages' names. Pages that are there already stay as they are. This commits."""
    with _readied(session, cases, report) as ready, _undoing(session) as made:
        target = _collection(session, collection, ready.pages, made)
        for chunk in committing_in_turns(session, ready.chunks):
            page_ids(session, target, [each.page for each in chunk])
        session.commit()
    return [page.name for page in ready.pages]


def bring_run(
    session: Session,
    cases: Cases,
    *,
    name: str,
    collection: str | None = None,
    replace: bool = False,
    report: Report = lambda _share: None,
) -> Run:
    """The same cases under the same name change nothing. This commits.

    Without a `collection`, the pages get one that is named after the run.
    """
    name = clean_name(name)
    with _readied(session, cases, report) as ready:
        earlier = session.scalar(select(Run).filter_by(name=name))
        if earlier and _is_same(earlier, ready, collection):
            return earlier
        if earlier and not replace:
            message = _(
                "The run “%(name)s” holds other explanations. Choose another name, or replace it "
                "(--replace, or replace=True).",
                name=name,
            )
            raise ConflictError(message)
        if earlier:
            require_unused(session, "run", earlier.id, name)
            session.rollback()
        with _undoing(session) as made:
            own = collection or _own_collection(session, name, earlier, ready.pages)
            target = _collection(session, own, ready.pages, made)
            is_own = not collection and (target in made or _owns(earlier, target))
            run = _store(session, cases, ready, name, target, made)
            settings = Brought(
                notes=list(cases.notes),
                fingerprint=ready.fingerprint,
                has_inputs=cases.has_inputs,
                own_collection=is_own,
            )
            clearing = earlier and start_deletion(session, earlier)
            session.flush()
            run.name, run.settings = name, Variant.of(settings)
            session.commit()
    if earlier and clearing:
        left, was_own = earlier.collection, _owns(earlier, earlier.collection)
        complete(session, clearing, quietly=True)
        if was_own and left is not target:
            _delete_unless_used(session, left)
    return run


def _is_same(earlier: Run, ready: _Ready, collection: str | None) -> bool:
    is_there = not collection or earlier.collection.name == clean_name(collection)
    return is_there and earlier.settings.read(Brought).fingerprint == ready.fingerprint


def _owns(run: Run | None, collection: Collection) -> bool:
    return bool(run and run.collection is collection and run.settings.read(Brought).own_collection)


@contextmanager
def _readied(session: Session, cases: Cases, report: Report) -> Iterator[_Ready]:
    home, fingerprint = home_of(session), hashlib.sha256(cases.kind.encode())
    pages: list[PageRow] = []
    with tempfile.TemporaryFile(dir=home.scratch.folder()) as spool:
        with closing(prepare(home.files, cases)) as chunks:
            for chunk in chunks:
                pickle.dump(chunk, spool)
                fingerprint.update(repr(chunk).encode())
                pages += (each.page for each in chunk)
                report(_PREPARING_SHARE * len(pages) / cases.count)
        end = spool.tell()

        def spooled() -> Iterator[list[Prepared]]:
            spool.seek(0)
            while spool.tell() < end:
                yield pickle.load(spool)
                report(_PREPARING_SHARE + (1 - _PREPARING_SHARE) * spool.tell() / end)

        yield _Ready(pages, fingerprint.hexdigest(), spooled())


@contextmanager
def _undoing(session: Session) -> Iterator[list[Collection | Run]]:
    """If the block fails or is interrupted, delete the rows that it lists, last first."""
    made: list[Collection | Run] = []
    try:
        yield made
    except BaseException as error:
        session.rollback()
        for row in reversed(made):
            if row in session:
                _delete_unless_used(session, row)
        if isinstance(error, IntegrityError):
            raise overtaken() from None
        raise


def _delete_unless_used(session: Session, row: Collection | Run) -> None:
    with suppress(ConflictError):
        complete(session, start_deletion(session, row), quietly=True)
    session.rollback()


def _own_collection(
    session: Session, name: str, earlier: Run | None, pages: Sequence[PageRow]
) -> str:
    for known in earlier and earlier.collection, collection_named(session, name):
        if known and holds_all(session, known, pages):
            return known.name
    return numbered(name, collection_names(session))


def _collection(
    session: Session, name: str, pages: Sequence[PageRow], made: list[Collection | Run]
) -> Collection:
    if known := collection_named(session, name):
        require_room(session, known, pages)
        return known
    made.append(new := ensure_collection(session, name))
    return new


def _store(
    session: Session,
    cases: Cases,
    ready: _Ready,
    name: str,
    collection: Collection,
    made: list[Collection | Run],
) -> Run:
    """If the process is killed meanwhile, the run's name and its note say what is left."""
    run = create_run(
        session,
        name=free_name(session, Run, None, _("%(name)s (incomplete)", name=name[:150])),
        kind=cases.kind,
        collection=collection,
        model=None,
        settings=Brought(notes=[_("Its import has not ended, or was cut short.")]),
    )
    made.append(run)
    for chunk in committing_in_turns(session, ready.chunks):
        ids = page_ids(session, collection, [each.page for each in chunk])
        pages, explanations = [], []
        for page_id, (_page, file, summary, rows) in zip(ids, chunk, strict=True):
            keys = {"run_id": run.id, "page_id": page_id}
            pages.append(keys | {"file": file, "summary": summary})
            explanations += [keys | row for row in rows]
        session.connection().execute(insert(RunPage), pages)
        session.connection().execute(insert(Explanation), explanations)
    return run
