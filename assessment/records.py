"""What a report is made from: plain records of judgments, and the facts of their study."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from assessment.judgments import Judgments

Box = tuple[float, float, float, float]
Status = Literal["ok", "absent", "string_na"]
Level = Literal["nominal", "ordinal", "interval", "ratio"]
#: What a value is: one of the labels, any label, a number, a JSON list of labels, or free text.
AnswerKind = Literal["choice", "label", "number", "set", "text"]
#: What a task asks a question for. `withheld` stands for all of them while the study is blind.
Purpose = Literal[
    "", "preference", "choice", "confidence", "prediction", "first", "final", "withheld"
]
#: The answers to a pair, as its rater saw it.
PREFERENCES = ("left", "tie", "right")


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What the methods paragraph says besides the counts, which the judgments give."""

    title: str
    seed: int | None = None
    #: Whole sentences on the sample, the assignment, the controls and the exclusion rules.
    design: Sequence[str] = ()
    #: Models, runs' libraries and so on, by name.
    versions: Mapping[str, str] = field(default_factory=dict)
    #: Pseudonyms of simulated participants.
    simulated: frozenset[str] = frozenset()


# A document's boxes are compared as if its pages lay this far below each other.
_PAGE_PITCH = 100_000


def on_page(box: Box, place: int) -> Box:
    """A box of the document's page at this place, so that it overlaps none of another page."""
    left, top, right, bottom = box
    return left, top + place * _PAGE_PITCH, right, bottom + place * _PAGE_PITCH


class SpanRecord(NamedTuple):
    field: str
    words: frozenset[Hashable]
    boxes: tuple[Box, ...] = ()
    text: str = ""
    #: What OCR read, if that was corrected.
    ocr: str = ""
    #: For a cell of line items.
    row: int | None = None


@dataclass(frozen=True)
class FieldRecord:
    """One field on one page. A field that was not asked or is undecided has no answer at all."""

    status: str
    #: Keys of the words of every value; secondary spans are left out.
    words: frozenset[Hashable] = frozenset()
    #: The text of each value, if known.
    values: tuple[str, ...] = ()
    #: Boxes that were drawn by hand.
    boxes: tuple[Box, ...] = ()
    #: Each value by itself, in a study with line items, links or corrections.
    spans: tuple[SpanRecord, ...] = ()
    #: Each source and target, where this stands under the name of a kind of link.
    links: tuple[tuple[SpanRecord, SpanRecord], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """One revision of one annotator's judgment of one page."""

    page: str
    annotator: str
    fields: Mapping[str, FieldRecord]
    revision: int = 1
    guideline: int = 1
    seconds: float | None = None
    #: The page's drafts, whether or not this annotator saw them; `None` if none were made.
    drafts: Mapping[str, FieldRecord] | None = None
    drafts_withheld: bool = False
    skipped: bool = False
    flagged: bool = False
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class GoldRecord:
    page: str
    fields: Mapping[str, FieldRecord]
    #: False where the page was annotated once or in full agreement.
    adjudicated: bool


@dataclass(frozen=True, kw_only=True)
class AnnotationStudy:
    facts: Facts
    fields: Sequence[str]
    annotations: Sequence[Annotation]
    gold: Sequence[GoldRecord] = ()
    #: The address at which each page can be looked at.
    links: Mapping[str, str] = field(default_factory=dict)
    #: The columns of each group of line items. They are among `fields`.
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    link_kinds: Sequence[str] = ()
    has_corrections: bool = False
    #: What the records call a page is a whole document.
    of_documents: bool = False


@dataclass(frozen=True, kw_only=True)
class Scale:
    """A question and its declared scale."""

    key: str
    title: str
    #: Every answer that can be given, lowest first.
    labels: tuple[str, ...] = ()
    #: The number that each label stands for; `None` if the labels have no order.
    scores: tuple[float, ...] | None = None
    level: Level = "ordinal"
    #: False if the labels are merely those that a table happened to hold.
    declared: bool = True
    kind: AnswerKind = "choice"
    #: The range of a number.
    ends: tuple[float, float] | None = None
    #: A typed number's ends only catch slips, and may lie far from any answer.
    is_typed: bool = False
    purpose: Purpose = ""
    #: The summed scale of a questionnaire towards which it counts, and whether it counts against.
    summed: str = ""
    is_reversed: bool = False

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The lowest and the highest score, if the scale is known to have ends."""
        if self.kind == "number":
            return self.ends
        return (min(self.scores), max(self.scores)) if self.scores and self.declared else None


@dataclass(frozen=True, kw_only=True)
class RegisteredPlan:
    """The one comparison that was named before the study opened. Any other is exploratory."""

    #: The question's key, and whether its answers count as right or wrong in place of a score.
    question: str
    is_accuracy: bool
    #: A factor, and the keys of two of its levels.
    factor: str
    first: str
    second: str
    #: The SHA-256 of the pre-registration, and when that was frozen.
    digest: str
    frozen_at: datetime

    def is_about(self, question: str, is_accuracy: bool, factor: str) -> bool:
        return (question, is_accuracy, factor) == (self.question, self.is_accuracy, self.factor)


class KeptOut(NamedTuple):
    """How many of a method's explanations could not be drawn, for one reason."""

    method: str
    #: In the reader's language.
    reason: str
    explanations: int


class ArmCount(NamedTuple):
    arm: str
    joined: int
    finished: int
    excluded: int
    #: Those of the joined who withdrew or were erased, and so count in neither of the other two.
    erased: int = 0


@dataclass(frozen=True, kw_only=True)
class RatingStudy:
    facts: Facts
    questions: Sequence[Scale]
    judgments: "Judgments"
    #: Why each excluded rater is excluded. Their ratings are exported but enter no main figure.
    excluded: Mapping[str, str] = field(default_factory=dict)
    #: What each rater said about themselves, as one line.
    backgrounds: Mapping[str, str] = field(default_factory=dict)
    #: True while the study is open and has not been unblinded.
    blind: bool = False
    #: When it was unblinded while still open.
    unblinded_at: datetime | None = None
    #: `None` for someone's table, and for a study that has nothing to compare or no plan.
    plan: RegisteredPlan | None = None
    kept_out: Sequence[KeptOut] = ()
    arms: Sequence[ArmCount] = ()

    def asked_for(self, purpose: Purpose) -> Scale | None:
        return next((question for question in self.questions if question.purpose == purpose), None)

    @cached_property
    def main(self) -> "Judgments":
        """The only judgments that enter agreement, scores and MSE."""
        every = self.judgments
        return self.counted(every.where(every["role"].equals("main") & ~every.skipped))

    def counted(self, judgments: "Judgments") -> "Judgments":
        """Without those of excluded raters."""
        return judgments.where(~judgments["rater"].among(self.excluded))
