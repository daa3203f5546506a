"""Drawing a study's sample from its runs: for good as it opens, or tentatively for a draft."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy.orm import Session

from annotator.core.home import Home, home_of
from annotator.core.side_process import compute_apart
from annotator.rating.basis import Basis, basis_of
from annotator.rating.designs import RatingDesign, design_of
from annotator.rating.freezing import FrozenTrial, freeze
from annotator.rating.pool import pool_of, require_runs, runs_of
from annotator.rating.questionnaires import questionnaire_rows
from annotator.rating.sizing import sized
from annotator.rating.tables import Balance, FrozenSample
from annotator.runs.operations import count_explanations, stamp_of
from annotator.studies.tables import Study
from annotator.translations import in_every_language
from assessment.design.allocation import arms_among
from assessment.design.ordering import order_for
from assessment.design.sampling import FACTOR_NAMES
from assessment.design.trials import Sample, Turn
from assessment.questions.questionnaire import QUESTIONNAIRE

_PREVIEWED = 200
_OF_TURN = ("role", "group", "page", "arm", "stage", "follows")
_QUICK_POOL = 20_000  # explanations, which take about a second


class DraftSample(NamedTuple):
    """A sample that is not stored yet: its trials by number, and each arm's previewed order."""

    #: With its protocol fitted to the runs, and its numbers of items and raters.
    design: RatingDesign
    sample: FrozenSample
    trials: dict[int, FrozenTrial]
    orders: list[list[Turn]]
    basis: Basis


def sample_of(session: Session, study: Study) -> FrozenSample:
    """The frozen sample, or the one that a draft would get if it opened now."""
    return session.get(FrozenSample, study.id) or draft_of(session, study).sample


def draft_of(session: Session, study: Study) -> DraftSample:
    """With the previewed trials only. The overview and the preview ask for it many times."""
    require_runs(study)
    design = design_of(study)
    runs = tuple((run.id, stamp_of(session, run)) for run in runs_of(session, design.runs))
    return _kept_draft(home_of(session), design, study.seed, runs)


@lru_cache(maxsize=16)
def _kept_draft(home: Home, design: RatingDesign, seed: int, _runs: Hashable) -> DraftSample:
    with home.session() as session:
        return try_drawing(session, design, seed)


def try_drawing(session: Session, design: RatingDesign, seed: int) -> DraftSample:
    """A large sample is drawn in another process, where no save waits for it."""
    runs = runs_of(session, design.runs)
    if sum(count_explanations(session, run) for run in runs) <= _QUICK_POOL:
        return _previewed(draw(session, design, seed))
    home = home_of(session)
    return compute_apart(partial(_draw_apart, home.root, home.database_url, design, seed))


def _draw_apart(root: Path, url: str | None, design: RatingDesign, seed: int) -> DraftSample:
    with Home(root, url) as home, home.session() as session:
        return _previewed(draw(session, design, seed))


def _previewed(draft: DraftSample) -> DraftSample:
    orders = list(map(previewed_part, draft.orders))
    trials = {turn.id: draft.trials[turn.id] for order in orders for turn in order}
    return draft._replace(trials=trials, orders=orders)


def previewed_part(order: Sequence[Turn]) -> list[Turn]:
    return [t for place, t in enumerate(order) if place < _PREVIEWED or t.role == QUESTIONNAIRE]


def preview_orders(design: RatingDesign, trials: Sequence[Turn], seed: int) -> list[list[Turn]]:
    """Each arm's first part in nobody's order, or an organiser could follow a rater's items."""
    arms = len({trial.arm for trial in trials if trial.role == "main"})
    return [order_for(design, trials, arm - arms * design.raters, seed=seed) for arm in range(arms)]


def draw(session: Session, design: RatingDesign, seed: int) -> DraftSample:
    runs = runs_of(session, design.runs)
    pool = pool_of(session, runs, design)
    design = design.model_copy(update={"protocol": design.protocol.fitted(pool.offers)})

    def tried(each: RatingDesign) -> Basis:
        return basis_of(each, runs, pool, each.protocol.draw(pool.offers, each, seed=seed))

    design = sized(design, tried, seed)
    drawn = design.protocol.draw(pool.offers, design, seed=seed)
    trials = dict(enumerate(freeze(session, runs, design, drawn, seed)))
    arms = arms_among(item.arm for item in drawn.main)
    for number, row in enumerate(questionnaire_rows(design, arms), len(trials)):
        trials[number] = FrozenTrial(row | {"number": number}, [])
    turns = [
        Turn(number, *map(trial.row.__getitem__, _OF_TURN)) for number, trial in trials.items()
    ]
    orders = preview_orders(design, turns, seed)
    sample = FrozenSample(
        kind=runs[0].kind,
        turns=sum(turn.role != QUESTIONNAIRE for turn in orders[0]),
        roles=_roles(drawn),
        balance=_balance(drawn),
        notes=list(map(in_every_language, drawn.notes)),
    )
    return DraftSample(design, sample, trials, orders, basis_of(design, runs, pool, drawn))


def _roles(sample: Sample) -> dict[str, int]:
    """Every version of a main trial counts. A control counts once, as a rater meets it."""
    groups = {item.group: item.role for item in sample.items if item.role != "main"}
    return {"main": len(sample.main), **Counter(groups.values())}


def _balance(sample: Sample) -> Balance:
    main = [item.offer for item in sample.main if item.explained]
    return {
        factor: sorted(Counter(getattr(offer, factor) for offer in main).items(), key=str)
        for factor in FACTOR_NAMES
    }
