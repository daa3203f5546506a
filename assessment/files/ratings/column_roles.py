"""The rules by which the options and the header, and never the cells, give each column its role."""

import re
from dataclasses import dataclass

from assessment.factors import FACTORS
from assessment.files.ratings.table_options import ANSWERS, Kind, TableOptions
from assessment.files.tables import Table, fold


def _titles(words: str) -> list[str]:
    return [word + end for word in words.split() for end in ("", "id", "name")]


ITEM = _titles("item unit subject task sample instance stimulus 항목 문항")
RATER = _titles(
    "rater annotator coder judge worker participant user reviewer assessor observer evaluator "
    "labeler labeller 평가자 평정자 작업자 bewerter beurteiler évaluateur annotateur"
)
VALUE = (
    *("value", "rating", "score", "label", "answer", "response", "judgment", "judgement"),
    *("grade", "annotation", "code", "값", "점수", "평가", "평점", "bewertung", "wert", "valeur"),
)
#: A survey gives these titles to the people who answer.
EITHER = {"id", *_titles("subject")}
_COUNTER = ("id", "no", "#", "index", "번호", "순번", "연번")
# What `open_table` and pandas call a first column that has no title.
_UNTITLED = ("column1", "unnamed:0")
#: What no rater and no last item is called.
COMPUTED = ("mean", "average", "median", "sum", "grandtotal", "평균", "합계")
_NO_RATER = (
    *COMPUTED,
    "total",
    "no",
    "text",
    "note",
    "notes",
    "comment",
    "comments",
    "remark",
    "remarks",
    "gold",
    "비고",
)
#: What says whether and how a row counts.
ABOUT_ROWS = ("role", "question", "excluded", "simulated", "applicable", "level", "scale")
#: Columns that describe a judgment, by the name that the raw export gives them.
DESCRIPTIONS = {
    **{name: [name] for name in (*FACTORS, *ABOUT_ROWS, "expected", "seconds")},
    "page": _titles("page document doc image"),
    "target": ["target", "class", "field"],
}
KNOWN = ("id", *ITEM, *RATER, *VALUE, *DESCRIPTIONS["page"])
_OF_ITEMS = ("page", "model", "method", "layer", "target", "condition")
_DESCRIBED = {"raters-in-rows": ("group", "simulated", "excluded"), "counts": ()}
_NUMBERED_RATER = re.compile(rf"({'|'.join(RATER)})#?([\d_]+|[a-z])")


@dataclass(frozen=True)
class TableLayout:
    """Column indices. Items or raters that have no column are told apart by their rows."""

    kind: Kind
    item: list[int]
    rater: int | None
    values: list[int]
    descriptions: dict[str, int]

    @property
    def names(self) -> list[int]:
        """The columns that name a row."""
        return self.item if self.item or self.rater is None else [self.rater]


def is_numbered_rater(title: str) -> bool:
    return bool(_NUMBERED_RATER.fullmatch(fold(title)))


def stated_kind(table: Table, options: TableOptions) -> Kind | None:
    """The layout that the options or the header state, if they do."""
    if options.layout or options.rater:
        return options.layout or "long"
    titles = {fold(table.header[i]) for i in _free(table, options)}
    items = titles & {*ITEM, "id", *DESCRIPTIONS["page"]}
    if titles.intersection(RATER):
        return "long" if options.item or items or titles.intersection(VALUE) else None
    if options.item or items - EITHER or sum(map(is_numbered_rater, titles)) > 1:
        return "raters-in-columns"
    return None


def find_layout(table: Table, options: TableOptions, kind: Kind) -> TableLayout:
    """What no rule settles is left open, for `layout_doubts` to refuse."""
    free, listed = _free(table, options), _listed(table, options)
    item = [table.index(name) for name in options.item]
    rater = table.index(options.rater) if options.rater else None
    if rater is None and kind in ("long", "raters-in-rows"):
        rater = table.find(*RATER, among=free)
    descriptions = _descriptions(table, options, kind, {*free, *item})
    free = [i for i in free if i not in descriptions.values()]
    is_counted = 0 in free and fold(table.header[0]) in (*_COUNTER, *_UNTITLED)
    if not item and kind != "raters-in-rows":
        if (column := table.find(*ITEM, "id", among=free)) is not None:
            item = [column]
        elif "page" in descriptions and (kind == "long" or not is_counted):
            item = [descriptions[key] for key in _OF_ITEMS if key in descriptions]
    # Failing a title that says so, the first column names the rows.
    is_spare = 0 in free and not is_numbered_rater(table.header[0])
    if kind != "long" and is_spare and (is_counted or not listed):
        if kind != "raters-in-rows":
            item = item or [0]
        elif rater is None:
            rater = 0
    names = {*item, rater, *([0] if is_counted else [])}
    values = listed or _unlisted(table, kind, [i for i in free if i not in names])
    return TableLayout(
        kind, item, rater, [i for i in values if i not in {*item, rater}], descriptions
    )


def _descriptions(
    table: Table, options: TableOptions, kind: Kind, among: set[int]
) -> dict[str, int]:
    found = {
        key: table.find(*DESCRIPTIONS[key], among=among)
        for key in _DESCRIBED.get(kind, DESCRIPTIONS)
    }
    if found.get("question") in [table.index(name) for name in options.item]:
        del found["question"]
    named = {"page": options.page, "question": options.questions}
    found |= {key: table.index(name) for key, name in named.items() if name}
    return {key: column for key, column in found.items() if column is not None}


def _free(table: Table, options: TableOptions) -> list[int]:
    """The columns of which the options say nothing."""
    named = [options.rater, options.page, options.questions, *options.item, *options.metrics]
    taken = {table.index(name) for name in named if name}
    taken.update(table.matching(options.ignore), _listed(table, options))
    return [i for i in range(len(table.header)) if i not in taken]


def _listed(table: Table, options: TableOptions) -> list[int]:
    if options.value:
        return [table.index(options.value)]
    names = getattr(options, ANSWERS[options.layout]) if options.layout else None
    # A star does not take in the column that names the rows.
    naming = {"id", *ITEM, *RATER} - set(map(fold, names or ()))
    return [i for i in table.matching(names or ()) if fold(table.header[i]) not in naming]


def _unlisted(table: Table, kind: Kind, free: list[int]) -> list[int]:
    titles = {i: fold(table.header[i]) for i in free}
    if kind == "long":
        exact = [i for i in free if titles[i] == "value"]
        return exact or [i for i in free if titles[i] in VALUE] or free
    return [i for i in free if kind != "raters-in-columns" or titles[i] not in _NO_RATER]
