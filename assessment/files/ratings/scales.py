"""The scale of a table's answers: as its owner declares it, or as far as the answers show it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Mapping

from assessment.errors import AssessmentError
from assessment.files.ratings.table_options import joined
from assessment.files.tables import is_missing, natural_order, plain, to_number
from assessment.language import gettext as _
from assessment.records import Level, Scale

MARKS = {"×": 0.0, "✓": 0.6, "✓✓": 1.0}
_SPELLINGS = str.maketrans(
    dict.fromkeys("✔√v☑✅🗸∨", "✓")
    | dict.fromkeys("x✗✘✕✖❌☓☒⨯╳", "×")
    | dict.fromkeys(" \ufe0e\ufe0f", "")
)
_CIRCLES = ("○", "◯", "⭕")
_QUOTES = str.maketrans(dict.fromkeys("“”„", '"'))
_RANGE = re.compile(r"(-?\d{1,3})\s*(?:\.{2,3}|[-–~…]|to)\s*(-?\d{1,3})")
_NUMBERED = re.compile(r"(\d+)\s*[.):=(–-]?\s*[^\W\d]")
_FORMULA_ERROR = re.compile(r"#[A-ZÜ/0]+[!?]|#{4,}")
# What Excel makes of 1.5 or 1/2, in a workbook and in its English, German and Korean CSV.
_MONTHS = "Jan|Feb|Mar|Mrz|Apr|Ma[yi]|Ju[nl]|Aug|Sep|O[ck]t|Nov|De[cz]"
_DATE = re.compile(rf"\d{{4}}-\d\d-\d\d|\d\d?(-|\. )({_MONTHS})|\d\d월 \d\d일")
# Numbers with more distinct values than this are measurements rather than points on a scale.
_MAX_POINTS = 12
_DECLINED = re.compile(r"none|missing|skip.*|.*(sure|know|tell|applicable)|모름|해당 ?없음")
_CODES = (-999, -99, -9, -1, 9, 77, 88, 98, 99, 999, 9999)


class OffScaleError(AssessmentError):
    """An answer that fits no label. The reader adds the line where `answer` stands."""

    def __init__(self, cause: str, answer: str, *settings: str) -> None:
        super().__init__(cause, *settings)
        self.answer = answer


def meaning(answer: str) -> float | str:
    """What all spellings of one answer share.

    >>> meaning("4,0"), meaning("VV"), meaning("Good")
    (4.0, '✓✓', 'good')
    """
    if (number := to_number(answer.removesuffix("점"))) is not None:
        return number
    text = "o" if answer in _CIRCLES else plain(answer)
    mark = text.translate(_SPELLINGS)
    return mark if mark in MARKS else text


def parse_scale(text: str) -> dict[str, float]:
    """Labels and scores from `1..5`, `poor,fair,good` or `poor=0,fair=0.6,good=1`."""
    if ends := _RANGE.fullmatch(text.strip()):
        low, high = sorted(map(int, ends.groups()))
        return {str(point): float(point) for point in range(low, high + 1)}
    line = " ".join(text.translate(_QUOTES).split())
    delimiter = ";" if ";" in line and ("," not in line or "=" not in line) else ","
    reader = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    entries = [e.strip() for e in next(reader, []) if e.strip()]
    labels, given = zip(*map(_entry, entries), strict=True) if entries else ((), ())
    if not any(score is not None for score in given):
        meanings = [meaning(label) for label in labels]
        given = tuple(MARKS.get(m) if isinstance(m, str) else m for m in meanings)
        given = given if None not in given else tuple(range(1, len(labels) + 1))
    if len(labels) < 2 or None in given or len(set(map(meaning, labels))) < len(labels):
        raise AssessmentError(
            _(
                "“%(scale)s” is not a scale. List each answer once, lowest first: "
                "1..5, or poor,fair,good, or poor=0,fair=0.6,good=1.",
                scale=text,
            )
        )
    return dict(sorted(zip(labels, map(float, given), strict=True), key=lambda entry: entry[1]))


def _entry(entry: str) -> tuple[str, float | None]:
    label, equals, score = entry.rpartition("=")
    number = to_number(score) if equals and label else None
    return (entry, None) if number is None else (label.strip(), number)


def write_scale(question: Scale) -> str:
    """The text from which `parse_scale` gets the question's scale again."""
    scores = question.scores or range(len(question.labels))
    pairs = zip(question.labels, scores, strict=True)
    return joined(f"{label}={score:.15g}" for label, score in pairs)


