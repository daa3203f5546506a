"""What the annotation and rating features each supply, in their `lifecycle` module."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from sqlalchemy.orm import Session

from annotator.studies.tables import Participant, Study

if TYPE_CHECKING:
    from pydantic import BaseModel

KINDS = ("annotation", "rating")


class Lifecycle(Protocol):
    Design: type["BaseModel"]

    def check(self, session: Session, design: Any) -> None:
        """Refuse a design that names something missing or asks for the impossible."""

    def begin(self, session: Session, study: Study) -> None:
        """Draw and store the frozen sample, as the study opens."""

    def present_design(self, session: Session, study: Study) -> dict[str, Any]:
        """The design with what has been revised since the study opened, to make another from."""

    def hand_back(self, session: Session, participant: Participant) -> None:
        """Let others have the work that someone holds but has not done."""

    def release(self, session: Session, participant: Participant) -> None:
        """Hand back the work of someone about to be erased. Their own rows go by cascade."""


def lifecycle(kind: str) -> Lifecycle:
    return cast(Lifecycle, import_module(f"annotator.{kind}.lifecycle"))
