"""The organiser's pages for collections: browsing them, and importing by dropping files."""

from typing import Any
from urllib.parse import unquote

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, exists, func, select

from annotator.accounts.access import organiser_only
from annotator.core import limits
from annotator.core.names import clean_name
from annotator.erasure.deleting import start_deletion
from annotator.formats import ocr
from annotator.jobs import uploads
from annotator.jobs.foreground import attempt
from annotator.jobs.forms import kept_form, submitted
from annotator.jobs.operations import reads_upload, results_of, start_job
from annotator.jobs.tables import Job
from annotator.pages.operations import (
    collection_named,
    collection_names,
    ensure_collection,
    holdings,
    label_sets,
)
from annotator.pages.summaries import PageImport, PageImportSummary, Preview, ReadingOptions
from annotator.pages.tables import Collection, Document, Page
from annotator.web.context import current_home, db, get_or_404, send_image, showing_errors
from assessment.language import current_language
from assessment.language import gettext as _

blueprint = Blueprint("pages", __name__, url_prefix="/pages")

_JOB_KIND = "page_import"
_GRID_PAGES = 48
_LISTED_FILES = 300
_RECENT_IMPORTS = 5


@blueprint.app_template_global()
def upload_limit() -> int:
    return limits.UPLOAD_BYTES


@blueprint.get("")
@organiser_only
def index() -> str:
    imports = select(Job).where(Job.kind == _JOB_KIND).order_by(Job.id)
    # An import takes the place of its own preview.
    latest = {job.common.upload: job for job in db().scalars(imports)}
    recent = [
        (job, job.params.read(PageImport))
        for age, job in enumerate(reversed(latest.values()))
        if age < _RECENT_IMPORTS or job.state != "done"
    ]
    return render_template("pages/index.html", holdings=holdings(db()), imports=recent)


@blueprint.get("/collections/<int:collection_id>")
@organiser_only
def collection(collection_id: int) -> str:
    shown = get_or_404(Collection, collection_id, deleted=False)
    search = request.args.get("search", "").strip() and clean_name(request.args["search"])
    chosen = Page.collection_id == shown.id, Page.name.icontains(search, autoescape=True)
    total = db().scalar(select(func.count()).where(*chosen)) or 0
    start = min(max(request.args.get("start", 0, type=int), 0), total)
    pages = select(Page).where(*chosen).order_by(Page.id).offset(start).limit(_GRID_PAGES)
    return render_template(
        "pages/collection.html",
        collection=shown,
        pages=db().scalars(pages).all(),
        labels=label_sets(db(), shown.id),
        search=search,
        start=start,
        step=_GRID_PAGES,
        total=total,
    )


@blueprint.post("/collections/<int:collection_id>/delete")
@organiser_only
def delete_collection(collection_id: int) -> ResponseReturnValue:
    attempt(db(), start_deletion(db(), get_or_404(Collection, collection_id, deleted=False)))
    return redirect(url_for(".index"))


def _page(page_id: int) -> Page:
    kept = select(Page).join(Page.collection).where(Page.id == page_id, ~Collection.deleted)
    return db().scalar(kept) or abort(404)


@blueprint.get("/<int:page_id>")
@organiser_only
def page(page_id: int) -> str:
    shown = _page(page_id)
    siblings = Page.collection_id == shown.collection_id
    return render_template(
        "pages/page.html",
        page=shown,
        before=db().scalar(select(func.max(Page.id)).where(siblings, Page.id < shown.id)),
        after=db().scalar(select(func.min(Page.id)).where(siblings, Page.id > shown.id)),
    )


@blueprint.post("/<int:page_id>/delete")
@organiser_only
def delete_page(page_id: int) -> ResponseReturnValue:
    doomed = _page(page_id)
    clearing = start_deletion(db(), doomed)
    is_empty = ~exists().where(Page.document_id == Document.id)
    db().execute(delete(Document).where(Document.id == doomed.document_id, is_empty))
    attempt(db(), clearing)
    return redirect(url_for(".collection", collection_id=doomed.collection_id))


@blueprint.get("/<int:page_id>/image")
@organiser_only
def image(page_id: int) -> Response:
    return send_image(current_home().files.path(_page(page_id).image))


@blueprint.get("/<int:page_id>/thumbnail")
@organiser_only
def thumbnail(page_id: int) -> Response:
    from annotator.pages import thumbnails

    return send_image(thumbnails.thumbnail(current_home(), _page(page_id)))


