"""Choosing a study's items from a pool of explanations, and saying where the pool falls short."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Literal

from assessment.design.trials import Drawn, Offer, Sample
from assessment.errors import AssessmentError
from assessment.factors import WITH_EXPLANATION, WITHOUT_EXPLANATION
from assessment.language import N_
from assessment.language import gettext as _
from assessment.titles import title

if TYPE_CHECKING:
    from assessment.design.plans import Design

Factor = Literal["run", "method", "layer", "target", "correct"]

FACTOR_NAMES = {
    "run": N_("run"),
    "method": N_("method"),
    "layer": N_("layer"),
    "target": N_("class or field"),
    "correct": N_("correctness"),
}


def draw_sample(pool: Sequence[Offer], design: "Design", *, seed: int) -> Sample:
    """Draw main items and controls, each on a prediction of its own."""
    rng = random.Random(f"sample {seed}")
    pool = sorted(pool, key=attrgetter("page", "target", "method", "layer", "run"))
    rng.shuffle(pool)
    bundles = _paired(pool) if design.paired else {c.id: [c] for c in pool}
    leads = [bundle[0] for bundle in bundles.values()]
    available = len({_unit(lead, design) for lead in leads})
    sizes, notes = _sizes(design, available)

    factors = [f for f in design.balance if not (design.paired and f in ("method", "run"))]
    main = _draw(leads, design, factors, sizes.pop("main"))
    notes += _shortfalls(main, leads, design, factors)
    # Sorted, so that handing out versions in turn is even within each stratum too.
    main.sort(key=lambda c: (bool(c.correct), c.method, c.target, c.layer))
    groups = [group for lead in main for group in _versions(bundles[lead.id], design)]
    items = [
        Drawn(offer, "main", number, explained, _arm(offer, explained, design))
        for number, group in enumerate(groups)
        for offer, explained in group
    ]
    for role, size in sizes.items():
        used = {_unit(item.offer, design) for item in items}
        source = pool if design.arms == "none" else leads
        spare = [c for c in source if _unit(c, design) not in used] if size else []
        for offer in _draw(spare, design, design.balance, size):
            control = Drawn(offer, role, items[-1].group + 1)
            items += [control] if source is pool else _in_arms(control, bundles[offer.id], design)
    paired = {offer.id for bundle in bundles.values() for offer in bundle}
    room = available - design.practice - design.decoys - design.checks
    return Sample(items, notes, [offer for offer in pool if offer.id not in paired], room)


def _unit(offer: Offer, design: "Design") -> Hashable:
    """What can be drawn only once."""
    if design.once_per_prediction:
        # Two models that put a page in different classes still speak of one thing.
        return offer.page, "" if offer.has_classes else offer.target
    return (prediction_of(offer), offer.layer) if design.paired else offer.id


def prediction_of(offer: Offer) -> Hashable:
    """What the explanations of one prediction have in common."""
    return offer.page, offer.reading, offer.target, offer.model


def varies_layer(pool: Sequence[Offer]) -> bool:
    """Whether a method comes at several layers. If none does, each is paired at its own."""
    variants = {(offer.method, offer.layer) for offer in pool}
    return len(variants) > len({method for method, _layer in variants})


def _paired(pool: Sequence[Offer]) -> dict[int, list[Offer]]:
    """The predictions that every method explains at one layer, each by its first one's id."""
    methods = sorted({offer.method for offer in pool})
    subjects: dict[Hashable, dict[str, Offer]] = defaultdict(dict)
    by_layer = varies_layer(pool)
    for offer in pool:
        subjects[prediction_of(offer), by_layer and offer.layer][offer.method] = offer
    bundles = [[s[name] for name in methods] for s in subjects.values() if len(s) == len(methods)]
    if not bundles:
        raise AssessmentError(
            _(
                "No prediction is explained by all of %(methods)s for one model and layer, so "
                "they cannot be paired. Choose fewer methods.",
                methods=", ".join(methods),
            )
        )
    return {bundle[0].id: bundle for bundle in bundles}


def _versions(bundle: list[Offer], design: "Design") -> list[list[tuple[Offer, bool]]]:
    versions = [(offer, True) for offer in bundle]
    if design.without_explanation:
        versions.append((bundle[0], False))
    return [versions] if design.once_per_prediction else [[version] for version in versions]


def _arm(offer: Offer, explained: bool, design: "Design") -> str:
    if design.arms == "none":
        return ""
    if not explained:
        return WITHOUT_EXPLANATION
    return offer.method if design.arms == "method" else WITH_EXPLANATION


