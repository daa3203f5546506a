"""The guideline's versions, and sending pages back to their annotators after a change."""

import unicodedata
from collections.abc import Collection

from sqlalchemy import func, select
from sqlalchemy.orm import Session, contains_eager

from annotator.annotation.content import item_name
from annotator.annotation.design import GUIDELINE_LENGTH, design_of, require_fields
from annotator.annotation.tables import Assignment, Guideline, Item
from annotator.audit.log import record
from annotator.core.database import lock
from annotator.core.errors import ConflictError, UserError
from annotator.core.names import clean_name
from annotator.pages.tables import Page
from annotator.studies.tables import Study
from assessment.language import N_
from assessment.language import gettext as _


def require_sample(study: Study) -> None:
    if study.state == "draft":
        raise ConflictError(_("Open the study first. That draws its pages."))


def guidelines_of(session: Session, study: Study) -> list[Guideline]:
    """Newest first."""
    query = select(Guideline).filter_by(study_id=study.id).order_by(Guideline.version.desc())
    return list(session.scalars(query))


def version_seen(session: Session, study: Study, claimed: int | None = None) -> int:
    """The version that a browser says it showed, or else the current one."""
    query = select(func.max(Guideline.version)).where(Guideline.study_id == study.id)
    current = session.scalar(query) or 1
    return min(claimed or current, current)


def revise_guideline(session: Session, study: Study, text: str, *, change: str = "") -> int:
    """Add a version and return its number. `change` tells the annotators what is new."""
    require_sample(study)
    text = "\n".join(text.strip().splitlines())
    if len(text) + len(change) > GUIDELINE_LENGTH:
        raise UserError(_("A guideline may have %(most)d characters.", most=GUIDELINE_LENGTH))
    lock(session, study)
    current = guidelines_of(session, study)[0]
    if text == current.text.strip():
        raise UserError(_("The text is the same as version %(number)d.", number=current.version))
    version = current.version + 1
    session.add(Guideline(study_id=study.id, version=version, text=text, change=change.strip()))
    record(session, N_("guideline changed"), study, f"v{version}")
    return version


def reopen(session: Session, study: Study, field: str, pages: Collection[str] | None) -> int:
    """Ask the annotators of the named pages (None for all) for one field again.

    Those pages have no gold until the answers are in. Returns how many had been answered.
    """
    require_sample(study)
    design, field = design_of(study), clean_name(field)
    names = design.groups.get(field, []) if field not in design.all_names else []
    require_fields(names or [field], design)
    lock(session, study)
    if study.state != "open":
        raise ConflictError(_("Nobody can answer in a closed study. Reopen the study first."))
    chosen = item_ids(session, study, pages)
    query = select(Assignment).join(Assignment.item).options(contains_eager(Assignment.item))
    answered = query.where(
        Item.study_id == study.id, Assignment.state.in_(("answered", "reopened"))
    )
    assignments = [found for found in session.scalars(answered) if found.item_id in chosen]
    for assignment in assignments:
        asked = {field, *names, *(assignment.reopened or [])}
        assignment.state = "reopened"
        assignment.reopened = design.with_dependents(asked)
        assignment.revision += 1
        assignment.item.state = "waiting"
        assignment.item.revision += 1
    count = len({assignment.item_id for assignment in assignments})
    record(session, N_("pages reopened"), study, f"{field}: {count}")
    return count


def item_ids(session: Session, study: Study, pages: Collection[str] | None) -> set[int]:
    query = select(item_name(design_of(study)), Item.id).select_from(Item).join(Item.page)
    known = dict(session.execute(query.join(Page.document).where(Item.study_id == study.id)).all())
    if pages is None:
        return set(known.values())
    wanted = {unicodedata.normalize("NFC", name) for name in pages}
    if unknown := wanted - known.keys():
        raise UserError(_("The page %(name)s is not in this study.", name=min(unknown)))
    return {known[name] for name in wanted}
