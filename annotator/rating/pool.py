"""The explanations that a design can draw on."""

import hashlib
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, null, select
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.pages.tables import Page
from annotator.rating.designs import RatingDesign, design_of
from annotator.runs.operations import find_run
from annotator.runs.tables import Explanation, Run
from annotator.runs.unratable import unratable_in
from annotator.stimuli.stimulus import STIMULI
from annotator.studies.tables import Study
from assessment.design.trials import Offer
from assessment.files.tables import natural_order
from assessment.language import N_
from assessment.language import gettext as _

# A run's own control. As a main item it would be an easy one and flatter agreement.
RANDOM = "random"
_TWIN = N_("another page has the very same image, and stands for both")

_FILTERS = {
    "methods": Explanation.method,
    "layers": Explanation.layer,
    "targets": Explanation.target,
}


def runs_of(session: Session, references: Iterable[str]) -> list[Run]:
    runs = list(dict.fromkeys(find_run(session, reference) for reference in references))
    if len({run.kind for run in runs}) > 1:
        raise UserError(_("A study shows runs of one kind. Choose runs that are alike."))
    for run in runs:
        if run.state == "running":
            raise UserError(_("The run “%(name)s” is not finished yet.", name=run.name))
    return runs


def has_runs(study: Study) -> bool:
    """A draft from release 0.1.0 can have lost one. A later run of that name is another run."""
    return len(study.sources) == len(design_of(study).runs)


def require_runs(study: Study) -> None:
    if not has_runs(study):
        raise UserError(_("A run of this study was deleted. Edit the design, and choose its runs."))


def _of_runs(runs: Sequence[Run]) -> ColumnElement[bool]:
    return Explanation.run_id.in_([run.id for run in runs])


def levels_of(session: Session, runs: Sequence[Run]) -> dict[str, list[str]]:
    """The methods, layers and targets that the runs offer."""
    rows = session.execute(select(*_FILTERS.values()).where(_of_runs(runs)).distinct()).all()
    return {name: natural_order(row[i] for row in rows) for i, name in enumerate(_FILTERS)}


def chosen_levels(design: RatingDesign, levels: dict[str, list[str]]) -> dict[str, list[str]]:
    """The levels that the design names, or else all but the random method."""
    return {
        name: [_match(name, wanted, offered) for wanted in getattr(design, name)]
        or [level for level in offered if (name, level) != ("methods", RANDOM)]
        for name, offered in levels.items()
    }


def model_name(run: Run) -> str:
    return run.model.name if run.model else run.name


class Pool(NamedTuple):
    offers: list[Offer]
    #: The method and the reason of each that fits the design and cannot be rated.
    barred: list[tuple[str, str]]
    #: The offers whose maps are all zero.
    blank: set[int]


def pool_of(session: Session, runs: Sequence[Run], design: RatingDesign) -> Pool:
    query = (
        select(Explanation.id, Page.image, Explanation.target, Explanation.method)
        .add_columns(Explanation.layer, Explanation.correct, Explanation.run_id)
        .add_columns(Page.id, Page.document_id)
        .join(Page, Page.id == Explanation.page_id)
        .where(_of_runs(runs))
    )
    for name, chosen in chosen_levels(design, levels_of(session, runs)).items():
        query = query.where(_FILTERS[name].in_(chosen))
    origins = {run.id: (run.name, run.model.digest if run.model else run.name) for run in runs}
    has_classes = STIMULI.load(runs[0].kind).answers_are_classes
    query = query.add_columns(
        Explanation.candidates if design.protocol.needs_candidates else null()
    )
    readings = _readings(session, runs) if runs[0].kind == "kie" else {}
    fitting = [
        Offer._make(
            (*row, *origins[run], answers or (), has_classes, str(document), readings.get(page, ""))
        )
        for *row, run, page, document, answers in session.execute(query)
    ]
    barred, blank = unratable_in(session, runs)
    if design.once_per_prediction:
        barred = _twins(fitting) | barred
    pool = [offer for offer in fitting if offer.id not in barred]
    if not pool:
        raise UserError(_("The runs hold no explanation that fits the design and can be rated."))
    return Pool(pool, [(c.method, barred[c.id]) for c in fitting if c.id in barred], blank)


def _readings(session: Session, runs: Sequence[Run]) -> dict[int, str]:
    """A digest of the words of each page that shares its image, as two OCRs of one scan do."""
    is_explained = Page.id.in_(select(Explanation.page_id).where(_of_runs(runs)))
    shared = select(Page.image).where(is_explained).group_by(Page.image).having(func.count() > 1)
    query = select(Page.id, Page.words).where(is_explained, Page.image.in_(shared))
    return {
        page: hashlib.sha256(repr([(word.text, word.box) for word in words]).encode()).hexdigest()
        for page, words in session.execute(query)
    }


def _twins(offers: Sequence[Offer]) -> dict[int, str]:
    """Those that repeat an earlier one of their run, on another page with the same image."""
    firsts: dict[tuple[str, ...], int] = {}
    for offer in sorted(offers, key=attrgetter("id")):
        firsts.setdefault(
            (offer.run, offer.page, offer.target, offer.method, offer.layer), offer.id
        )
    return dict.fromkeys({offer.id for offer in offers}.difference(firsts.values()), _TWIN)


def _match(setting: str, wanted: str, offered: list[str]) -> str:
    if (level := spelled(wanted, offered)) not in offered:
        raise UserError(
            _(
                "%(setting)s: the runs have no “%(name)s”. They have: %(offered)s.",
                setting=setting,
                name=wanted,
                offered=", ".join(offered),
            )
        )
    return level
