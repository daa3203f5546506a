"""The answers among which a participant chooses, and what tasks with a key have in common."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar, Literal

from assessment.design.trials import Drawn, Offer, Sample
from assessment.errors import AssessmentError
from assessment.files.tables import natural_order
from assessment.language import N_
from assessment.language import gettext as _
from assessment.tasks.task import Task

_MOST_CLASSES = 9  # one digit key each
_OPTIONS = 4
#: What reports call a field's candidate that has no value.
_NO_VALUE = "(no value)"


class KeyedTask(Task):
    """Its trials have a right answer, which nothing that is shown may give away."""

    region: Literal["prediction", "none"] = "none"

    unused: ClassVar[tuple[str, ...]] = ("decoys",)
    needs_candidates: ClassVar[bool] = True

    @property
    def may_skip(self) -> bool:
        """Accuracy would rise for whoever skipped the hard trials."""
        return False


def require_candidates(pool: Sequence[Offer]) -> None:
    if not any(offer.candidates for offer in pool):
        raise AssessmentError(
            _(
                "This task needs the answers that the model chose among, and the runs have none. "
                "A classifier's run has them, and so has a layout model's."
            )
        )


def require_truth(pool: Sequence[Offer]) -> None:
    if all(offer.correct is None for offer in pool):
        raise AssessmentError(
            _("This task needs to know which predictions are right, and the runs have no truth.")
        )


def noting_unusable(sample: Sample, pool: Sequence[Offer], usable: Sequence[Offer]) -> Sample:
    lacking = len({(o.page, o.target) for o in pool} - {(o.page, o.target) for o in usable})
    said = N_("Predictions left out, for lack of the candidates or the truth: %(count)d.")
    if lacking:
        sample.notes.append(partial(_, said, count=lacking))
    return sample


def truth_of(offer: Offer) -> int | None:
    """The index of the one true candidate, if it agrees with the verdict on the prediction."""
    true = [index for index, candidate in enumerate(offer.candidates) if candidate.is_true]
    return true[0] if len(true) == 1 and offer.correct == (true[0] == 0) else None


def best_and_true(indices: Sequence[int], truth: int | None, count: int) -> list[int]:
    """The first `count`, with the true one in place of the last if it is not among them."""
    best = list(indices[:count])
    return best if truth is None or truth in best else [*best[: count - 1], truth]


def label_of(offer: Offer, index: int) -> str:
    return offer.candidates[index].label or _NO_VALUE


def true_label(offer: Offer) -> str:
    return label_of(offer, truth_of(offer) or 0)


def predicted_label(offer: Offer) -> str:
    return label_of(offer, 0)


class Options:
    """What can be answered for each prediction: all classes if they are few, or else four."""

    def __init__(self, pool: Sequence[Offer], right: Callable[[Offer], str]) -> None:
        """`right` gives the answer that counts as right in a prediction's trial."""
        classified = [offer for offer in pool if offer.has_classes and offer.candidates]
        self._classes = natural_order({each.label for o in classified for each in o.candidates})
        # Beside classes that are never right, the one that keeps coming back would stand out.
        answers = natural_order(set(map(right, classified)))
        self._fillers = answers if len(answers) >= _OPTIONS else self._classes

    def has_choice(self, offer: Offer) -> bool:
        return len(self._classes if offer.has_classes else offer.candidates) > 1

    def offered(self, drawn: Drawn, seed: int) -> Drawn:
        """They are sorted by name, so that their order does not tell the model's ranking."""
        offer = drawn.offer
        indices = best_and_true(range(len(offer.candidates)), truth_of(offer), _OPTIONS)
        texts = [offer.candidates[index].label for index in indices]
        if offer.has_classes and len(self._classes) <= _MOST_CLASSES:
            texts = self._classes
        elif offer.has_classes:
            # By the page, so that every version of a prediction gets the same.
            rng = random.Random(f"options {seed} {offer.page}")
            others = [name for name in self._fillers if name not in texts]
            texts += rng.sample(others, _OPTIONS - len(texts))
        texts = natural_order(texts)
        return drawn._replace(options=(*texts,), labels=(*(text or _NO_VALUE for text in texts),))
