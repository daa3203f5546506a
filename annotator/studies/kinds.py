"""What the annotation and rating features each supply, in their `lifecycle` module."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from sqlalchemy.orm import Session

from annotator.core.database import Base
from annotator.studies.tables import Participant, Source, Study
from assessment.kinds import Kinds

if TYPE_CHECKING:
    from pydantic import BaseModel

    from annotator.jobs.turns import Rows


class Checked(NamedTuple):
    """A design that calls its sources by their exact names, and those sources."""

    design: "BaseModel"
    sources: list[Source]


class DrawnSample(NamedTuple):
    """Each table's rows, without their study's id, and a row to store as the study opens."""

    rows: Mapping[type[Base], list[dict[str, Any]]]
    last: Base
    #: Keys to add to the design that opening freezes.
    frozen: Mapping[str, Any] = MappingProxyType({})


class Lifecycle(Protocol):
    Design: type["BaseModel"]
    #: What participants see of a blind kind, whose title may name the methods.
    BLIND_TITLE: str | None
    #: Whether disputes are adjudicated into gold.
    HAS_GOLD: bool
    #: Commands that look a draft over, each to be followed by its number.
    DRAFT_COMMANDS: tuple[str, ...]

    def from_file(self, session: Session, design: dict[str, Any], people: int) -> None:
        """Complete what a study file gives, which lists so many participants.

        It names its sources exactly, so that a later namesake cannot take their place.
        """

    def warnings(self, session: Session, study: Study) -> list[str]:
        """Where a draft falls short, for whoever is about to open it."""

    def check(self, session: Session, design: Any, earlier: Study | None, seed: int) -> Checked:
        """Refuse a design that names something missing or asks for the impossible.

        `earlier` is the draft that it revises.
        """

    def require_ready(self, session: Session, study: Study) -> None:
        """Refuse at a glance to open a draft that still lacks something."""

    def pool_size(self, session: Session, study: Study) -> int:
        """How many things the sample is drawn from, which tells how long that takes."""

    def draw(self, session: Session, study: Study) -> DrawnSample:
        """Draw the sample that opening freezes, and store nothing."""

    def is_quick(self, session: Session, study: Study, extension: str) -> bool:
        """Whether its report in that format takes about a second at most."""

    def bulk(self, study: Study) -> list["Rows"]:
        """The study's rows that can be too many to delete at once, in the order to delete them."""

    def present_design(self, session: Session, study: Study) -> dict[str, Any]:
        """The design with what has been revised since the study opened, to make another from."""

    def has_work(self, session: Session, study: Study) -> bool:
        """Whether a newcomer to the open study would get anything to do."""

    def hand_back(self, session: Session, participant: Participant) -> None:
        """Let others have the work that someone holds but has not done."""

    def forget_name(self, session: Session, participant: Participant) -> None:
        """Remove the name of someone about to be erased from rows that are not their own."""

    def count_answered(self, session: Session, participant: Participant) -> tuple[int, int]:
        """How many of their items someone has answered, and how many they have."""

    def count_work(self, session: Session, participant: Participant) -> int:
        """About how much `release_some` has to do."""

    def release_some(self, session: Session, participant: Participant) -> int:
        """Delete a little of their work, with what rested on it. Returns 0 when none was left."""


KINDS = Kinds[Lifecycle](
    {"annotation": "annotator.annotation.lifecycle", "rating": "annotator.rating.lifecycle"}
)
lifecycle = KINDS.load
