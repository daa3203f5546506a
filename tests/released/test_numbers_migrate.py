"""A number that release 0.1.0 gave out is not given out again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import func, select

from annotator.annotation.tables import Judgment
from annotator.studies.participants import invite
from annotator.studies.tables import Study
from tests.factories.annotation import answer_next
from tests.released.unpacking import upgraded


def test_a_new_judgment_is_later_than_all_gold(request, tmp_path, monkeypatch):
    """That release's backups forget the numbers of erased judgments, which gold still names."""
    shutil.unpack_archive(Path(__file__).with_name("0.1.0.zip"), root := tmp_path / "home")
    with closing(sqlite3.connect(root / "blindmark.db")) as database, database:
        database.execute("UPDATE annotation_gold SET last_judgment = 900 WHERE id = 1")
    with upgraded(root, request, monkeypatch) as home, home.session() as session:
        [(newcomer, _token)] = invite(session, session.get(Study, 1), [None])
        answer_next(session, newcomer)
        assert session.scalar(select(func.max(Judgment.id))) == 901
