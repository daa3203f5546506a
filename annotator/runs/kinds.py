"""What a kind of run supplies. One that is only ever imported needs no more than a title."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import replacing
from annotator.core.home import Home
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation, Model, Run, RunPage
from assessment.kinds import Kinds
from assessment.language import gettext as _

if TYPE_CHECKING:
    from annotator.runs.stored import ModelLayer, PageSummary
    from assessment.report.model import Section
    from xai_core.loading.preprocessing import Preprocessing


@dataclass(frozen=True)
class PageResult:
    """A page's explanations, still without their run and page, and the file that they share."""

    explanations: list[Explanation]
    summary: "PageSummary | None" = None
    file: str | None = None
    #: Asked as it is stored: whether what it was made from is still there.
    is_current: Callable[[Session], bool] = lambda _session: True


# The second argument takes the share of the page that is done, and raises if the run is cancelled.
PageExplainer = Callable[[Page, Callable[[float], None]], PageResult]


class PictureChoice(NamedTuple):
    """What to draw of a page, as it was typed. A kind reads the choices that it has."""

    extension: str
    target: str | None = None
    method: str | None = None
    view: str = "blended"
    palette: str = "blue_red"


class OwnModel(NamedTuple):
    """What `blindmark model add` was given."""

    name: str
    source: str
    weights: Path | None
    classes: Path | None
    preprocessing: "Preprocessing | None"
    #: That of the list of classes.
    encoding: str | None = None
    #: Whether a classifier's classes can hold together, if that was said.
    multi_label: bool | None = None


class RunKind:
    """Help and lists load every kind, so its module imports heavy things only inside methods."""

    #: In English, marked with `N_`.
    title: str
    #: Endpoints. Without the first, a run's page shows just its report.
    run_page = "runs.show"
    model_page: str | None = None
    new_run_page: str | None = None
    #: The kinds of job that the list of runs shows until they end.
    jobs: tuple[str, ...] = ()
    #: By "group name", such as "run maps": the "module:attribute", and a summary.
    commands: Mapping[str, tuple[str, str]] = {}

    def page_explainer(self, home: Home, run: Run) -> PageExplainer:
        """Load the run's model. Only a kind that calls `start_run` is asked."""
        raise NotImplementedError

    def sections(self, session: Session, run: Run, *, site: str, whole: bool) -> "list[Section]":
        """`site` starts each link. `whole` adds what the run's page shows a part at a time."""
        return []

    def notices(self, session: Session, run: Run) -> list[str]:
        """What must be known before any of the run's figures is read."""
        return []

    def stamp(self, session: Session, run: Run) -> int:
        """A number that changes whenever finished pages lose something, as in an erasure."""
        return 0

    def figures(self, session: Session, run: Run) -> Mapping[str, object]:
        """What `run show --json` adds."""
        return {}

    def raw_csv(self, session: Session, run: Run) -> bytes | None:
        """What the tables average, where that is more than each explanation's scores."""
        return None

    def picture(self, session: Session, page: RunPage, chosen: PictureChoice) -> bytes:
        raise UserError(_("This kind of run has no figure."))

    def barred(self, session: Session, run: Run) -> dict[int, str]:
        """By id, why some explanations that are not `ratable` are never drawn, in English."""
        return {}

    def measures_gold(self, run: Run) -> bool:
        """Whether the metrics explain the true answer, while raters see the model's explained."""
        return False

    def measured_otherwise(self, session: Session, run: Run) -> set[tuple[int, str]]:
        """The pages and targets whose metrics are not those of the explanation that raters saw."""
        return set()

    def takes_model(self, own: OwnModel) -> bool:
        """Kinds are asked from the end of the registry, so one can take from an earlier one."""
        return False

    def add_model(self, session: Session, own: OwnModel) -> Model:
        """Register the model, and print what the person should check and do next."""
        raise UserError(_("`model add` takes no model of this kind. See `blindmark model --help`."))

    def layers(self, model: Model) -> "dict[str, ModelLayer]":
        """Those that can be explained, each by its label."""
        raise UserError(_("%(name)s has no layers to choose from.", name=model.name))

    def save_model(self, home: Home, model: Model, target: Path) -> None:
        with home.files.path(model.file or "").open("rb") as weights, replacing(target) as file:
            shutil.copyfileobj(weights, file)

    def held_out_score(self, model: Model) -> str | None:
        """How well a model that was trained here did on the pages that it had not seen."""
        return None


RUN_KINDS: Kinds[RunKind] = Kinds(
    {
        "segmentation": "annotator.segmentation.kind:SEGMENTATION",
        "kie": "annotator.kie.kind:KIE",
        "classification": "annotator.classification.kind:CLASSIFICATION",
        "text": "annotator.classification.kind:TEXT",
        "picture": "annotator.classification.kind:PICTURE",
    }
)


def kind_of(row: Run | Model) -> RunKind:
    return RUN_KINDS.load(row.kind)


def commands_in(group: str) -> dict[str, tuple[str, str]]:
    """What the kinds add to `blindmark train`, `model` or `run`."""
    return {
        path.removeprefix(f"{group} "): command
        for name in RUN_KINDS
        for path, command in RUN_KINDS.load(name).commands.items()
        if path.startswith(f"{group} ")
    }
