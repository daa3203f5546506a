"""Which columns of a wide table hold answers, going by their names and by what is in them."""

import re
from collections.abc import Sequence
from statistics import median_low

from assessment.language import gettext as _
from assessment.scales import MARKS, meaning
from assessment.summaries import SUMMARIES, without_summary_columns
from assessment.tables import Table, fold, is_missing, numbers_in, plain, to_number

_NAMES = re.compile(r"text|date|time|dataset|file(name)?|url|gold|final|unnamed:\d+")
# These words tell wherever they stand: "Kim's notes", "mean_score".
_WORDS = re.compile(
    r"(?<![a-z])(notes?|comments?|remarks?|timestamp|duration|confidence|mean|average|avg|median"
    r"|stdev|std|variance|consensus|majority|adjudicated|(dis)?agree(ment)?)(?![a-z])"
    r"|비고|메모|평균|합계"
)
# One of these alone is more likely a person's initials.
_METRICS = {"pg", "ch", "acs"}
_SAMPLE = 1000
# Fewer numbers than this, or a shorter distance from the others' range, show nothing.
_TELLING = 10


def answer_columns(table: Table, free: Sequence[int]) -> list[int]:
    metrics = _METRICS.intersection(map(fold, table.header))
    named = [i for i in free if _may_be_rater(table.header[i], metrics)]
    columns = without_summary_columns(table, named)
    scored = [i for i in columns if any(map(_is_score, table.column(i)))]
    if 2 * len(scored) > len(columns):
        _check_alike(table, scored)
        return scored
    if len(columns) > 2:
        return [i for i in columns if _overlaps(table, i, columns)] or columns
    return columns


def answers_in(table: Table, columns: Sequence[int]) -> set[float | str]:
    cells = {row[i] for row in table.rows[:_SAMPLE] for i in columns}
    return {meaning(cell) for cell in cells if not is_missing(cell)}


def shares_answers(table: Table, column: int, others: Sequence[int]) -> bool:
    own = answers_in(table, [column])
    return 2 * len(own & answers_in(table, others)) >= len(own)


def _may_be_rater(title: str, metrics: set[str]) -> bool:
    is_metric = len(metrics) > 1 and fold(title) in metrics
    is_other = _NAMES.fullmatch(fold(title)) or _WORDS.search(plain(title))
    return bool(title) and not (is_metric or is_other or fold(title) in SUMMARIES)


def _is_score(cell: str) -> bool:
    return to_number(cell) is not None or meaning(cell) in MARKS


def _overlaps(table: Table, column: int, columns: list[int]) -> bool:
    others = [i for i in columns if i != column]
    return not answers_in(table, [column]).isdisjoint(answers_in(table, others[:20]))


def _check_alike(table: Table, columns: list[int]) -> None:
    """Refuse lengths, years or probabilities that stand beside the raters' points."""
    found = {i: numbers_in(table.column(i)[:_SAMPLE]) for i in columns}
    numbers = {i: own for i, own in found.items() if len(own) >= _TELLING}
    if len(numbers) < 3:
        return
    low, high = (median_low(map(end, numbers.values())) for end in (min, max))
    reach = max(high - low, _TELLING)
    whole = 2 * sum(all(map(float.is_integer, own)) for own in numbers.values()) > len(numbers)
    for column, own in numbers.items():
        far = sum(not low - reach <= n <= high + reach for n in own)
        # Raters may give half points, or the heatmap scale's 0.6.
        between = sum(whole and n % 0.5 != 0 and n not in MARKS.values() for n in own)
        if 4 * max(far, between) > len(own):
            cause = _(
                "the numbers under “%(column)s” are unlike the other answers. "
                "Name the raters' columns.",
                column=table.header[column],
            )
            raise table.error(cause, "raters")
