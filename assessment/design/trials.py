"""What a sample is drawn from, and the trials that it is made of."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol, TypeVar

#: A stimulus shows the input, the model's answer to it as well, or the explanation on top of both.
Reveals = Literal["input", "answer", "explanation"]
Placed = TypeVar("Placed")
#: The pause before the first turn that counts.
PRACTISED = "practised"


class WeighedAnswer(Protocol):
    """One of the answers that a model weighed."""

    @property
    def label(self) -> str: ...
    @property
    def is_true(self) -> bool | None: ...
    @property
    def is_explained(self) -> bool: ...


class Offer(NamedTuple):
    """An explanation that could be shown. A prediction is a page and a target."""

    id: int
    page: str
    target: str
    method: str
    layer: str = ""
    correct: bool | None = None
    run: str = ""
    model: str = ""
    #: The model's answer first. Loaded only for tasks that ask for them.
    candidates: Sequence[WeighedAnswer] = ()
    #: Whether those are classes, which any other input could have too.
    has_classes: bool = False
    document: str = ""
    #: Tells apart the sets of words with which a model that reads them got one image.
    reading: str = ""


class Showing(NamedTuple):
    """What one slot of a trial holds."""

    offer: Offer
    reveals: Reveals = "explanation"
    candidate: int = 0
    #: False withholds the candidate's label, unless the input itself shows it.
    is_named: bool = True


class Drawn(NamedTuple):
    """A trial. Those of a `group` are versions of one prediction, and a rater meets only one."""

    offer: Offer
    #: main, practice, check or decoy, or a role of the task's own that enters no figure.
    role: str
    group: int
    #: False in the condition without explanations.
    explained: bool = True
    #: Only this arm meets it.
    arm: str = ""

    # The task fills in the rest.
    slots: tuple[Showing, ...] = ()
    #: The task's name for this kind of screen, which the browser is told.
    step: str = ""
    #: A rater finishes each stage before being sent any of the next.
    stage: int = 0
    #: Whether it is a later step of the trial before it, and held back until that is answered.
    follows: bool = False
    #: The answers that it offers, and what they stand for. Only the first are sent.
    options: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    expected: str | None = None
    factors: Mapping[str, str] | None = None


class Sample(NamedTuple):
    items: list[Drawn]
    #: Each writes a sentence in the language of the moment, since readers' languages differ.
    notes: list[Callable[[], str]]
    #: What a paired design could not draw, because another method lacks the same prediction.
    unpaired: list[Offer]
    #: The most main items that could be asked for without cutting anything.
    room: int = 0

    @property
    def main(self) -> list[Drawn]:
        return [item for item in self.items if item.role == "main" and not item.follows]


class Turn(NamedTuple):
    """A stored trial, or one place in a rater's order, where the role can be "repeat"."""

    id: int
    role: str
    group: int
    page: int | str
    arm: str = ""
    stage: int = 0
    follows: bool = False

    #: Its slots in the order in which this rater sees them, if that is not the stored one.
    arrangement: tuple[int, ...] | None = None
    #: The name of the message that comes before it.
    pause: str = ""
    #: Whether it is sent only once all before it are stored, which then cannot be changed.
    sealed: bool = False


def arranged(stored: Sequence[Placed], arrangement: Sequence[int] | None) -> list[Placed]:
    """What a trial has for each slot, in the order in which a rater saw them."""
    return [stored[place] for place in arrangement or range(len(stored))]
