"""Showing organisers the results by method while raters are still at work."""

from sqlalchemy.orm import Session

from annotator.audit.log import record
from annotator.core.database import lock, now
from annotator.core.errors import ConflictError
from annotator.studies.tables import Study
from assessment.language import N_
from assessment.language import gettext as _


def unblind(session: Session, study: Study) -> None:
    """It is logged, stated in the report, and cannot be undone."""
    lock(session, study)
    if study.state != "open" or not study.is_blind:
        raise ConflictError(_("Only an open rating study that is still blind can be unblinded."))
    study.unblinded_at = now()
    record(session, N_("unblinded"), study)
