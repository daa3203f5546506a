"""How Prolific, MTurk and SONA name the people that they send, and take them back at the end."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from sqlalchemy.orm import object_session
from werkzeug.datastructures import MultiDict

from annotator.core.database import now
from annotator.core.errors import UserError
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Participant
from assessment.design.completion import Completion
from assessment.language import gettext as _

#: By the parameter of the open link that holds the id.
PLATFORMS = {"PROLIFIC_PID": "prolific", "workerId": "mturk", "survey_code": "sona"}
MTURK_SITES = ("https://www.mturk.com", "https://workersandbox.mturk.com")
MTURK_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"

# Every platform's placeholders have braces or per cent signs, and none of their ids has.
_ID = re.compile(r"[\w.@-]{1,200}")


class Recruit(NamedTuple):
    platform: str
    id: str


def recruit_in(query: MultiDict[str, str]) -> Recruit | None:
    """Who the link says is coming. A placeholder would make one person of everyone."""
    given = [
        Recruit(platform, value.strip())
        for parameter, platform in PLATFORMS.items()
        for value in query.getlist(parameter)
    ]
    recruits = {recruit for recruit in given if _ID.fullmatch(recruit.id)}
    if given and len(recruits) != 1:
        raise UserError(
            _(
                "This link should hold your participant id, but it holds “%(value)s”. Open it "
                "from the platform that recruited you.",
                value=", ".join(recruit.id for recruit in given)[:200],
            )
        )
    return recruits.pop() if recruits else None


def gives_completion(participant: Participant) -> bool:
    """Whether finishing earns them something, so that skipping must not be a way to finish."""
    design = participant.study.design.read(Completion)
    is_recruit = participant.entrance in PLATFORMS.values()
    return is_recruit or bool(design.completion_code or design.completion_url)


def try_to_finish(
    participant: Participant, design: Completion, *, answered: int, skipped: int
) -> int:
    """For someone with nothing left. Returns how many skips they must still answer, if any."""
    if participant.finished_at:
        return 0
    owed = 0
    if gives_completion(participant):
        owed = design.answers_owed(answered=answered, skipped=skipped)
    if not owed:
        participant.finished_at = now()
    return owed


def completes_by_closing(participant: Participant) -> bool:
    """Whether the closing stopped them with enough answered. No report calls that finishing."""
    study, session = participant.study, object_session(participant)
    was_stopped = study.state == "closed" and participant.cut_off and participant.link_hash
    if not (session and was_stopped and gives_completion(participant)):
        return False
    answered, items = lifecycle(study.kind).count_answered(session, participant)
    owed = study.design.read(Completion).answers_owed(answered=answered, skipped=items - answered)
    return answered > 0 and not owed


def completion_of(participant: Participant) -> dict[str, object] | None:
    """The code and the link, if they are earned."""
    if not (participant.finished_at or completes_by_closing(participant)):
        return None
    design = participant.study.design.read(Completion)
    url = str(design.completion_url or "")
    if url and participant.entrance == "sona":
        parts = urlsplit(url)
        query = dict(parse_qsl(parts.query)) | {"survey_code": participant.external_id}
        url = parts._replace(query=urlencode(query)).geturl()
    return {
        "code": design.completion_code,
        "url": url,
        "mturk": participant.entrance == "mturk",
    }
