"""A sample as planning sees it. A part of a large one stands in for the whole."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from assessment.design.trials import Drawn, Offer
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
        page_of = _independent({number: group[0].offer for number, group in groups.items()})
        pages, kept = sorted(set(page_of.values())), list(groups)
        if len(groups) > _GROUPS:
            rng, wanted = random.Random(0), max(_LEAST_PAGES, _GROUPS * len(pages) // len(groups))
            chosen = set(rng.sample(pages, min(wanted, len(pages))))
            kept = [number for number in kept if page_of[number] in chosen]
            kept = sorted(rng.sample(kept, min(_GROUPS, len(kept))))
        return cls(
            [[_facts(item, page_of[n], models) for item in groups[n]] for n in kept],
            len({page_of[number] for number in kept}) / len(pages),
            len(kept) / len(groups),
        )

    @property
    def versions(self) -> int:
        return len(self.groups[0])

    @property
    def size(self) -> tuple[int, int]:
        """The whole sample's predictions, and its pages."""
        pages = {group[0]["page"] for group in self.groups}
        return round(len(self.groups) / self.items), round(len(pages) / self.pages)

    def times(self, count: int) -> Self:
        """A sample like this one, on so many times the pages."""
        groups = [
            [facts | {"page": f"{copy} {facts['page']}"} for facts in group]
            for group in self.groups
            for copy in range(count)
        ]
        return self._replace(groups=groups)


def _independent(offers: Mapping[int, Offer]) -> dict[int, str]:
    """As in a report, a document stands for its pages, unless all are of one."""
    has_documents = len({offer.document for offer in offers.values()}) > 1
    return {n: offer.document if has_documents else offer.page for n, offer in offers.items()}


def _facts(item: Drawn, page: str, models: Mapping[str, str]) -> dict[str, str]:
    """The item's page, factors and right answer, as a report will know them."""
    offer = item.offer
    facts = {"page": page, "target": offer.target, "correct": YES_NO[offer.correct]}
    facts |= {"model": models[offer.run], "condition": WITHOUT_EXPLANATION}
    facts["expected"] = item.expected or ""
    if item.explained:
        facts |= {"method": offer.method, "layer": offer.layer, "condition": WITH_EXPLANATION}
    return facts | dict(item.factors or {}) | ({"arm": item.arm} if item.arm else {})
