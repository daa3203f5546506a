"""What the study form shows, and keeps when another starting point is chosen."""

from collections.abc import Mapping
from typing import Any

from annotator.annotation.design import UNDRAFTED_DOUBLES, AnnotationDesign
from annotator.core.validation import validate
from annotator.studies.forms import Heading
from annotator.web.forms import form_values, read_form

Values = dict[str, Any]


def shown(settings: Mapping[str, Any]) -> Values:
    """A design, or part of one, with its title and seed. There is always a field to fill in."""
    design = {**settings, "fields": settings.get("fields") or [{}]}
    return form_values(AnnotationDesign, design) | form_values(Heading, settings)


def typed() -> Values:
    return shown(read_form(AnnotationDesign) | read_form(Heading))


def restarted(values: Values, *, old: Values, new: Values) -> Values:
    """What was typed, with the fields and guideline of the start `new` in place of `old`'s.

    A field or a guideline that the person has written or changed stays.
    """
    own = [field for field in values["fields"] if field not in old["fields"] + shown({})["fields"]]
    names = {"", *(field["name"] for field in own)}
    fields = own + [field for field in new["fields"] if field["name"] not in names]
    changes = {key: new[key] for key in ("guideline", "drafts", "labels")}
    structure = ("links", "corrections", "whole_documents")
    changes |= {key: new[key] for key in structure if values[key] == old[key]}
    if values["guideline"].split() not in ([], old["guideline"].split()):
        del changes["guideline"]
    # As plain tables, the rows are numbered afresh.
    return values | changes | {"fields": list(map(dict, fields or new["fields"]))}


def read_design() -> Values:
    design = read_form(AnnotationDesign)
    # The form always names an author of labels.
    if design.get("drafts") != "labels":
        design["labels"] = None
    # Unlike a study file, the form withholds every kind of draft unless it is told not to.
    left_empty = design.get("double_withheld_share") is None
    if design.get("drafts") == "none":
        design["double_withheld_share"] = None
    elif left_empty and validate(AnnotationDesign, design).has_drafts:
        design["double_withheld_share"] = UNDRAFTED_DOUBLES
    return design
