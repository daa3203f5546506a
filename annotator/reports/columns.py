"""The first rows of an uploaded table and each column's role, to confirm before any figure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from annotator.core.errors import UserError
from assessment.errors import AssessmentError
from assessment.files.ratings.column_doubts import doubted_columns
from assessment.files.ratings.column_roles import DESCRIPTIONS
from assessment.files.ratings.opening import Opened, open_table, settled
from assessment.files.ratings.rating_tables import read_study
from assessment.files.ratings.table_options import ANSWERS, Kind, TableOptions, listed
from assessment.files.tables import fits, fold, quoted
from assessment.language import gettext as _

_ROWS = 5
_CELL = 60
# A browser takes minutes over thousands of menus. Between this many columns at either end,
# more than this many with one role share a menu.
_APART = 100


class TablePreview(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    size: int
    notes: Sequence[str]
    #: None until the person has chosen one.
    layout: Kind | None
    #: For each column. An empty role is one that the person must choose.
    roles: list[str]
    #: The columns that mean something by their title, such as `method`.
    described: list[bool]
    #: For each column, the one whose menu gives its role. Only those are shown.
    shown_as: list[int]
    apart: str
    doubt: str

    @property
    def shown(self) -> dict[int, int]:
        """For each column that is shown, how many it stands for."""
        return Counter(self.shown_as)


def preview(
    upload: tuple[str, bytes],
    settings: dict[str, Any],
    header: list[str],
    roles: list[str],
    *,
    is_metrics: bool,
    apart: str = "",
) -> TablePreview:
    """`header` and `roles` are on the page now. They hold while the columns are the same.

    `apart` lists the columns of a very wide table that are to have a menu of their own.
    """
    name, content = upload
    options = TableOptions(**settings)
    opened = open_table(content, options, name)
    if header and header != opened.table.header:
        roles = []
        if not is_metrics:
            opened = open_table(content, replace(options, layout=None), name)
    table, doubt = opened.table, ""
    unsettled: Sequence[str] = ()
    if not roles and not is_metrics:
        try:
            read_study(settled(opened))
        except AssessmentError as error:
            doubt, unsettled = str(error), error.settings
    titles = {title for titles in DESCRIPTIONS.values() for title in titles}
    roles = roles or _roles(opened, unsettled)
    return TablePreview(
        table.header,
        [[cell[:_CELL] + "…" * (len(cell) > _CELL) for cell in row] for row in table.rows[:_ROWS]],
        len(table.rows),
        table.notes,
        None if "layout" in unsettled and not opened.options.layout else opened.layout.kind,
        roles,
        [fold(title) in titles for title in table.header],
        _folded(roles, table.header, listed(apart)),
        apart,
        doubt,
    )


def _folded(roles: list[str], header: list[str], apart: list[str]) -> list[int]:
    shown_as, between = list(range(len(roles))), defaultdict(list)
    for column in shown_as[_APART:-_APART]:
        title = header[column]
        if not any(fold(name) == fold(title) or fits(name, title) for name in apart):
            between[roles[column]].append(column)
    for columns in between.values():
        for column in columns if len(columns) > _APART else ():
            shown_as[column] = columns[0]
    return shown_as


def _roles(opened: Opened, unsettled: Sequence[str]) -> list[str]:
    table, options, layout = opened
    roles = {
        column: key if key in ("page", "question") else "described"
        for key, column in layout.descriptions.items()
    }
    if layout.kind != "long" or len(layout.values) == 1:
        roles |= dict.fromkeys(layout.values, "answers")
    roles |= dict.fromkeys(layout.item, "" if unsettled[:1] == ("item",) else "item")
    if "questions" in unsettled:
        roles[layout.descriptions["question"]] = ""
    if layout.rater is not None:
        roles[layout.rater] = "rater"
    if layout.kind != "long":
        roles |= dict.fromkeys(doubted_columns(table, layout, options), "")
    return [roles.get(column, "ignore") for column in range(len(table.header))]


def chosen(layout: Kind, header: list[str], roles: list[str]) -> dict[str, Any]:
    """The options that say what the person has confirmed."""

    def having(role: str) -> list[str]:
        return [title for title, own in zip(header, roles, strict=False) if own == role]

    def only(role: str) -> str | None:
        titles = having(role)
        if len(titles) > 1:
            raise UserError(
                _("Only one of %(columns)s can have that role.", columns=quoted(titles))
            )
        return next(iter(titles), None)

    if not having("answers"):
        raise UserError(_("Say which columns hold the answers."))
    return {
        ANSWERS[layout]: only("answers") if layout == "long" else having("answers"),
        "item": having("item"),
        "rater": only("rater"),
        "page": only("page"),
        "questions": only("question"),
        "metrics": having("metric"),
        "ignore": having("ignore"),
    }
