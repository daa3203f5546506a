"""An R script that repeats a report's primary analysis from the raw export, with lmerTest."""

from collections.abc import Iterable
from importlib.resources import files

from jinja2 import StrictUndefined, Template

from assessment.files.csv_export import defuse
from assessment.report.primary import Headline
from assessment.statistics.inference.contrasts import term_name
from assessment.statistics.inference.outcomes import ends_of

_NAMES = {"factor": "level"}


def r_script(primary: Headline) -> bytes:
    """In English and in ASCII, so that it reads the same under every locale."""
    outcome, comparison = primary.outcome, primary.comparison
    ends = (0.0, 1.0) if outcome.is_accuracy else ends_of(outcome.answers.question)
    contrasts = comparison.contrasts
    source = files("assessment.report").joinpath("templates", "primary.R").read_text("utf-8")
    template = Template(source, undefined=StrictUndefined, trim_blocks=True)
    script = template.render(
        question=_text(outcome.answers.question.key),
        factor=primary.factor,
        levels=_vector(map(_text, comparison.means)),
        is_accuracy=outcome.is_accuracy,
        ends=_vector(map(repr, map(float, ends)) if ends else ["-Inf", "Inf"]),
        others=list(dict.fromkeys([*comparison.adjusted, *comparison.confounded])),
        is_confounded=bool(comparison.confounded),
        has_fixed=bool(comparison.adjusted),
        random=[f"(1 | {term_name(term, _NAMES)})" for term in comparison.terms],
        planned=primary.planned and _vector(map(_text, primary.planned)),
        estimates=_vector(f"{contrast.estimate:.6g}" for contrast in contrasts),
        errors=_vector(f"{contrast.se:.6g}" for contrast in contrasts),
    )
    return f"{script}\n".encode("ascii")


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
