from pydantic import BaseModel

from annotator.stimuli.stimulus import ShownSlot


class Shown(BaseModel):
    """All that a browser is told of a trial, with the same keys whatever its role or origin."""

    step: str = ""
    #: The names of its questions.
    asked: list[str]
    options: list[str] = []
    slots: list[ShownSlot]
