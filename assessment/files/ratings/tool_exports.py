"""Other tools' exports, each known by its own fixed columns, as a plain table and its options."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import product
from typing import Any

from assessment.files.cells import Cells
from assessment.files.ratings.column_roles import stated_kind
from assessment.files.ratings.layout_doubts import TIMESTAMP, no_value, stating
from assessment.files.ratings.table_options import TableOptions
from assessment.files.tables import Table, fold
from assessment.language import gettext as _

#: A table, and the options that the export implies.
Read = tuple[Table, dict[str, Any]]

_FORMS_TIME = ("timestamp", "타임스탬프", "zeitstempel", "horodateur", "marcatemporal")
_FORMS_WHO = ("username", "emailaddress", "이메일주소", "emailadresse", "adresseemail")
_FORMS_QUIZ = re.compile(r"(total)?score|.*\[(score|feedback)\]")
_QUALTRICS = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|duration\(inseconds\)|finished|responseid"
    r"|recipient\w+|external(data)?reference|location(lat|long)itude|distributionchannel"
    r"|userlanguage|.*((first|last)click|pagesubmit|clickcount)"
)
# Loop & Merge puts the loop's number before a question's id.
_QUALTRICS_QUESTION = re.compile(r'"ImportId": ?"(\w+_)?QID(?!\w*_(DO|CLICK|SUBMIT|COUNT)")')
_QUALTRICS_LOOP = re.compile(r"\d+_Q.*")
# Status is a sum of 1 for a preview, 2 for a test and 8 for spam, or else it is in words.
_QUALTRICS_UNREAL = re.compile(r"1|2|8|9|12|17|40|.*(preview|test|spam).*")
_STUDIO = ("id", "annotator", "annotation_id", "lead_time")
_STUDIO_OTHER = (*_STUDIO, "created_at", "updated_at", "agreement", "history")
_STUDIO_ANSWERS = ("rating", "choices", "number", "taxonomy")
_LONG = ["item", "rater", "question", "value"]
#: Titles by which the header of an export is told from the rows above and below it.
FIXED_TITLES = ("StartDate", "EndDate", "ResponseId", "HITId", "WorkerId", *_STUDIO, *_FORMS_TIME)


def read_export(table: Table, options: TableOptions) -> tuple[Table, TableOptions]:
    """Any other table comes back as it is. What the caller says prevails over what is implied."""
    for tool, read in _READERS.items():
        if found := read(table, options):
            table, implied = found
            note = _("The file is an export of %(tool)s.", tool=tool)
            ignore = [*implied.pop("ignore", ()), *options.ignore]
            is_same = options.layout in (None, implied["layout"])
            unsaid = {k: v for k, v in implied.items() if is_same and not getattr(options, k)}
            options = replace(options, ignore=ignore, **unsaid)
            return replace(table, notes=(note, *table.notes)), options
    return table, options


def _has(table: Table, *titles: str) -> bool:
    return set(map(fold, titles)) <= set(map(fold, table.header))


def _google_forms(table: Table, options: TableOptions) -> Read | None:
    """A row is a response. A form that asks for the item and the rater is a plain table."""
    is_timed = fold(table.header[0]) in _FORMS_TIME and TIMESTAMP.match(table.rows[0][0])
    if not is_timed:
        return None
    if stated_kind(table, replace(options, rater=None)) not in (None, "raters-in-rows"):
        return None
    seen: Counter[str] = Counter()
    header = []
    for title in table.header:  # A form may ask the same thing below each picture.
        seen[fold(title)] += 1
        header.append(title if seen[fold(title)] == 1 else f"{title} ({seen[fold(title)]})")
    table = replace(table, header=header, captions=dict(enumerate(table.header)))
    who = [title for title in header if fold(title) in _FORMS_WHO]
    fixed = [header[0], *who, *(title for title in header if _FORMS_QUIZ.fullmatch(fold(title)))]
    if not options.layout and all(title.isalpha() for title in header):
        # Titles of one word may as well be the people who rated these moments.
        advice = [stating(table, options, kind) for kind in ("raters-in-rows", "raters-in-columns")]
        raise table.error(_("each row may be a rater, not an item."), "layout", advice=advice)
    rater = next((title for title in who if all(table.column(table.index(title)))), None)
    return table, {"layout": "raters-in-rows", "rater": rater, "ignore": fixed}


def _qualtrics(table: Table, _options: TableOptions) -> Read | None:
    """Below the header come the questions' texts and, in CSV, their ids; then a row a response."""
    if not any(_has(table, "ResponseId", date) for date in ("StartDate", "RecordedDate")):
        return None
    who, top = table.index("ResponseId"), table.rows[:2]
    ids = next((row for row in top if "ImportId" in row[who]), None)
    # People often delete one or both of these rows. A response's id starts with R_.
    is_response = top[0][who].startswith("R_") or not (ids or table.rows[-1][who].startswith("R_"))
    has_texts = top[0] is not ids and (fold(top[0][who]) == "responseid" or not is_response)
    fixed = [
        title
        for i, title in enumerate(table.header)
        if _QUALTRICS.fullmatch(fold(title)) or (ids and not _QUALTRICS_QUESTION.search(ids[i]))
    ]
    table = table.without(range(bool(has_texts) + bool(ids)))
    status = table.find("Status")
    statuses = [] if status is None else table.column(status)
    unreal = {row for row, cell in enumerate(statuses) if _QUALTRICS_UNREAL.fullmatch(fold(cell))}
    table = table.without(unreal, _("Left out: previews, tests and spam (responses: %(count)d)."))
    # Qualtrics writes decimals with a point, so a comma stands between the choices of one answer.
    lists = {cell: f"[{cell}]" for cell in table.rows.names if re.fullmatch(r"\d+(,\d+)+", cell)}
    rows = table.rows.renamed(lists, range(len(table.header)))
    # A loop's texts begin with its merged fields, so only its titles show what repeats.
    texts = enumerate(top[0] if has_texts else ())
    captions = {i: text for i, text in texts if not _QUALTRICS_LOOP.fullmatch(table.header[i])}
    table = replace(table, rows=rows, captions=captions)
    return table, {"layout": "raters-in-rows", "rater": "ResponseId", "ignore": fixed}


