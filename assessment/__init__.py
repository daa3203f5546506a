"""Protocols, sampling and ordering, agreement, alignment and reports.

import assessment

ratings = assessment.analyse_ratings("ratings.xlsx", scale="1..5")
ratings.figures["alpha"]
ratings.save("report.html", "tables.tex")
assessment.compare_ratings("long.csv", by="method").figures["contrasts"]
assessment.compare_pairs("pairs.csv").figures["strengths"]
"""

from typing import TYPE_CHECKING

from assessment.kinds import Kinds

if TYPE_CHECKING:
    from assessment.analysis import Analysis, analyse_metrics, analyse_ratings, analyse_spans
    from assessment.comparisons import compare_ratings
    from assessment.pairs import compare_pairs

__all__ = [
    "Analysis",
    "analyse_metrics",
    "analyse_ratings",
    "analyse_spans",
    "compare_pairs",
    "compare_ratings",
]
_PUBLIC = Kinds[object]({name: f"assessment.analysis:{name}" for name in __all__})
_PUBLIC["compare_ratings"] = "assessment.comparisons:compare_ratings"
_PUBLIC["compare_pairs"] = "assessment.pairs:compare_pairs"


def __getattr__(name: str) -> object:
    """NumPy and SciPy load when they are needed, not when the web process starts."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _PUBLIC.load(name)
