"""How far subwords and morphemes disagree in a corpus (KoDocXAI §3.2)."""

from collections import Counter


def corpus_statistics(counts: Counter[str]) -> dict[str, float]:
    """The paper's totals and shares, from `count_units`; empty if there was no Korean page."""
    if not counts["words"]:
        return {}
    return {
        **{unit: counts[unit] for unit in ("words", "subwords", "morphemes")},
        "crossing_subwords": counts["crossing"] / counts["subwords"],
        "words_with_crossing": counts["crossed"] / counts["words"],
        "split_morphemes": counts["split"] / counts["morphemes"],
        **{kind: counts[kind] / counts["morphemes"] for kind in ("content", "functional", "mixed")},
    }
