"""Drawing a study's sample from its runs, and fixing what each item shows."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.pages.tables import Page
from annotator.rating.designs import Design, design_of
from annotator.rating.pictures import Look, region_of
from annotator.rating.pool import pool_of, runs_of
from annotator.rating.seats import stored_order
from annotator.rating.tables import Item, Sample
from annotator.runs.tables import Explanation, Run
from annotator.studies.tables import Study
from assessment.design.ordering import Entry, order_for
from assessment.design.sampling import FACTOR_NAMES, Drawn, draw_sample
from assessment.language import gettext as _
from xai_core.kie.ranking import top_words

_MAP_SIDE = 1280


class Plan(NamedTuple):
    """A sample that is not stored yet: its rows, and those that the first rater gets, in order."""

    sample: Sample
    items: list[dict[str, Any]]
    order: list[dict[str, Any]]


def sample_of(session: Session, study: Study) -> Sample:
    """The frozen sample, or the one that a draft would get if it opened now."""
    return session.get(Sample, study.id) or draw_plan(session, design_of(study), study.seed).sample


def first_order(session: Session, study: Study, limit: int) -> list[tuple[Any, Any]]:
    """What the first rater's items show, and how they look."""
    if study.state == "draft":
        order = draw_plan(session, design_of(study), study.seed).order
        return [(row["shown"], row["look"]) for row in order[:limit]]
    items = [session.get_one(Item, entry.id) for entry in stored_order(session, study, 0)[:limit]]
    return [(item.shown, item.look) for item in items]


def draw_plan(session: Session, design: Design, seed: int) -> Plan:
    runs = runs_of(session, design.runs)
    drawn, notes = draw_sample(pool_of(session, runs, design), design, seed=seed)
    pages = _pages(session, runs, {item.candidate.page for item in drawn})
    region = _region(session, runs, design, notes) if runs[0].kind == "segmentation" else "none"
    frame = Look(0, *_map_size(list(pages.values())), design.palette, region)
    numbers = {image: number for number, image in enumerate(pages)}
    rng = random.Random(f"controls {seed}")
    items = []
    for item in drawn:
        page, question = pages[item.candidate.page], design.protocol.questions[0]
        noise = rng.getrandbits(32) if item.role == "decoy" else None
        numeral = rng.randint(1, len(question.choices)) if item.role == "check" else None
        shown = _shown(item, page)
        if runs[0].kind == "kie":
            explanation = session.get_one(Explanation, item.candidate.id)
            count = design.protocol.top_words * item.explained
            shown |= _field(session, explanation, count, noise)
        look = frame._replace(
            explanation_id=item.candidate.id, explained=item.explained, noise=noise, numeral=numeral
        )
        row = {"explanation_id": item.candidate.id, "role": item.role, "group": item.group}
        row |= {"page": numbers[page.image], "expected": numeral and question.values[numeral - 1]}
        items.append({**row, "shown": shown, "look": list(look)})
    entries = [Entry(i, row["role"], row["group"], row["page"]) for i, row in enumerate(items)]
    order = [items[entry.id] for entry in order_for(design, entries, 0, seed=seed)]
    sample = Sample(
        kind=runs[0].kind,
        turns=len(order),
        roles=Counter(item.role for item in drawn),
        balance=_balance(drawn),
        notes=notes,
    )
    return Plan(sample, items, order)


def _pages(session: Session, runs: Sequence[Run], images: set[str]) -> dict[str, Page]:
    query = select(Page).where(Page.collection_id.in_([run.collection_id for run in runs]))
    return {p.image: p for p in session.scalars(query.order_by(Page.id)) if p.image in images}


def _map_size(pages: Sequence[Page]) -> tuple[int, int]:
    width, height = max(page.width for page in pages), max(page.height for page in pages)
    scale = min(1, _MAP_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _region(session: Session, runs: Sequence[Run], design: Design, notes: list[str]) -> str:
    """What is outlined. An outline that only some items had would tell their run."""
    region = design.protocol.region
    if region != "none" and not all(_knows(session, run, region) for run in runs):
        notes.append(_("No region is outlined, because the runs do not have it for every page."))
        region = "none"
    if design.without_explanation and region != "prediction":
        raise UserError(
            _("To show a map's prediction alone, outline the predicted region of a model's run.")
        )
    return region


def _knows(session: Session, run: Run, region: str) -> bool:
    """Whether each page that the run explains has a mask, or a prediction."""
    query = select(Explanation).where(Explanation.run_id == run.id, Explanation.ratable)
    if region == "truth":
        query = query.join(Page, Page.id == Explanation.page_id).order_by(Page.mask.is_not(None))
    doubtful = session.scalar(query.limit(1))
    return doubtful is None or region_of(session, doubtful, region) is not None


def _shown(item: Drawn, page: Page) -> dict[str, Any]:
    return {
        "target": item.candidate.target,
        "explained": item.explained,
        "width": page.width,
        "height": page.height,
        "value": "",
        "span": [],
        "words": [],
    }


def _field(
    session: Session, explanation: Explanation, count: int, noise: int | None
) -> dict[str, Any]:
    """The predicted value and the top words. Only ranks are told, since scores mark a method."""
    words = session.get_one(Page, explanation.page_id).words
    scores = explanation.data["scores"]
    if noise is not None:
        rng = random.Random(noise)
        scores = [None if score is None else rng.random() for score in scores]
    top = [words[index] for index in top_words(scores, count)]
    return {
        "value": explanation.data["value"],
        "span": [words[index].box for index in explanation.data["span"]],
        "words": [{"text": word.text, "box": word.box} for word in top],
    }


def _balance(drawn: Sequence[Drawn]) -> dict[str, list[tuple[Any, int]]]:
    main = [item.candidate for item in drawn if item.role == "main" and item.explained]
    return {
        factor: sorted(Counter(getattr(c, factor) for c in main).items(), key=str)
        for factor in FACTOR_NAMES
    }
