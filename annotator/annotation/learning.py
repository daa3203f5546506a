"""Teaches the learner from a study's gold, and leaves its drafts for the pages that come next.

This loads scikit-learn, so the web process never imports it. No model is stored.
"""

import logging
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft, FieldAnswer
from annotator.annotation.content import Content, content_of
from annotator.annotation.design import design_of
from annotator.annotation.drafts import learning_studies, rule_drafts, unseen_items, upright
from annotator.annotation.gold import gold_rows
from annotator.annotation.labels import from_labels
from annotator.annotation.tables import Gold, Item, WaitingDraft
from annotator.core.database import lock
from annotator.core.home import Home
from annotator.drafts.learner import Learner
from annotator.drafts.lessons import Lesson
from annotator.drafts.word_tables import WordTable
from annotator.formats.labels import Label
from annotator.studies.tables import Participant, Study

# The newest gold, up to either limit, is learned from. That bounds the time and the memory.
_MOST_LESSONS, _MOST_WORDS = 1000, 100_000
# Each annotator holds two pages. The spare ones last until the next drafts are ready.
_MOST_HELD, _SPARE_PAGES = 200, 20

log = logging.getLogger(__name__)


class StudyLearner:
    """What has been learned of one study."""

    def __init__(self, study: Study) -> None:
        self._design = design_of(study)
        self._fields = {field.name: field.multiple for field in self._design.flat_fields}
        self._lessons: dict[int, Lesson] = {}
        self._taught: set[int] = set()
        self._learner = Learner([], {})
        self._tables: dict[int, WordTable] = {}

    def learn(self, session: Session, study: Study) -> None:
        """Catch up with the gold. Only pages that are new to it are read."""
        newest = gold_rows(study).with_only_columns(Gold.id, Item.id).order_by(None)
        rows = session.execute(newest.order_by(Gold.id.desc()).limit(_MOST_LESSONS)).all()
        lessons, words = {}, 0
        for gold_id, item_id in rows:
            if lesson := self._lessons.get(gold_id) or self._lesson(session, gold_id, item_id):
                lessons[gold_id] = lesson
                words += lesson.features.shape[0]
            if words >= _MOST_WORDS:
                break
        if lessons.keys() != self._lessons.keys():
            self._learner = Learner(list(lessons.values()), self._fields)
        self._lessons, self._taught = lessons, {item_id for _gold_id, item_id in rows}

    def drafts(
        self, session: Session, items: Iterable[Item], *, at_least: int | None = None
    ) -> dict[int, Draft]:
        """By item id. A page that was learned from gets none, since that would be its own gold.

        After `at_least` items it stops once they are too many words, as long documents soon are.
        """
        drafts: dict[int, Draft] = {}
        tables, words = {}, 0
        for item in items if self._lessons else ():
            if words > _MOST_WORDS and at_least and len(drafts) >= at_least:
                break
            content = content_of(session, self._design, item)
            if item.id not in self._taught and (table := self._table(item, content)):
                drafts[item.id] = from_labels(self._learner.draft(table), self._design, content)
                if words <= _MOST_WORDS:
                    tables[item.id] = table
                words += len(table.texts)
        self._tables = tables
        return drafts

    def _lesson(self, session: Session, gold_id: int, item_id: int) -> Lesson | None:
        gold, item = session.get(Gold, gold_id), session.get(Item, item_id)
        if gold and item and (table := self._table(item, content_of(session, self._design, item))):
            flat = {name: entry for name, entry in gold.answer.items() if name in self._fields}
            return Lesson(table, _labels(flat))
        return None

    def _table(self, item: Item, content: Content) -> WordTable | None:
        if item.id in self._tables or not content.all_words():
            return self._tables.get(item.id)
        pages = [upright(page, content.words_on(place)) for place, page in enumerate(content.pages)]
        return WordTable(pages, _labels(rule_drafts(self._design, content)))


def _labels(answer: Mapping[str, FieldAnswer]) -> dict[str, Label]:
    """Drawn boxes are left out: a draft can only hold words that OCR read."""
    return {
        name: Label(
            entry.status,
            [list(span.words) for span in entry.spans if span.words],
            [list(span.words) for span in entry.secondary if span.words],
        )
        for name, entry in answer.items()
    }


class Learners:
    """Those of every open study. They compute in `background`, and write in the caller's thread."""

    def __init__(self, home: Home, background: Executor) -> None:
        self._home, self._background = home, background
        self._learners: dict[tuple[int, int], StudyLearner] = {}

    def update_drafts(self) -> None:
        with self._home.session() as session:
            # After an import or an erasure, nothing that was learned before it is used.
            studies = {(study.id, study.changes): study for study in learning_studies(session)}
        self._learners = {
            key: self._learners.get(key) or StudyLearner(study) for key, study in studies.items()
        }
        for key, study in studies.items():
            try:
                drafts = self._background.submit(self._next, study, self._learners[key]).result()
                with self._home.session() as session:
                    _offer(session, *key, drafts)
                    session.commit()
            except Exception:  # The other studies must go on learning.
                log.exception("Cannot learn the drafts of study %d", study.id)

    def _next(self, study: Study, learner: StudyLearner) -> dict[int, Draft]:
        """The drafts of the pages that will be shown soonest."""
        with self._home.session() as session:
            learner.learn(session, study)
            people = session.scalar(select(func.count()).where(Participant.study_id == study.id))
            held = min(2 * (people or 1), _MOST_HELD)
            items = session.scalars(unseen_items(study).limit(held + _SPARE_PAGES)).all()
            return learner.drafts(session, items, at_least=held)


def _offer(session: Session, study_id: int, changes: int, drafts: Mapping[int, Draft]) -> None:
    """Put them in place of the last ones, unless someone was erased since they were learned."""
    learned = WaitingDraft.study_id == study_id, WaitingDraft.learned
    offered = dict(
        session.execute(select(WaitingDraft.item_id, WaitingDraft.draft).where(*learned)).all()
    )
    if offered == drafts or (study := session.get(Study, study_id)) is None:
        return
    lock(session, study)
    if study.changes == changes:
        session.execute(delete(WaitingDraft).where(*learned))
        if rows := [{"item_id": item_id, "draft": draft} for item_id, draft in drafts.items()]:
            session.connection().execute(
                insert(WaitingDraft).values(study_id=study_id, learned=True), rows
            )
