"""What drafts, jobs and runs use becomes foreign keys, and deleted studies' traces go."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_KINDS = {
    "pages.jobs": "page_import",
    "segmentation.importing": "mask_import",
    "segmentation.imported_maps": "map_import",
    "segmentation.training": "unet_training",
    "segmentation.patches": "patch_analysis",
    "kie.training": "kie_training",
    "kie.adding": "kie_adding",
    "runs.steps": "run",
}


def upgrade() -> None:
    _create_tables()
    _add_columns()
    home = _Home(op.get_bind())
    _link_studies(home)
    _link_runs(home)
    _link_jobs(home)
    _tidy_log(home)
    with op.batch_alter_table("event") as event:
        event.drop_constraint(op.f("fk_event_study_id"), type_="foreignkey")
        event.create_foreign_key(
            op.f("fk_event_study_id"), "study", ["study_id"], ["id"], ondelete="CASCADE"
        )
        event.drop_column("study_title")


def _key(
    table: str, name: str, target: str, ondelete: str | None = None, **options: Any
) -> sa.Column[int]:
    key = sa.ForeignKey(f"{target}.id", name=op.f(f"fk_{table}_{name}"), ondelete=ondelete)
    return sa.Column(name, sa.Integer(), key, **options)


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _create_tables() -> None:
    for table, owner, used in (
        ("job_use", "job", ("collection", "page", "model")),
        ("study_source", "study", ("collection", "run")),
    ):
        op.create_table(
            table,
            sa.Column("id", sa.Integer(), nullable=False),
            _key(table, f"{owner}_id", owner, "CASCADE", nullable=False, index=True),
            *(_key(table, f"{target}_id", target, index=True) for target in used),
            sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
        )
    op.create_table(
        "run_gold",
        _key("run_gold", "run_id", "run", "CASCADE", nullable=False),
        _key("run_gold", "page_id", "page", nullable=False, index=True),
        _key("run_gold", "gold_id", "annotation_gold", "CASCADE", nullable=False, index=True),
        sa.PrimaryKeyConstraint("run_id", "page_id", name=op.f("pk_run_gold")),
    )


def _add_columns() -> None:
    op.add_column("collection", _flag("deleted"))
    op.add_column("study", sa.Column("changes", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("job", sa.Column("file", sa.Text()))
    op.add_column("job", _flag("binding"))
    op.add_column("run", _flag("private"))
    op.add_column("run", _flag("deleted"))
    for table in ("job", "run"):
        # Alembic would rebuild the table on SQLite, which forgets the numbers already given out.
        op.execute(
            f"ALTER TABLE {table} ADD COLUMN study_id INTEGER "
            f"CONSTRAINT fk_{table}_study_id REFERENCES study (id)"
        )
        op.create_index(op.f(f"ix_{table}_study_id"), table, ["study_id"])


class _Home:
    """The tables as they now stand. SQLite's foreign keys are off here, so nothing cascades."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        (metadata := sa.MetaData()).reflect(connection)
        self.tables = metadata.tables

    def rows(self, table: str, *columns: str, **where: Any) -> list[Any]:
        found = self.tables[table]
        query = sa.select(*(found.c[name] for name in columns or found.c.keys())).filter_by(**where)
        return list(self.connection.execute(query.order_by(*found.primary_key)))

    def insert(self, table: str, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(self.tables[table].insert(), rows)

    def update(self, table: str, values: dict[str, Any], **where: Any) -> None:
        self.connection.execute(self.tables[table].update().filter_by(**where).values(values))

    def delete(self, table: str, **where: Any) -> None:
        self.connection.execute(self.tables[table].delete().filter_by(**where))

    def delete_job(self, job_id: int) -> None:
        self.update("run", {"job_id": None}, job_id=job_id)
        self.delete("step", job_id=job_id)
        self.delete("job", id=job_id)


def _link_studies(home: _Home) -> None:
    for study in home.rows("study"):
        if study.kind == "rating":
            _link_rating_study(home, study)
            continue
        name = study.design["collection"]
        if not home.rows("collection", "id", name=name):
            # An empty one, so that the draft can be read, given pages again, or deleted.
            now = datetime.now(UTC).replace(tzinfo=None)
            home.insert("collection", [{"name": name, "created_at": now}])
        [(collection_id,)] = home.rows("collection", "id", name=name)
        home.insert("study_source", [{"study_id": study.id, "collection_id": collection_id}])


def _link_rating_study(home: _Home, study: Any) -> None:
    """A run that is gone gets no link. One that is younger than the design is another run."""
    revised = home.rows("event", "created_at", study_id=study.id, action="design changed")
    designed = max([study.created_at, *(row.created_at for row in revised)])
    runs = [run for run in home.rows("run") if run.created_at <= (study.opened_at or designed)]
    known = {_folded(run.name): run for run in runs}
    known |= {str(run.id): run for run in runs} | {run.name: run for run in runs}
    found = {name: known.get(name) or known.get(_folded(name)) for name in study.design["runs"]}
    names = dict.fromkeys(run.name if run else name for name, run in found.items())
    home.update("study", {"design": study.design | {"runs": list(names)}}, id=study.id)
    linked = dict.fromkeys(run.id for run in found.values() if run)
    home.insert("study_source", [{"study_id": study.id, "run_id": run_id} for run_id in linked])


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _link_runs(home: _Home) -> None:
    is_shared = len(home.rows("organiser", "id")) > 1
    for run in home.rows("run", kind="kie"):
        settings = dict(run.settings)
        study_id = settings.pop("study_id", None)
        values: dict[str, Any] = {"settings": settings}
        gold: dict[int, list[Any]] = {}
        if study_id and home.rows("study", "id", id=study_id):
            values |= {"study_id": study_id, "private": True}
            gold = _gold_by_page(home, study_id)
        elif study_id:
            # Nobody is known to have owned the gold, and the pages left cannot be measured.
            values["private"] = is_shared
            home.delete_job(run.job_id or 0)
        home.update("run", values, id=run.id)
        _freeze_gold(home, run, gold)


def _gold_by_page(home: _Home, study_id: int) -> dict[int, list[Any]]:
    """Each page's rows of gold, the newest first."""
    items, gold = home.tables["annotation_item"], home.tables["annotation_gold"]
    query = sa.select(items.c.page_id, gold.c.id, gold.c.answer).join_from(items, gold)
    by_page: dict[int, list[Any]] = {}
    for row in home.connection.execute(
        query.where(items.c.study_id == study_id).order_by(gold.c.id.desc())
    ):
        by_page.setdefault(row.page_id, []).append(row)
    return by_page


def _freeze_gold(home: _Home, run: Any, gold: dict[int, list[Any]]) -> None:
    """Each page's copy of its gold gives way to a key to the row that it was copied from."""
    waiting = home.rows("step", "payload", job_id=run.job_id or 0, done=False)
    frozen = {page: gold[page][0].id for (step,) in waiting if (page := step["page_id"]) in gold}
    for page_id, summary in home.rows("run_page", "page_id", "summary", run_id=run.id):
        copied = {}
        for name, field in summary["fields"].items():
            copied[name] = field.pop("gold")
            field["is_gold"] = field["span"] == copied[name]
        home.update("run_page", {"summary": summary}, run_id=run.id, page_id=page_id)
        if same := [row.id for row in gold.get(page_id, ()) if _holds(row.answer, copied)]:
            frozen[page_id] = same[0]
    rows = [{"run_id": run.id, "page_id": page, "gold_id": row} for page, row in frozen.items()]
    home.insert("run_gold", rows)


def _holds(answer: dict[str, Any], copied: dict[str, list[int] | None]) -> bool:
    def words(field: dict[str, Any]) -> set[int]:
        return {word for span in field.get("spans", ()) for word in span.get("words", ())}

    known = {name: set(copy) for name, copy in copied.items() if copy is not None}
    return all(name in answer and words(answer[name]) == copy for name, copy in known.items())


def _link_jobs(home: _Home) -> None:
    """A job that lacks something could never be resumed, and may name what was deleted."""
    present = {
        f"{table}_id": {row.id for row in home.rows(table, "id")}
        for table in ("collection", "page", "model", "study")
    }
    for job in home.rows("job"):
        params, kind = dict(job.params), _KINDS.get(job.kind, job.kind)
        study_id = params.pop("study_id", None)
        if kind == "run":
            study_id = next((run.study_id for run in home.rows("run", job_id=job.id)), None)
            needs = _pages_left(home, job, present["page_id"])
        else:
            needs = _needs(home, job, kind)
        has_study = study_id is None or study_id in present["study_id"]
        if not (has_study and all(number in present[key] for key, number in needs)):
            home.delete_job(job.id)
            continue
        home.update("job", {"kind": kind, "params": params, "study_id": study_id}, id=job.id)
        blank = {"job_id": job.id, "collection_id": None, "page_id": None, "model_id": None}
        home.insert("job_use", [blank | {key: number} for key, number in needs])
        if kind == "page_import":
            _drop_pictures(home, job)
    for model in home.rows("model", kind="segmentation"):
        source = {key: value for key, value in model.source.items() if key != "validated"}
        home.update("model", {"source": source}, id=model.id)


def _pages_left(home: _Home, job: Any, present: set[int]) -> list[tuple[str, int]]:
    """A run goes on without the pages that were deleted under it."""
    left = []
    for step in home.rows("step", "id", "payload", job_id=job.id, done=False):
        if step.payload["page_id"] in present:
            left.append(("page_id", step.payload["page_id"]))
        else:
            home.delete("step", id=step.id)
    if not left:
        home.update("job", {"state": "done", "error": None}, id=job.id)
    return left


def _needs(home: _Home, job: Any, kind: str) -> list[tuple[str, int]]:
    params = job.params
    lists = ("learning", "validating", "trained", "held_out")
    needs = [("page_id", page) for key in lists for page in params.get(key, ())]
    needs += [
        (key, params[key]) for key in ("collection_id", "model_id", "page_id") if key in params
    ]
    if params.get("base_id"):
        needs.append(("model_id", params["base_id"]))
    if kind == "page_import" or (kind, job.state) == ("mask_import", "done"):
        into = home.rows("collection", "id", name=params.get("collection") or params["name"])
        if into:
            needs.append(("collection_id", into[0].id))
        elif job.state == "done":
            needs.append(("collection_id", 0))
    return needs


def _drop_pictures(home: _Home, job: Any) -> None:
    for step in home.rows("step", "id", "result", job_id=job.id):
        if step.result and "pictures" in step.result:
            home.update("step", {"result": step.result | {"pictures": []}}, id=step.id)


def _tidy_log(home: _Home) -> None:
    """A deleted study's entries were left for every organiser to read. Runs go by number now."""
    event = home.tables["event"]
    orphaned = event.c.study_id.is_(None), event.c.study_title.is_not(None)
    home.connection.execute(event.delete().where(*orphaned, event.c.action != "study deleted"))
    for run in home.rows("run", "id", "name"):
        exported = {"action": "exported a run's scores", "detail": run.name}
        home.update("event", {"detail": f"#{run.id}"}, **exported)
