"""Drawing a study's sample from its runs, and fixing what each item shows."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.home import Home, home_of
from annotator.core.side_process import compute_apart
from annotator.formats.words import Word, hull, lines
from annotator.kie.stored import WordEvidence
from annotator.pages.tables import Page
from annotator.rating.basis import Basis, basis_of
from annotator.rating.designs import RatingDesign, design_of
from annotator.rating.pictures import Look, region_of
from annotator.rating.pool import pool_of, require_runs, runs_of
from annotator.rating.seats import stored_order
from annotator.rating.tables import FrozenSample, Trial
from annotator.runs.operations import count_explanations, finished_pages
from annotator.runs.tables import Explanation, Run
from annotator.studies.tables import Study
from annotator.translations import in_every_language
from assessment.design.ordering import Turn, order_for
from assessment.design.sampling import FACTOR_NAMES, Drawn, draw_sample
from assessment.language import gettext as _
from xai_core.kie.ranking import top_words

PREVIEWED = 200
_QUICK_POOL = 20_000  # explanations, which take about a second
_MAP_SIDE = 1280
_BATCH = 500


class DraftSample(NamedTuple):
    """A sample that is not stored yet: its rows, and those that the preview shows, in order."""

    sample: FrozenSample
    items: list[dict[str, Any]]
    order: list[dict[str, Any]]
    basis: Basis


def sample_of(session: Session, study: Study) -> FrozenSample:
    """The frozen sample, or the one that a draft would get if it opened now."""
    return session.get(FrozenSample, study.id) or trial_of(session, study).sample


def first_order(session: Session, study: Study) -> list[tuple[Any, Any]]:
    """What the first rater's first items show, and how they look."""
    if study.state == "draft":
        return [(row["shown"], row["look"]) for row in trial_of(session, study).order]
    entries = stored_order(session, study, _preview_seat(design_of(study)))[:PREVIEWED]
    items = [session.get_one(Trial, entry.id) for entry in entries]
    return [(item.shown, item.look) for item in items]


def trial_of(session: Session, study: Study) -> DraftSample:
    """A draft's plan, without its items. The overview and the preview ask for it many times."""
    require_runs(study)
    design = design_of(study)
    runs = tuple((run.id, finished_pages(session, run)) for run in runs_of(session, design.runs))
    return _kept_trial(home_of(session), design, study.seed, runs)


@lru_cache(maxsize=16)
def _kept_trial(home: Home, design: RatingDesign, seed: int, _runs: Hashable) -> DraftSample:
    with home.session() as session:
        return try_drawing(session, design, seed)


def try_drawing(session: Session, design: RatingDesign, seed: int) -> DraftSample:
    """A plan without its items. A large one is drawn apart, where no save waits for it."""
    runs = runs_of(session, design.runs)
    if sum(count_explanations(session, run) for run in runs) <= _QUICK_POOL:
        return _without_items(draw_plan(session, design, seed))
    home = home_of(session)
    return compute_apart(partial(_draw_apart, home.root, home.database_url, design, seed))


def _draw_apart(
    root: Path, database_url: str | None, design: RatingDesign, seed: int
) -> DraftSample:
    with Home(root, database_url) as home, home.session() as session:
        return _without_items(draw_plan(session, design, seed))


def _without_items(plan: DraftSample) -> DraftSample:
    return plan._replace(items=[], order=plan.order[:PREVIEWED])


def _preview_seat(design: RatingDesign) -> int:
    """The first rater's part in nobody's order, or an organiser could follow them item by item."""
    return -design.raters


def draw_plan(session: Session, design: RatingDesign, seed: int) -> DraftSample:
    runs = runs_of(session, design.runs)
    pool = pool_of(session, runs, design)
    drawn, notes, _unpaired = chosen = draw_sample(pool.candidates, design, seed=seed)
    pages = _pages(session, runs, {item.candidate.page for item in drawn})
    region = _region(session, runs, design, notes) if runs[0].kind == "segmentation" else "none"
    frame = Look(0, *_map_size(list(pages.values())), design.palette, region)
    items = list(_rows(design, drawn, pages, frame, seed))
    if runs[0].kind == "kie":
        _add_fields(session, items, design.protocol.top_words)
    entries = [Turn(i, row["role"], row["group"], row["page"]) for i, row in enumerate(items)]
    order = [
        items[entry.id] for entry in order_for(design, entries, _preview_seat(design), seed=seed)
    ]
    sample = FrozenSample(
        kind=runs[0].kind,
        turns=len(order),
        roles=Counter(item.role for item in drawn),
        balance=_balance(drawn),
        notes=list(map(in_every_language, notes)),
    )
    return DraftSample(sample, items, order, basis_of(design, runs, pool, chosen))


