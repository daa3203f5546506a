"""A sample as planning sees it. A part of a large one stands in for the whole."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from assessment.design.trials import Drawn
from assessment.factors import WITH_EXPLANATION, WITHOUT_EXPLANATION, YES_NO

_GROUPS, _LEAST_PAGES = 400, 30


class SampleLayout(NamedTuple):
    """A sample's main items, or a random part of them, by group of versions."""

    groups: list[list[dict[str, str]]]
    #: The shares of the pages and of the items that this holds.
    pages: float
    items: float

    @classmethod
    def of(cls, main: Sequence[Drawn], models: Mapping[str, str]) -> Self:
        """`models` names each run's model."""
        groups: dict[int, list[Drawn]] = defaultdict(list)
        for item in main:
            groups[item.group].append(item)
        page_of = {number: group[0].offer.page for number, group in groups.items()}
        pages, kept = sorted(set(page_of.values())), list(groups)
        if len(groups) > _GROUPS:
            rng, wanted = random.Random(0), max(_LEAST_PAGES, _GROUPS * len(pages) // len(groups))
            chosen = set(rng.sample(pages, min(wanted, len(pages))))
            kept = [number for number in kept if page_of[number] in chosen]
            kept = sorted(rng.sample(kept, min(_GROUPS, len(kept))))
        return cls(
            [[_facts(item, models) for item in groups[number]] for number in kept],
            len({page_of[number] for number in kept}) / len(pages),
            len(kept) / len(groups),
        )

    @property
    def versions(self) -> int:
        return len(self.groups[0])


def _facts(item: Drawn, models: Mapping[str, str]) -> dict[str, str]:
    """The item's page and factors, as a report will know them."""
    offer = item.offer
    facts = {"page": offer.page, "target": offer.target, "correct": YES_NO[offer.correct]}
    facts |= {"model": models[offer.run], "condition": WITHOUT_EXPLANATION}
    if item.explained:
        facts |= {"method": offer.method, "layer": offer.layer, "condition": WITH_EXPLANATION}
    return facts | dict(item.factors or {}) | ({"arm": item.arm} if item.arm else {})
