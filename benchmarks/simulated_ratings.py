"""Seeded rating studies with simulated raters, of any size, whose true agreement can be known."""

from itertools import product

import numpy as np

from assessment.factors import WITH_EXPLANATION, YES_NO
from assessment.judgments import Judgments
from assessment.records import Facts, RatingStudy, Scale

SCALE = Scale(key="score", title="Heatmap", labels=("×", "✓", "✓✓"), scores=(0, 0.6, 1))
METHODS = ("gradcam", "gradient_x_input", "deeplift", "lrp")
LAYERS = ("Dec4", "Dec3", "Dec2", "Dec1", "FL")
TARGETS = ("text line", "decoration", "본문")
_GROUPS = ("expert", "student")


def simulated_codes(
    pages: int, per_page: int, raters: int, *, noise: float, seed: int
) -> np.ndarray:
    """Items × raters. A page's items share part of their quality, and their difficulty."""
    rng = np.random.default_rng(seed)
    items = pages * per_page
    quality = 0.7 * (np.repeat(rng.normal(size=pages), per_page) + rng.normal(size=items))
    difficulty = noise * np.repeat(rng.uniform(0.4, 1.6, pages), per_page)
    seen = quality[:, None] + difficulty[:, None] * rng.normal(size=(items, raters))
    return np.digitize(seen, [-0.6, 0.4])


def simulated_study(
    pages: int, per_page: int, raters: int, *, noise: float = 0.4, seed: int = 0
) -> RatingStudy:
    codes = simulated_codes(pages, per_page, raters, noise=noise, seed=seed)
    rng = np.random.default_rng(seed + 1)
    kinds = list(product(TARGETS, LAYERS, METHODS))
    names = [f"R{number}" for number in range(1, raters + 1)]
    items, rows = {}, []
    for item, row in enumerate(codes):
        target, layer, method = kinds[item % len(kinds)]
        near = np.clip(row.mean() / 2 + rng.normal(0, [0.15, 0.3, 0.4]), 0, 1).tolist()
        metrics = {
            "acs": near[0],
            "ch": near[1],
            "pg": round(near[2]),
            "infidelity": rng.exponential(),
        }
        items[item] = {"item": str(item), "page": f"page {item // per_page}", "metrics": metrics}
        items[item] |= {"method": method, "layer": layer, "target": target}
        items[item] |= {"correct": YES_NO[item % 3 > 0], "condition": WITH_EXPLANATION}
        rows += [
            (item, rater, SCALE.labels[code], _GROUPS[number % 2], 1 + (item * 7 + number) % 9 / 2)
            for number, (rater, code) in enumerate(zip(names, row, strict=True))
        ]
    judgments = Judgments.joined(items, ("rater", "value", "group", "seconds"), rows)
    judgments = judgments.with_columns(question=SCALE.key)
    facts = Facts(title="Simulated heatmap study", seed=seed, simulated=frozenset(names))
    return RatingStudy(facts=facts, questions=[SCALE], judgments=judgments)