def _mturk(table: Table, _options: TableOptions) -> Read | None:
    """A row is an assignment. HITs with the same inputs are the same item."""
    if not _has(table, "HITId", "WorkerId", "AssignmentId"):
        return None
    status, mark = table.find("AssignmentStatus"), table.find("Reject")
    rejected = {
        number
        for number, row in enumerate(table.rows)
        if (status is not None and fold(row[status]) == "rejected")
        or (mark is not None and row[mark])
    }
    table = table.without(rejected, _("Left out: rejected work (assignments: %(count)d)."))
    item = [title for title in table.header if fold(title).startswith("input.")] or ["HITId"]
    answers = [title for title in table.header if fold(title).startswith("answer.")]
    ignore = [title for title in table.header if answers and title not in answers]
    for question, buttons in _buttons(table, answers).items():
        ignore += [table.header[column] for column in buttons]
        chosen = (
            [label for column, label in buttons.items() if fold(row[column]) == "true"]
            for row in table.rows
        )
        cells = (_cell(labels) if len(labels) > 1 else "".join(labels) for labels in chosen)
        rows = [[*row, cell] for row, cell in zip(table.rows, cells, strict=True)]
        table = replace(table, header=[*table.header, question], rows=Cells.of(rows, table.lines))
    return table, {"layout": "long", "item": item, "rater": "WorkerId", "ignore": ignore}


def _buttons(table: Table, answers: list[str]) -> dict[str, dict[int, str]]:
    """A form writes true or false for each button: `Answer.QUESTION.LABEL` or `Answer.LABEL.on`."""
    questions: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for column in table.matching(answers):
        question, _dot, label = table.header[column].removesuffix(".on").rpartition(".")
        is_button = table.header[column].count(".") > 1
        if is_button and {fold(cell) for cell in table.column(column)} <= {"true", "false", ""}:
            questions[question][column] = label
    return {question: buttons for question, buttons in questions.items() if len(buttons) > 1}


def _label_studio_rows(table: Table, options: TableOptions) -> Read | None:
    """CSV and JSON-MIN: a row is an annotation, with its task's data and its results mingled."""
    if not _has(table, *_STUDIO[:3]):
        return None
    task = table.index("id")
    own = [i for i, title in enumerate(table.header) if title not in _STUDIO_OTHER]
    annotated = [row for row in table.rows if row[table.index("annotation_id")]]
    tasks = len({row[task] for row in annotated})
    # A task's data is the same in all its rows, so a column that differs there holds results.
    results = [i for i in own if len({(row[task], row[i]) for row in annotated}) > tasks] or own
    # Those with gaps may be optional notes, beside answers on which everybody agrees.
    agreed = [i for i in own if i not in results and len({row[i] for row in annotated}) < tasks]
    if agreed and not options.value and not any(all(r[i] for r in annotated) for i in results):
        raise no_value(table, [*results, *agreed])
    rows, are_sets = list(table.rows), False
    for row, column in product(rows, own):
        if row[column].startswith(('{"', '[{"')):
            with suppress(ValueError, TypeError, RecursionError):
                row[column] = _studio_answer(json.loads(row[column])) or row[column]
            are_sets |= row[column].startswith('["')
    ignore = [title for i, title in enumerate(table.header) if i not in results]
    implied = {"layout": "long", "item": ["id"], "rater": "annotator", "sets": are_sets}
    return replace(table, rows=Cells.of(rows, table.lines)), implied | {"ignore": ignore}


