"""Places, completion and organisers' seats, as schema 0001 stored them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from annotator.core.home import Home
from annotator.core.tokens import hash_token
from annotator.studies import places
from annotator.studies.participants import participants_of
from annotator.studies.tables import Study

THEN = """
UPDATE study SET open_link_hash = '{link}', open_link_places = 4 WHERE id = 3;
INSERT INTO participant
  (study_id, number, name, external_id, role, simulated, link_hash, created_at, joined_at)
VALUES
  (3, 90, NULL, '5f1a', 'participant', 0, 'a', '2026-01-01 10:00:00', NULL),
  (3, 91, 'organiser', NULL, 'participant', 0, 'b', '2026-01-01 10:00:00', '2026-01-01 10:00:00'),
  (1, 92, 'organiser', NULL, 'participant', 0, 'c', '2026-01-01 10:00:00', '2026-01-01 10:20:00');
"""
FINISHED = """
SELECT participant_id FROM rater
WHERE turns = (SELECT count(DISTINCT position) FROM rating_judgment WHERE rater_id = participant_id)
"""


def test_places_left_finished_raters_and_own_seats_carry_over(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("0.1.0.zip"), tmp_path / "old")
    with closing(sqlite3.connect(tmp_path / "old" / "blindmark.db")) as database:
        database.executescript(THEN.format(link=hash_token("published")))
        finished = {row[0] for row in database.execute(FINISHED)}
    with Home(tmp_path / "old") as home, home.session() as session:
        study = session.get(Study, 3)
        people = [p for n in range(1, 5) for p in participants_of(session, session.get(Study, n))]
        assert study.open_link_places - places.places_taken(session, study) == 4
        assert {person.id for person in people if person.finished_at} == finished != set()
        entrances = {person.number: person.entrance for person in people if person.number >= 90}
        assert entrances == {90: "prolific", 91: "organiser", 92: "invitation"}
        places.set_places(session, study, 9)
        assert study.open_link_hash == hash_token("published")
