"""What a report must say of its study's people, though no figure shows it."""

from collections.abc import Iterable
from itertools import dropwhile

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.audit.tables import Event
from annotator.studies.tables import Participant, Study
from assessment.language import gettext as _

_ERASED = "participant erased"
_RESULTS_SHOWN = ("study closed", "unblinded")


def organisers_among(people: Iterable[Participant]) -> list[str]:
    names = [person.pseudonym for person in people if person.entrance == "organiser"]
    if not names:
        return []
    return [_("An organiser of the study took part, as %(names)s.", names=", ".join(names))]


def erasures(session: Session, study: Study) -> list[str]:
    """Otherwise an awkward rater could be dropped, once the results are known, with no trace."""
    query = select(Event.action).filter_by(study_id=study.id).order_by(Event.id)
    actions = session.scalars(query.where(Event.action.in_((_ERASED, *_RESULTS_SHOWN)))).all()
    late = list(dropwhile(lambda action: action == _ERASED, actions)).count(_ERASED)
    sentences = []
    if count := actions.count(_ERASED):
        sentences.append(
            _(
                "People who declined, withdrew or were erased, and so are in no figure: %(count)d.",
                count=count,
            )
        )
    if late:
        sentences.append(
            _("Of those, erased after the study was closed or unblinded: %(count)d.", count=late)
        )
    return sentences
