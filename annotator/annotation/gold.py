"""When a page's answers become gold, and when they need an adjudicator."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, delete, exists, func, select
from sqlalchemy.orm import Session, aliased, contains_eager

from annotator.annotation.answers import Answer
from annotator.annotation.consensus import consensus
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.studies.tables import Study
from assessment.kinds import Kinds

HOLDING = ("reserved", "claimed", "answered", "reopened")
#: For each feature that makes something of gold, what deletes that, given the gold's ids.
_FORGETTERS = Kinds[Callable[[Session, Select[int]], None]](
    kie="annotator.kie.forgetting:forget_gold"
)

_same = aliased(Judgment)
#: Holds for each assignment's newest judgment.
IS_NEWEST = ~exists().where(
    _same.assignment_id == Judgment.assignment_id, _same.revision > Judgment.revision
)

# Every save and every imported line runs these, so they are built once.
_STATES = select(Assignment.state).filter_by(item_id=bindparam("item"))
_HISTORY = (
    select(Judgment)
    .join(Judgment.assignment)
    .where(Assignment.item_id == bindparam("item"), Judgment.id != bindparam("known"))
    .options(contains_eager(Judgment.assignment))
    .order_by(Judgment.id)
)
_NEWEST_GOLD = select(Gold).filter_by(item_id=bindparam("item")).order_by(Gold.id.desc()).limit(1)
_NEWEST_RULING = _NEWEST_GOLD.where(Gold.ruled.is_not(None))


class ItemStanding(NamedTuple):
    """Where an item stands."""

    #: Each annotator's newest judgment, skips included.
    judgments: list[Judgment]
    #: The newest gold that a person made, and its fields that nobody has revised since.
    ruling: Gold | None
    settled: list[str]
    #: The annotators' answers, then the ruling's fields that someone has since revised.
    rivals: list[Answer]
    agreed: Answer
    disputed: list[str]

    @property
    def last_judgment(self) -> int:
        return max((judgment.id for judgment in self.judgments), default=0)


def standing(
    session: Session, design: AnnotationDesign, item: Item, new: Judgment | None = None
) -> ItemStanding:
    """A `new` judgment is not read back, which for a long table takes as long as its checks."""
    history = [*session.scalars(_HISTORY, {"item": item.id, "known": new.id if new else 0})]
    history += [new] if new else []
    judgments = list({judgment.assignment_id: judgment for judgment in history}.values())
    rivals = [judgment.answer for judgment in judgments if not judgment.skipped]
    ruling = session.scalar(_NEWEST_RULING, {"item": item.id})
    settled: Answer = {}
    if ruling:
        later = (judgment for judgment in history if judgment.id > ruling.last_judgment)
        revised = design.with_dependents({name for judgment in later for name in judgment.revised})
        ruled = ruling.ruled or []
        settled = {name: ruling.answer[name] for name in ruled if name not in revised}
        # A later change of mind reopens the question, but never overrules the adjudicator.
        if doubted := {name: ruling.answer[name] for name in ruled if name in revised}:
            rivals.append(doubted)
    agreed, disputed = consensus(rivals, design, settled=settled)
    return ItemStanding(judgments, ruling, list(settled), rivals, agreed, disputed)


def settle(
    session: Session, design: AnnotationDesign, item: Item, new: Judgment | None = None
) -> None:
    """Bring the item's places, state and gold up to date with its judgments."""
    states = session.scalars(_STATES, {"item": item.id}).all()
    item.taken = sum(state in HOLDING for state in states)
    item.revision += 1
    now = standing(session, design, item, new)
    answered = [judgment for judgment in now.judgments if not judgment.skipped]
    has_enough = now.ruling or item.referred or len(answered) >= max(item.wanted, 1)
    if "reopened" in states or not has_enough:
        item.state = "waiting"
    elif now.disputed or item.referred:
        item.state = "disputed"
    else:
        item.state = "gold"
        _derive_gold(session, item, now, answered)


def _derive_gold(
    session: Session, item: Item, now: ItemStanding, answered: Sequence[Judgment]
) -> None:
    origin = "single" if len(answered) == 1 else "agreement"
    origin = now.ruling.origin if now.ruling else origin
    newest = newest_gold(session, item)
    guideline = max((entry.guideline for entry in answered), default=1)
    same = newest and (newest.answer, newest.origin) == (now.agreed, origin)
    if same and newest and (now.ruling or newest.guideline == guideline):
        return
    simulated = any(judgment.assignment.participant.simulated for judgment in answered)
    session.add(
        Gold(
            item_id=item.id,
            answer=now.agreed,
            origin=origin,
            last_judgment=now.last_judgment,
            guideline=guideline,
            author=now.ruling.author if now.ruling else None,
            simulated=simulated or bool(now.ruling and now.ruling.simulated),
        )
    )


def withdraw(session: Session, chosen: ColumnElement[bool]) -> None:
    """Delete this gold, and all that was made of it."""
    for feature in _FORGETTERS:
        _FORGETTERS.load(feature)(session, select(Gold.id).where(chosen))
    session.execute(delete(Gold).where(chosen))


def newest_gold(session: Session, item: Item) -> Gold | None:
    return session.scalar(_NEWEST_GOLD, {"item": item.id})


def adjudicated_answer(session: Session, item: Item) -> Answer:
    """What the newest ruling decided, if an adjudicator made it."""
    ruling = session.scalar(_NEWEST_RULING, {"item": item.id}) if item.state == "gold" else None
    return ruling.answer if ruling and ruling.origin == "adjudication" else {}


def gold_rows(study: Study) -> Select[Item, Gold]:
    """The items that have gold, each with it, in the study's order."""
    newest = select(func.max(Gold.id)).where(Gold.item_id == Item.id).correlate(Item)
    query = select(Item, Gold).join(Gold, Gold.id == newest.scalar_subquery())
    return query.where(Item.study_id == study.id, Item.state == "gold").order_by(Item.position)
