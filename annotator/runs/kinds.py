"""What a kind of run supplies: a module that explains one page at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

from annotator.core.home import Home
from annotator.pages.tables import Page
from annotator.runs.stored import PageSummary
from annotator.runs.tables import Explanation, Run


@dataclass(frozen=True)
class PageResult:
    """A page's explanations, still without their run and page, and the file that they share."""

    explanations: list[Explanation]
    summary: PageSummary = field(default_factory=PageSummary)
    file: str | None = None


# The second argument takes the share of the page that is done, and raises if the run is cancelled.
PageExplainer = Callable[[Page, Callable[[float], None]], PageResult]


def page_explainer(home: Home, run: Run) -> PageExplainer:
    """Load the run's model, through `annotator.<kind>.explaining`."""
    module = import_module(f"annotator.{run.kind}.explaining")
    explainer: PageExplainer = module.page_explainer(home, run)
    return explainer