@blueprint.route("/uploads", methods=["GET", "POST", "DELETE"])
@organiser_only
def upload() -> dict[str, Any]:
    """List a drop's files, add one, or remove one or all."""
    # The name is in a header to keep it out of proxies' logs.
    token, name = (request.headers.get(key, "") for key in ("X-Upload", "X-File-Name"))
    if request.method == "POST":
        uploads.receive(current_home(), token, unquote(name), request.stream)
        return {}
    if request.method == "DELETE" and name:
        uploads.remove(current_home(), token, unquote(name))
    elif request.method == "DELETE":
        uploads.discard(current_home(), token)
    names = uploads.kept(current_home(), token)
    return {"count": len(names), "names": names[:_LISTED_FILES]}


@blueprint.route("/import", methods=["GET", "POST"])
@organiser_only
def new_import() -> ResponseReturnValue:
    if submitted():
        with showing_errors():
            form = request.form
            uploads.staged(current_home(), form.get("upload", ""))
            # Tesseract favours the first: with English there, it misses far more Korean words.
            languages = "+".join(sorted(form.getlist("languages"), key=lambda code: code == "eng"))
            options = ReadingOptions(
                encoding=form.get("encoding", "").strip() or None,
                languages=ocr.choose_languages(languages, use=bool(languages)),
                use_ocr=bool(languages) or not ocr.installed_languages(),
            )
            name = clean_name(form.get("collection", ""))
            return _start(
                PageImport(
                    upload=form["upload"], collection=name, options=options, form=kept_form()
                )
            )
    return render_template(
        "pages/import.html",
        names=collection_names(db()),
        languages=ocr.installed_languages(),
        usual=(ocr.choose_languages(None) or "").split("+"),
        advice=ocr.not_installed(),
        commands=ocr.INSTALL_COMMANDS,
    )


@blueprint.route("/imports/<int:job_id>", methods=["GET", "POST"])
@organiser_only
def show_import(job_id: int) -> ResponseReturnValue:
    job = get_or_404(Job, job_id, kind=_JOB_KIND)
    params = job.params.read(PageImport)
    if params.stage == "preview" and (started := _import_after(job, params)):
        return redirect(url_for(".show_import", job_id=started.id))
    if request.method == "POST":
        with showing_errors():
            uploads.staged(current_home(), params.upload)
            return _start(params.model_copy(update={"stage": "import"}))
    results = results_of(db(), job, Preview if params.stage == "preview" else PageImportSummary)
    return render_template(
        f"pages/{params.stage}_result.html",
        job=job,
        params=params,
        result=results[0] if results else None,
        has_pictures=uploads.preview_picture(current_home(), params.upload, 0).exists(),
        collection=collection_named(db(), params.collection),
    )


@blueprint.get("/imports/<int:job_id>/pictures/<int:number>")
@organiser_only
def preview_picture(job_id: int, number: int) -> Response:
    token = get_or_404(Job, job_id, kind=_JOB_KIND).params.read(PageImport).upload
    path = uploads.preview_picture(current_home(), token, number)
    return Response(path.read_bytes(), mimetype="image/jpeg") if path.exists() else abort(404)


def _import_after(preview: Job, params: PageImport) -> Job | None:
    """Once it has begun, the preview's “nothing is stored” is no longer true."""
    later = select(Job).where(Job.kind == _JOB_KIND, Job.id > preview.id)
    for job in db().scalars(later.where(reads_upload(params.upload))):
        asked = job.params.read(PageImport)
        if (asked.stage, asked.collection) == ("import", params.collection):
            return job
    return None


def _start(params: PageImport) -> ResponseReturnValue:
    """Go to the job for these files, which a second click finds already started."""
    params.language, is_preview = current_language(), params.stage == "preview"
    running = db().scalars(select(Job).filter_by(kind=_JOB_KIND, state="running"))
    job = next((job for job in running if job.params.read(PageImport) == params), None)
    title = _("Looking through the files") if is_preview else _("Importing pages")
    if job is None:
        find = collection_named if is_preview else ensure_collection
        into = find(db(), params.collection)
        job = start_job(
            db(), _JOB_KIND, title=title, params=params, collection_id=into.id if into else None
        )
    db().commit()
    return redirect(url_for(".show_import", job_id=job.id))
