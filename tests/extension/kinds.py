"""A question, a task and a stimulus of someone else's, each written as CONTRIBUTING.md says."""

from pydantic import BaseModel

from annotator.runs.kinds import RunKind
from annotator.stimuli.stimulus import ShownSlot, Stimulus
from assessment.questions.question import Question
from assessment.records import Scale
from assessment.tasks.task import Task


class Stars(Question):
    kind: str = "stars"
    most: int = 3

    def numbered(self, options=()):
        return ["★" * count for count in range(1, self.most + 1)]

    def scale(self):
        labels = tuple(self.numbered())
        return Scale(key=self.name, title=self.prompt, labels=labels, scores=(*map(len, labels),))


class BeforeAndAfter(Task):
    """The input beside its explanation."""

    task: str = "before and after"

    @classmethod
    def presets(cls):
        question = Stars(name="gain", prompt="How much does B add?")
        return {"before and after": cls(title="Look twice", instructions="", questions=[question])}

    def compose(self, drawn, rng):
        [trial] = super().compose(drawn, rng)
        [slot] = trial.slots
        return [trial._replace(slots=(slot._replace(reveals="input"), slot))]


class Remark(BaseModel):
    text: str


class Remarks(RunKind):
    title = "Remarks"


REMARKS = Remarks()


class Caption(Stimulus):
    name = "caption"

    def freeze(self, slots):
        texts = {index: each.data.read(Remark).text for index, each in self.explanations(slots)}
        return [
            (
                ShownSlot(
                    width=slot.page.width,
                    height=slot.page.height,
                    marks={"text": texts[index]} if slot.look.reveals == "explanation" else {},
                ),
                slot.look,
            )
            for index, slot in enumerate(slots)
        ]