def _pages(session: Session, runs: Sequence[Run], images: set[str]) -> dict[str, Page]:
    query = select(Page).where(Page.collection_id.in_([run.collection_id for run in runs]))
    return {p.image: p for p in session.scalars(query.order_by(Page.id)) if p.image in images}


def _map_size(pages: Sequence[Page]) -> tuple[int, int]:
    width, height = max(page.width for page in pages), max(page.height for page in pages)
    scale = min(1, _MAP_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _region(
    session: Session, runs: Sequence[Run], design: RatingDesign, notes: list[Callable[[], str]]
) -> str:
    """What is outlined. An outline that only some items had would tell their run."""
    region = design.protocol.region
    if region != "none" and not all(_knows(session, run, region) for run in runs):
        notes.append(
            lambda: _("No region is outlined, because the runs do not have it for every page.")
        )
        region = "none"
    if design.without_explanation and region != "prediction":
        raise UserError(
            _("To show a map's prediction alone, outline the predicted region of a model's run.")
        )
    return region


def _knows(session: Session, run: Run, region: str) -> bool:
    """Whether each page that the run explains has a mask, or a prediction."""
    query = select(Explanation).where(Explanation.run_id == run.id)
    if region == "truth":
        query = query.join(Page, Page.id == Explanation.page_id).order_by(Page.mask.is_not(None))
    doubtful = session.scalar(query.limit(1))
    return doubtful is None or region_of(session, doubtful, region) is not None


def _rows(
    design: RatingDesign, drawn: Sequence[Drawn], pages: dict[str, Page], frame: Look, seed: int
) -> Iterator[dict[str, Any]]:
    rng = random.Random(f"controls {seed}")
    numbers = {image: number for number, image in enumerate(pages)}
    values = design.protocol.questions[0].values
    for candidate, role, group, explained in drawn:
        page = pages[candidate.page]
        look = frame._replace(
            explanation_id=candidate.id,
            explained=explained,
            noise=rng.getrandbits(32) if role == "decoy" else None,
            numeral=rng.randint(1, len(values)) if role == "check" else None,
        )
        shown = {"target": candidate.target, "explained": explained, "value": ""}
        yield {
            "explanation_id": candidate.id,
            "role": role,
            "group": group,
            "page": numbers[candidate.page],
            "expected": look.numeral and values[look.numeral - 1],
            "shown": {**shown, "width": page.width, "height": page.height, "span": [], "words": []},
            "look": list(look),
        }


def _add_fields(session: Session, items: Sequence[dict[str, Any]], count: int) -> None:
    words_of = lru_cache(maxsize=1)(lambda page_id: session.get_one(Page, page_id).words)
    # Explanations are numbered page by page.
    ordered = sorted(items, key=itemgetter("explanation_id"))
    for start in range(0, len(ordered), _BATCH):
        batch = ordered[start : start + _BATCH]
        wanted = Explanation.id.in_({row["explanation_id"] for row in batch})
        found = {each.id: each for each in session.scalars(select(Explanation).where(wanted))}
        for row in batch:
            explanation, look = found[row["explanation_id"]], Look._make(row["look"])
            row["shown"] |= _field(explanation, words_of(explanation.page_id), look, count)


def _field(explanation: Explanation, words: list[Word], look: Look, count: int) -> dict[str, Any]:
    """The predicted value and the top words. Only ranks are told, since scores mark a method."""
    evidence = explanation.data.read(WordEvidence)
    scores = evidence.scores if look.explained else []
    if look.noise is not None:
        rng = random.Random(look.noise)
        scores = [None if score is None else rng.random() for score in scores]
    span = [words[index] for index in evidence.span]
    top = [words[index] for index in top_words(scores, count)]
    return {
        "value": evidence.value,
        "span": [hull(span[index].box for index in line) for line in lines(span)],
        "words": [{"text": word.text, "box": word.box} for word in top],
    }


def _balance(drawn: Sequence[Drawn]) -> dict[str, list[tuple[Any, int]]]:
    main = [item.candidate for item in drawn if item.role == "main" and item.explained]
    return {
        factor: sorted(Counter(getattr(c, factor) for c in main).items(), key=str)
        for factor in FACTOR_NAMES
    }
