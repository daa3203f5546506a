"""Over many seeded studies, places and options predict nothing, and stay even as raters change."""

import random
from collections import Counter
from statistics import correlation, mean
from typing import NamedTuple

import pytest

from assessment.design.allocation import next_seat
from assessment.design.ordering import order_for
from assessment.design.plans import Design
from assessment.design.trials import Offer, Turn, arranged

CLASSES = [f"class {number}" for number in range(10)]


class Weighed(NamedTuple):
    label: str
    is_true: bool
    is_explained: bool = True


def pool(*, methods=2, has_rivals=True):
    """Every third prediction is wrong. Without rivals, it is then of a class that no page has."""
    offers = []
    for page in range(90):
        truth, *rivals = (CLASSES[(page + rank) % 10] for rank in range(4))
        ranked = [truth, *rivals] if has_rivals else [truth]
        if page % 3 == 0:
            ranked.insert(0, ranked.pop() if has_rivals else f"stray {page}")
        own = [Weighed(label, label == truth) for label in ranked]
        for method in "abc"[:methods]:
            offer = Offer(len(offers), str(page), ranked[0], method, correct=page % 3 > 0)
            offers.append(offer._replace(candidates=own, has_classes=True))
    return offers


class Study:
    def __init__(self, offers, seed, **settings):
        self.design, self.seed = Design(items=30, **settings), seed
        self.trials = self.design.protocol.draw(offers, self.design, seed=seed).items
        self.turns = [
            Turn(number, t.role, t.group, t.offer.page, t.arm, t.stage, t.follows)
            for number, t in enumerate(self.trials)
        ]

    def met_by(self, seat):
        """Each main trial in order, with its slots and labels as the rater has them."""
        order = order_for(self.design, self.turns, seat, seed=self.seed)
        met = [(self.trials[t.id], t.arrangement) for t in order if t.role == "main"]
        return [
            trial._replace(
                slots=arranged(trial.slots, places),
                labels=trial.labels and arranged(trial.labels, places),
            )
            for trial, places in met
            if not trial.follows
        ]

    def seated(self, count, *, leaving):
        """The seats of those who stay, where each arrival has this chance of seeing someone go."""
        versions = [turn.arm for turn in self.turns if turn.group == 0]
        rng, taken, active = random.Random(self.seed), [], []
        while len(active) < count:
            seat = next_seat(self.design, taken=taken, active=active, versions=versions)
            assert seat not in taken
            taken.append(seat)
            active.append(seat)
            if rng.random() < leaving:
                active.remove(rng.choice(active))
        return active


@pytest.mark.parametrize(
    "protocol", ["plausibility", "pairwise", "distinction", "simulation", "decision"]
)
def test_neither_the_place_nor_the_last_trial_tells_the_method_or_the_verdict(protocol):
    offers, found = pool(), {}
    for seed in range(40):
        met = Study(offers, seed, protocol=protocol).met_by(seed % 3)
        methods = [trial.slots[0].offer.method == "a" for trial in met]
        for name, values in ("method", methods), ("verdict", [t.offer.correct for t in met]):
            if len(set(values)) > 1:
                found.setdefault((name, "place"), []).append(correlation(range(30), values))
                # In a shuffled list of n, neighbours correlate at about -1 / (n - 1).
                lagged = correlation(values[1:], values[:-1]) + 1 / 29
                found.setdefault((name, "last"), []).append(lagged)
    # The standard error is 1 / √(29 · 40), or 0.03.
    assert all(abs(mean(values)) < 0.1 for values in found.values())


def test_the_option_that_has_recurred_most_is_true_only_by_chance():
    offers, hits = pool(has_rivals=False), []
    for seed in range(20):
        seen = Counter()
        for trial in Study(offers, seed, protocol="decision").met_by(0):
            assert len(set(trial.labels)) == 4
            hits.append(max(trial.labels, key=seen.__getitem__) == trial.expected)
            seen.update(trial.labels)
    # Ruling out a stray advice, in 30% of the trials, leaves 0.7 / 4 + 0.3 / 3.
    assert mean(hits) == pytest.approx(0.275, abs=0.055)


@pytest.mark.parametrize("planned", [3, 5, 7])
@pytest.mark.parametrize(
    ("protocol", "methods"), [("pairwise", 2), *(("heatmap", n) for n in (2, 3))]
)
def test_versions_and_sides_stay_even_with_replacements_and_extra_raters(
    protocol, methods, planned
):
    settings = {"protocol": protocol, "raters": planned, "paired": protocol != "pairwise"}
    for seed, (count, leaving) in enumerate([(12, 0), (12, 0.3), *[(planned, 0.4)] * 6]):
        study = Study(pool(methods=methods), seed, **settings)
        first = Counter(
            (trial.group, trial.slots[0].offer.method)
            for seat in study.seated(count, leaving=leaving)
            for trial in study.met_by(seat)
        )
        assert len(first) == 30 * methods
        assert set(first.values()) <= {count // methods, -(-count // methods)}