def _in_arms(control: Drawn, bundle: list[Offer], design: "Design") -> list[Drawn]:
    """A control must show nobody what their arm does not see, so each arm has its own version."""
    turned = control.group % len(bundle)
    [versions] = _versions(bundle[turned:] + bundle[:turned], design)
    by_arm = {_arm(offer, explained, design): (offer, explained) for offer, explained in versions}
    return [
        control._replace(offer=offer, explained=explained, arm=arm)
        for arm, (offer, explained) in by_arm.items()
    ]


def _sizes(design: "Design", available: int) -> tuple[dict[str, int], list[Callable[[], str]]]:
    """How many of each role to draw: as asked, or all cut in proportion to fit the pool."""
    controls: dict[str, int] = {
        "practice": design.practice,
        "decoy": design.decoys,
        "check": design.checks,
    }
    wanted = design.items + sum(controls.values())
    if wanted <= available:
        return {"main": design.items, **controls}, []
    sizes = {role: count * available // wanted for role, count in controls.items()}
    sizes["main"] = min(design.items, available - sum(sizes.values()))
    note = partial(
        _,
        N_(
            "The design asks for %(wanted)d items with its controls, and the runs can give "
            "%(available)d. It draws main items (%(main)d), practice items (%(practice)d), "
            "decoys (%(decoy)d) and attention checks (%(check)d)."
        ),
        wanted=wanted,
        available=available,
        **sizes,
    )
    return sizes, [note]


def _shares(pool: Sequence[Offer], design: "Design", factor: Factor) -> dict[Hashable, float]:
    levels = dict.fromkeys(map(attrgetter(factor), pool))
    if factor == "correct" and set(levels) != {None}:
        return {True: design.correct_share, False: 1 - design.correct_share, None: 0}
    return {level: 1 / len(levels) for level in levels}


def _draw(
    pool: Sequence[Offer], design: "Design", factors: Sequence[Factor], size: int
) -> list[Offer]:
    from assessment.design.balancing import draw_balanced

    levels = [map(attrgetter(factor), pool) for factor in factors]
    chosen = draw_balanced(
        list(zip(*levels, strict=True)) if factors else [()] * len(pool),
        [_unit(offer, design) for offer in pool],
        [_shares(pool, design, factor) for factor in factors],
        size,
    )
    return [pool[index] for index in chosen]


def _shortfalls(
    sample: Sequence[Offer],
    pool: Sequence[Offer],
    design: "Design",
    factors: Sequence[Factor],
) -> list[Callable[[], str]]:
    """A sentence for each factor that has a level two items or more from its quota.

    A miss of one can seldom be helped, since the factors are balanced together.
    """
    notes: list[Callable[[], str]] = []
    for factor in factors:
        counts = Counter(getattr(offer, factor) for offer in sample)
        shares = _shares(pool, design, factor)
        if factor == "correct" and list(shares) == [None]:
            notes.append(
                lambda: _(
                    "The runs have no ground truth, so right and wrong predictions are not "
                    "balanced."
                )
            )
        quotas = _quotas(shares, len(sample))
        gaps = {level: abs(counts[level] - share * len(sample)) for level, share in shares.items()}
        if max(gaps.values()) > 1.999:
            misses = [(each, counts[each], quotas[each]) for each in gaps if gaps[each] > 0.999]
            notes.append(partial(_shortfall, factor, misses))
    return notes


def _quotas(shares: dict[Hashable, float], size: int) -> dict[Hashable, int]:
    """Whole numbers that add up to `size`: the largest remainders are rounded up."""
    quotas = {level: int(share * size) for level, share in shares.items()}
    by_remainder = sorted(shares, key=lambda level: quotas[level] - shares[level] * size)
    for level in by_remainder[: size - sum(quotas.values())]:
        quotas[level] += 1
    return quotas


def _shortfall(factor: Factor, misses: Sequence[tuple[object, int, int]]) -> str:
    listed = sorted(
        _(
            "%(level)s has %(count)d in place of %(quota)d",
            level=title(str(level)) if factor == "method" else level_name(level),
            count=count,
            quota=quota,
        )
        for level, count, quota in misses
    )
    return _(
        "The runs cannot give the balance asked for by %(factor)s: %(misses)s.",
        factor=_(FACTOR_NAMES[factor]),
        misses="; ".join(listed),
    )


def level_name(level: object) -> str:
    """A factor's level as a reader sees it."""
    if isinstance(level, str):
        return level or _("none")
    if level is None:
        return _("unknown")
    return _("right") if level else _("wrong")