def _label_studio_tasks(table: Table, _options: TableOptions) -> Read | None:
    """JSON: a row is a task with its annotations. Each control is a question."""
    if not _has(table, "id", "data", "annotations"):
        return None
    rows, lines, cancelled, others = [], [], 0, set()
    task, annotations = table.index("id"), table.index("annotations")
    for number, row in enumerate(table.rows):
        with _as_exported(table, number):
            for annotation in json.loads(row[annotations] or "[]"):
                if annotation.get("was_cancelled"):
                    cancelled += 1
                    continue
                who = annotation["completed_by"]
                who = who.get("email") or who["id"] if isinstance(who, dict) else who
                for result in annotation["result"]:
                    if answer := _studio_answer(result.get("value", {})):
                        rows.append([row[task], _cell(who), _cell(result["from_name"]), answer])
                        lines.append(table.lines[number])
                    else:
                        others.add(_cell(result.get("from_name") or result["type"]))
    if not rows:
        raise table.error(_("the export holds no ratings, choices or numbers about whole tasks."))
    notes = list(table.notes)
    if cancelled:
        notes.append(
            _("Left out: skipped or discarded work (answers: %(count)d).", count=cancelled)
        )
    if others:
        names = ", ".join(sorted(others))
        notes.append(_("Left out: regions and free text (%(names)s).", names=names))
    long = replace(table, header=_LONG, rows=Cells.of(rows, lines), notes=tuple(notes))
    return long, {"layout": "long", "questions": "question", "sets": _has_lists(long)}


def _studio_answer(value: Any) -> str | None:
    """The cell for a result about the whole task. One about a region also says where that is."""
    if isinstance(value, list) and len(value) == 1:
        [value] = value
    if not isinstance(value, dict) or len(value) != 1 or set(value).isdisjoint(_STUDIO_ANSWERS):
        return None
    [answer] = value.values()
    if isinstance(answer, list):  # A taxonomy's labels are paths.
        answer = [" > ".join(label) if isinstance(label, list) else label for label in answer]
    return _cell(answer[0] if isinstance(answer, list) and len(answer) == 1 else answer)


def _argilla(table: Table, _options: TableOptions) -> Read | None:
    """A row is a record, with lists of the responses to each question and of who gave them."""
    questions = [
        t.removesuffix(".responses.users") for t in table.header if t.endswith(".responses.users")
    ]
    if not questions:
        return None
    rows: list[list[str]] = []
    lines, unsent = [], set()
    for question in questions:
        answers, users = (table.index(f"{question}.responses{end}") for end in ("", ".users"))
        status = table.find(f"{question}.responses.status")
        for number, row in enumerate(table.rows):
            with _as_exported(table, number):
                given, who = (json.loads(row[i] or "[]") for i in (answers, users))
                states = (
                    ["submitted"] * len(who) if status is None else json.loads(row[status] or "[]")
                )
                for answer, user, state in zip(given, who, states, strict=True):
                    if state in ("draft", "discarded"):
                        unsent.add(len(rows))
                    rows.append([str(number + 1), _cell(user), question, _cell(answer)])
                    lines.append(table.lines[number])
    long = replace(table, header=_LONG, rows=Cells.of(rows, lines))
    long = long.without(unsent, _("Left out: skipped or discarded work (answers: %(count)d)."))
    return long, {"layout": "long", "questions": "question"}


def _cell(answer: object) -> str:
    if isinstance(answer, str) or answer is None:
        return answer or ""
    return json.dumps(answer, ensure_ascii=False)


def _has_lists(long: Table) -> bool:
    return any(cell.startswith('["') for cell in long.rows.distinct([-1]))


@contextmanager
def _as_exported(table: Table, row: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        cause = _("the lists or objects in this row are not as the tool exports them in JSON.")
        raise table.error(cause, row=row) from None


_READERS: dict[str, Callable[[Table, TableOptions], Read | None]] = {
    "Qualtrics": _qualtrics,
    "MTurk": _mturk,
    "Label Studio": lambda table, options: (
        _label_studio_tasks(table, options) or _label_studio_rows(table, options)
    ),
    "Argilla": _argilla,
    "Google Forms": _google_forms,
}
