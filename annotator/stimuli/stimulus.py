"""A stimulus freezes what it shows when a study opens, and draws it without telling its origin."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from pydantic import BaseModel, JsonValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.json_columns import Variant
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation, Run
from annotator.stimuli.page_picture import page_picture
from assessment.design.trials import Reveals, Showing
from assessment.kinds import Kinds

#: By the kind of run that each shows.
STIMULI = Kinds[type["Stimulus"]](
    segmentation="annotator.stimuli.heatmap:Heatmap",
    kie="annotator.stimuli.words:MarkedWords",
    classification="annotator.stimuli.class_map:ClassMap",
    text="annotator.stimuli.text:MarkedText",
    picture="annotator.stimuli.picture:FinishedPicture",
)

_BATCH = 500

#: The input is seen only under the marks; or has half of the stage, with any explanation in the
#: other half; or has all of it.
Layout = Literal["overlay", "half", "whole"]


class Look(BaseModel, frozen=True):
    """How to draw a slot's pictures. It is never sent. A kind adds what it needs."""

    reveals: Reveals = "explanation"
    #: A decoy's explanation is noise from this seed.
    noise: int | None = None
    #: The answer that an attention check asks for. Only the top layer shows it.
    numeral: int | None = None
    #: Whether a small page is enlarged before it is compressed, so that no JPEG blocks show.
    enlarged: bool = False


class ShownSlot(BaseModel):
    """All that a browser is told of a slot."""

    width: int
    height: int
    #: The class or field in question, and the answer that is shown for it.
    subject: str = ""
    answer: str = ""
    explained: bool = True
    layout: Layout = "overlay"
    #: What the kind's script needs besides.
    marks: dict[str, JsonValue] = {}


class Wanted(NamedTuple):
    showing: Showing
    page: Page
    look: Look
    #: Every slot of the same trial.
    beside: Sequence[Showing]


Freezing = tuple[ShownSlot, Look]


@dataclass
class Stimulus(ABC):
    """One study's way to show its runs. It may add `notes` on where it departs from the design."""

    session: Session
    runs: Sequence[Run]
    region: str
    top_words: int
    palette: str
    notes: list[Callable[[], str]]
    #: Whether raters judge the model's answer, even beside an explanation.
    needs_answer: bool = False

    #: Of its files, templates/stimuli/NAME.html and static/js/stimuli/NAME.js.
    name: ClassVar[str]
    #: Its template is given one of the study's looks, to tell which controls do anything.
    look_model: ClassVar[type[Look]] = Look
    #: The protocol that rates it, unless the organiser chooses another.
    preset: ClassVar[str] = "heatmap"
    #: Whether the model answers with one of a set of classes.
    answers_are_classes: ClassVar[bool] = False
    #: Whether its explanation hides something of the input, such as its colours.
    covers_input: ClassVar[bool] = False
    #: The pictures that its script may ask for.
    parts: ClassVar[tuple[str, ...]] = ("page",)
    #: What the overview and the report must say of its blinding, in English.
    caveats: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def freeze(self, slots: Sequence[Wanted]) -> list[Freezing]:
        """What is shown of each, and its look."""

    @classmethod
    def picture(cls, session: Session, explanation_id: int, look: Variant, part: str) -> bytes:
        """A JPEG or a PNG."""
        return page_picture(session, explanation_id, enlarged=look.read(Look).enlarged)

    def explanations(self, slots: Sequence[Wanted]) -> Iterator[tuple[int, Explanation]]:
        """Each slot's index with its explanation, page by page, and only a few at a time."""
        ordered = sorted((slot.showing.offer.id, index) for index, slot in enumerate(slots))
        for start in range(0, len(ordered), _BATCH):
            batch = ordered[start : start + _BATCH]
            query = select(Explanation).where(Explanation.id.in_(dict(batch)))
            found = {each.id: each for each in self.session.scalars(query)}
            yield from ((index, found[number]) for number, index in batch)
