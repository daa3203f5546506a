"""A field's value on its page, with the words that the model relied on most.

Only ranks are told, since scores would mark a method.
"""

import random
from collections.abc import Sequence
from functools import lru_cache

from pydantic import JsonValue

from annotator.formats.words import Word, hull, lines
from annotator.kie.stored import evidence_for
from annotator.runs.tables import Explanation, Run
from annotator.stimuli.stimulus import Freezing, ShownSlot, Stimulus, Wanted
from xai_core.kie.ranking import top_words


class MarkedWords(Stimulus):
    name = "words"
    preset = "rubric"

    def freeze(self, slots: Sequence[Wanted]) -> list[Freezing]:
        words_of = lru_cache(maxsize=1)(lambda page: page.words)
        shown = {
            index: self._shown(slots[index], explanation, words_of(slots[index].page))
            for index, explanation in self.explanations(slots)
        }
        return [(shown[index], slot.look) for index, slot in enumerate(slots)]

    def _shown(self, slot: Wanted, explanation: Explanation, words: list[Word]) -> ShownSlot:
        shown = ShownSlot(
            width=slot.page.width, height=slot.page.height, subject=explanation.target
        )
        if slot.look.reveals == "input":
            return shown
        data = evidence_for(explanation, slot.showing.candidate)
        scores = data.scores if slot.look.reveals == "explanation" else []
        ranked = top_words(scores, self.top_words)
        if slot.look.noise is not None:
            # A model's run scores every word that it read, but a file may score only the best.
            is_imported = self.session.get_one(Run, explanation.run_id).model is None
            rng = random.Random(slot.look.noise)
            noise = [rng.random() if is_imported or score is not None else None for score in scores]
            ranked = top_words(noise, len(ranked))
        span = [words[index] for index in data.span]
        top = [words[index] for index in ranked]
        marks: dict[str, JsonValue] = {
            "span": [[*hull(span[index].box for index in line)] for line in lines(span)],
            "words": [{"text": word.text, "box": [*word.box]} for word in top],
        }
        return shown.model_copy(update={"answer": data.value, "marks": marks})
