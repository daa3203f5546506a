"""An R script that repeats a report's primary analysis from the raw export."""

from collections.abc import Iterable, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from assessment.files.csv_export import defuse
from assessment.report.primary import Headline
from assessment.statistics.inference.contrasts import Comparison, term_name
from assessment.statistics.inference.outcomes import ends_of

_NAMES = {"factor": "level"}


def r_script(primary: Headline) -> bytes:
    outcome, comparison = primary.outcome, primary.comparison
    ends = (0.0, 1.0) if outcome.is_accuracy else ends_of(outcome.answers.question)
    return _rendered(
        "primary.R",
        outcome.answers.question.key,
        comparison,
        primary.planned,
        factor=primary.factor,
        is_accuracy=outcome.is_accuracy,
        ends=_vector(map(repr, map(float, ends)) if ends else ["-Inf", "Inf"]),
        others=list(dict.fromkeys([*comparison.adjusted, *comparison.confounded])),
        is_confounded=bool(comparison.confounded),
        has_fixed=bool(comparison.adjusted),
        random=[f"(1 | {term_name(term, _NAMES)})" for term in comparison.terms],
    )


def pairwise_script(question: str, strengths: Comparison, planned: Sequence[str]) -> bytes:
    return _rendered("pairwise.R", question, strengths, planned)


def _rendered(
    name: str, question: str, comparison: Comparison, planned: Sequence[str], **values: object
) -> bytes:
    """In English and in ASCII, so that it reads the same under every locale."""
    templates = Environment(
        loader=PackageLoader("assessment.report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    script = templates.get_template(name).render(
        question=_text(question),
        levels=_vector(map(_text, comparison.means)),
        planned=planned and _vector(map(_text, planned)),
        estimates=_vector(f"{contrast.estimate:.6g}" for contrast in comparison.contrasts),
        errors=_vector(f"{contrast.se:.6g}" for contrast in comparison.contrasts),
        **values,
    )
    return script.encode("ascii")


def _vector(values: Iterable[str]) -> str:
    return f"c({', '.join(values)})"


def _text(text: str) -> str:
    r"""An R string that equals the raw export's cell, whatever it holds.

    >>> print(_text('a"λ'))
    "a\U{22}\U{3bb}"
    """
    plain = (
        c if " " <= c <= "~" and c not in '"\\' else rf"\U{{{ord(c):x}}}" for c in defuse(text)
    )
    return f'"{"".join(plain)}"'
