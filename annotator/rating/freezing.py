"""Fixing what each drawn trial shows."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.json_columns import Variant
from annotator.pages.tables import Page
from annotator.rating.designs import RatingDesign
from annotator.rating.shown import Shown
from annotator.runs.tables import Explanation, Run
from annotator.stimuli.stimulus import STIMULI, Layout, Look, Wanted
from assessment.design.trials import Drawn, Reveals, Sample
from assessment.errors import AssessmentError
from assessment.language import gettext as _

_COPIED = ("role", "group", "explained", "arm", "stage", "follows", "labels")
#: What a control changes of the trial's look, and the answer that the trial then expects.
_Control = tuple[dict[str, int], str | None]
#: Where some trials lack an explanation, one that has it shows all that they show, at their size.
_UNCOVERED: dict[Reveals, Layout] = {"input": "whole", "answer": "half", "explanation": "half"}


class FrozenTrial(NamedTuple):
    """The rows of a `Trial` and of its `Slot`s, without their study."""

    row: dict[str, Any]
    slots: list[dict[str, Any]]


def freeze(
    session: Session, runs: Sequence[Run], design: RatingDesign, sample: Sample, seed: int
) -> list[FrozenTrial]:
    task, rng = design.protocol, random.Random(f"controls {seed}")
    pages = _pages(session, runs, {drawn.offer.page for drawn in sample.items})
    # Not by its image, which a page with other words can share.
    explained = select(Explanation.id, Explanation.page_id)
    explained = explained.where(Explanation.run_id.in_([run.id for run in runs]))
    page_ids = dict(session.execute(explained).all())
    controls: list[_Control] = []
    for drawn in sample.items:
        if drawn.role == "check" and drawn.follows:
            # Its picture stays the same, as any trial's does. Only the first question is scored.
            controls.append((controls[-1][0], None))
        else:
            controls.append(_control(design, drawn, rng))
    stimulus = STIMULI.load(runs[0].kind)(
        session, runs, task.region, task.top_words, design.palette, sample.notes, task.needs_answer
    )
    wanted = [
        Wanted(
            showing,
            pages[page_ids[showing.offer.id]],
            Look(reveals=showing.reveals, enlarged=True, **look),
            drawn.slots,
        )
        for drawn, (look, _expected) in zip(sample.items, controls, strict=True)
        for showing in drawn.slots
    ]
    frozen = iter(stimulus.freeze(wanted))
    uncovers = stimulus.covers_input and any(w.look.reveals != "explanation" for w in wanted)
    images = dict.fromkeys(page.image for page in pages.values())
    page_numbers = {image: number for number, image in enumerate(images)}
    trials = []
    for number, (drawn, (_look, expected)) in enumerate(zip(sample.items, controls, strict=True)):
        slots = [(showing.offer.id, *next(frozen)) for showing in drawn.slots]
        for _id, slot, look in slots:
            slot.explained = look.reveals == "explanation"
            if uncovers and len(slots) == 1:
                slot.layout = _UNCOVERED[look.reveals]
        shown = Shown(
            step=drawn.step,
            asked=[question.name for question in task.asked(drawn)],
            options=list(drawn.options),
            slots=[shown for _id, shown, _look in slots],
        )
        row = {name: getattr(drawn, name) for name in _COPIED}
        row |= {"number": number, "page": page_numbers[drawn.offer.page], "shown": shown}
        row |= {"expected": expected, "factors": dict(drawn.factors or {})}
        slot_rows = [
            {"trial": number, "place": place, "explanation_id": source, "look": Variant.of(look)}
            for place, (source, _shown, look) in enumerate(slots)
        ]
        trials.append(FrozenTrial(row, slot_rows))
    return trials


def _pages(session: Session, runs: Sequence[Run], images: set[str]) -> dict[int, Page]:
    query = select(Page).where(Page.collection_id.in_([run.collection_id for run in runs]))
    return {p.id: p for p in session.scalars(query.order_by(Page.id)) if p.image in images}


def _control(design: RatingDesign, drawn: Drawn, rng: random.Random) -> _Control:
    if drawn.role == "decoy":
        return {"noise": rng.getrandbits(32)}, None
    if drawn.role != "check":
        return {}, drawn.expected
    question = design.protocol.asked(drawn)[0]
    keyed = question.by_key(drawn.options)
    if not (answers := [keyed[key] for key in "123456789" if key in keyed]):
        raise AssessmentError(
            _(
                "checks: an attention check names a numbered answer to the first question, and "
                "“%(name)s” has none. Put a question with choices first, or ask for 0 checks.",
                name=question.name,
            )
        )
    numeral = rng.randint(1, len(answers))
    return {"numeral": numeral}, question.decode(answers[numeral - 1], drawn.labels)
