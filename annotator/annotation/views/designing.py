"""The form that makes an annotation study, or edits it until it opens."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from flask import render_template, request
from flask.typing import ResponseReturnValue

from annotator.accounts.access import organiser_only
from annotator.annotation import forms
from annotator.annotation.design import design_of, preset_settings
from annotator.annotation.labels import label_settings
from annotator.annotation.lifecycle import strata_of
from annotator.annotation.views.routes import blueprint
from annotator.drafts.presets import PRESETS
from annotator.pages.operations import find_collection, holdings, label_sets
from annotator.pages.tables import Collection
from annotator.studies.access import owner_only
from annotator.studies.forms import save_design
from annotator.studies.operations import free_title, require_draft
from annotator.studies.tables import Study
from annotator.web.context import db, showing_errors
from assessment.language import gettext as _


@blueprint.route("/new", methods=["GET", "POST"])
@organiser_only
def new() -> ResponseReturnValue:
    """First the choice of pages and of a starting point, then the form."""
    if "collection" not in request.values:
        offered = [(held, label_sets(db(), held.collection.id)) for held in holdings(db())]
        return render_template("annotation/start.html", offered=offered, presets=PRESETS)
    collection = find_collection(db(), request.values["collection"])
    return _form(None, collection, _start(collection, request.args))


def _start(collection: Collection, chosen: Mapping[str, str]) -> dict[str, Any]:
    title = free_title(db(), collection.name, collection.name + ": " + _("Annotate"))
    start: dict[str, Any] = {"title": title, "drafts": "learned"}
    if preset := chosen.get("preset"):
        start |= preset_settings(preset)
    elif author := chosen.get("labels"):
        start |= label_settings(db(), collection.name, author)
    return start


@blueprint.route("/<int:study_id>/edit", methods=["GET", "POST"])
@owner_only("annotation")
def edit(study: Study) -> ResponseReturnValue:
    require_draft(study)
    start = study.design.root | {"title": study.title, "seed": study.seed}
    design = design_of(study)
    if design.has_drafts:
        # Left empty, it would mean half, which a study file's silence may not.
        start["double_withheld_share"] = design.undrafted_doubles
    return _form(study, find_collection(db(), design.collection), start)


def _form(
    study: Study | None, collection: Collection, start: Mapping[str, Any]
) -> ResponseReturnValue:
    values = forms.shown(start)
    if "started_from" in request.form:
        old = forms.shown(_start(collection, dict(parse_qsl(request.form["started_from"]))))
        values = forms.restarted(forms.typed(), old=old, new=values)
    elif request.method == "POST":
        values = forms.typed()
        with showing_errors():
            return save_design("annotation", study, forms.read_design())
    return render_template(
        "annotation/form.html",
        study=study,
        collection=collection,
        presets=PRESETS,
        chosen={key: request.args[key] for key in ("preset", "labels") if key in request.args},
        values=values,
        blank=forms.shown({})["fields"][0],
        blank_link=forms.shown({"links": [{}]})["links"][0],
        strata=strata_of(db(), collection.id),
        authors=[(name, name) for name in label_sets(db(), collection.id)],
    )