def settle(
    key: str, answers: Counter[str], *, scale: str | None, level: Level | None
) -> tuple[Scale, dict[str, str]]:
    """The question that `answers` fit, and the label of each spelling. Missing ones have none."""
    if scale:
        scores = parse_scale(scale)
        question = _question(key, scores, level or "ordinal", declared=True)
    else:
        _check_unmangled(answers, level)
        question = _infer(key, answers, level)
    labels = {meaning(label): label for label in question.labels}
    meanings = {answer: meaning(answer) for answer in answers}
    for answer, meant in meanings.items():
        if meant not in labels and not is_missing(answer):
            cause = _("“%(answer)s” is not on the scale %(scale)s.", answer=answer, scale=scale)
            raise OffScaleError(cause, answer, "scale", "missing")
    return question, {
        answer: labels[meant] for answer, meant in meanings.items() if meant in labels
    }


def _check_unmangled(answers: Collection[str], level: Level | None) -> None:
    has_numbers = level != "nominal" and any(to_number(answer) is not None for answer in answers)
    for answer in answers:
        if _FORMULA_ERROR.fullmatch(answer) or (has_numbers and _DATE.fullmatch(answer)):
            cause = _(
                "a spreadsheet seems to have put “%(answer)s” in the place of an answer. "
                "Mend it or, if it is one, list the scale.",
                answer=answer,
            )
            raise OffScaleError(cause, answer)


def _question(key: str, scores: Mapping[str, float], level: Level, *, declared: bool) -> Scale:
    labels = tuple(sorted(scores, key=scores.__getitem__))
    ordered = tuple(scores[label] for label in labels)
    return Scale(key=key, title=key, labels=labels, scores=ordered, level=level, declared=declared)


def _infer(key: str, answers: Counter[str], level: Level | None) -> Scale:
    if "+" in answers and "-" in answers:  # Here the dash is an answer, not a gap.
        signs = Counter({a: n for a, n in answers.items() if a == "-" or not is_missing(a)})
        return _worded(key, signs, level)
    given = Counter({answer: n for answer, n in answers.items() if not is_missing(answer)})
    meanings = {answer: meaning(answer) for answer in given}
    numbers = {answer: m for answer, m in meanings.items() if isinstance(m, float)}
    marks = {answer for answer, m in meanings.items() if m in MARKS}
    if given and len(marks) == len(given):
        return _question(key, MARKS, level or "ordinal", declared=True)
    has_tick = any(meanings[answer] != "×" for answer in marks)
    usual = max(
        _without_codes(numbers),
        marks if has_tick else set(),
        key=lambda kind: sum(map(given.__getitem__, kind)),
    )
    stray = next((answer for answer in given if answer not in usual), None)
    if stray and level != "nominal" and 2 * sum(given[answer] for answer in usual) > given.total():
        cause = _(
            "“%(answer)s” is unlike the other answers. Mend it, or say that it is missing, or "
            "list the scale, lowest first.",
            answer=stray,
        )
        raise OffScaleError(cause, stray, "missing", "scale")
    if given and len(numbers) == len(given):
        return _numeric(key, set(numbers.values()), level)
    return _worded(key, given, level)


def sounds_missing(answer: str) -> bool:
    """Whether to suggest that it means no answer. "Very poor" beside 2, 3 and 4 does not."""
    return to_number(answer) in _CODES or bool(_DECLINED.fullmatch(plain(answer)))


def _without_codes(numbers: Mapping[str, float]) -> set[str]:
    """Beside the points of a short scale, statistics programs write 99 for a missing answer."""
    points = {number for number in numbers.values() if number not in _CODES}
    if not points or min(points) < -5 or max(points) > 10:
        return set(numbers)
    # 9 and -1 are codes only where a gap parts them from a run of points.
    is_run = len(points) > 2 and points == {min(points) + step for step in range(len(points))}
    points |= {n for n in (-1, 9) if not is_run or min(points) - 1 <= n <= max(points) + 1}
    return {answer for answer, number in numbers.items() if number in points}


def _numeric(key: str, numbers: set[float], level: Level | None) -> Scale:
    is_heatmap = MARKS["✓"] in numbers and numbers <= set(MARKS.values())
    scores = {repr(n).removesuffix(".0"): n for n in (MARKS.values() if is_heatmap else numbers)}
    level = level or ("ordinal" if len(numbers) <= _MAX_POINTS else "interval")
    return _question(key, scores, level, declared=is_heatmap)


def _worded(key: str, answers: Counter[str], level: Level | None) -> Scale:
    # The commonest spelling of each answer comes last, and so is the one that is kept.
    labels = natural_order({meaning(a): a for a, _n in reversed(answers.most_common())}.values())
    numbered = {label: float(m[1]) for label in labels if (m := _NUMBERED.match(label))}
    if labels and len(set(numbered.values())) == len(labels):
        return _question(key, numbered, level or "nominal", declared=False)
    if labels and level not in (None, "nominal"):
        raise AssessmentError(
            _(
                "the answers (%(answers)s) are words with no known order. "
                "List them as the scale, lowest first, or choose the level nominal.",
                answers=", ".join(labels[:8]),
            ),
            "scale",
            "level",
        )
    return Scale(key=key, title=key, labels=tuple(labels), level="nominal", declared=False)
