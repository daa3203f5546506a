"""Learned drafts: how right they are after so many settled pages, and the actions that they save.

The learner was tuned on the pages that it is taught with here. It is scored on others, which had
no part in that: every second receipt of `sroie-words`, FUNSD's test forms, and new Korean forms.
"""

import json
import random
import statistics
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from annotator.demo.forms import draw_form
from annotator.drafts.learner import Learner
from annotator.drafts.lessons import Lesson
from annotator.drafts.presets import RECEIPTS
from annotator.drafts.spans import draft
from annotator.drafts.strings import match_string
from annotator.drafts.word_tables import WordTable
from annotator.formats.labels import Label
from annotator.formats.readers.funsd import read_funsd
from annotator.formats.readers.sroie import read_lines
from annotator.formats.words import Word, reading_order
from benchmarks.harness import main

_DATA = Path(__file__).parents[2] / "shared" / "data"
_SIZES = (3, 5, 10, 20, 50, 100)
_ORDERS = 5


class Sample(NamedTuple):
    document: WordTable
    labels: Mapping[str, Label]


def receipts(is_quick: bool) -> dict[str, Any]:
    return {"receipts": _receipt_curve(is_quick, with_rules=False)}


def receipts_with_rules(is_quick: bool) -> dict[str, Any]:
    return {"receipts_with_rules": _receipt_curve(is_quick, with_rules=True)}


def korean(is_quick: bool) -> dict[str, Any]:
    forms = (draw_form(seed, image=False) for seed in (*range(140), *range(1000, 1100)))
    samples = [Sample(WordTable([form.words], {}), form.answers) for form in forms]
    return {"korean": _curve(samples[:140], samples[140:], is_quick, multiple=False)}


def funsd(is_quick: bool) -> dict[str, Any]:
    if not (_DATA / "funsd").is_dir():
        return {"funsd": f"skipped: there is no {_DATA / 'funsd'}"}
    taught, scored = (
        list(map(_form, sorted((_DATA / "funsd" / part / "annotations").iterdir())))
        for part in ("training_data", "testing_data")
    )
    return {"funsd": _curve(taught, scored, is_quick, multiple=True)}


def _receipt_curve(is_quick: bool, *, with_rules: bool) -> dict[str, Any] | str:
    if not (_DATA / "sroie-words").is_dir():
        return f"skipped: there is no {_DATA / 'sroie-words'}"
    first, more = (sorted((_DATA / name / "box").iterdir()) for name in ("sroie", "sroie-words"))
    taught, scored = (
        [_receipt(path, with_rules) for path in paths] for paths in (first + more[::2], more[1::2])
    )
    sizes = (0, *_SIZES) if with_rules else _SIZES
    return _curve(taught, scored, is_quick, multiple=False, sizes=sizes)


def _receipt(path: Path, with_rules: bool) -> Sample:
    """Labelled as `blindmark import` does it: a key that no words match is undecided."""
    words = read_lines(path.read_text())[0].words
    words = [words[index] for index in _order(words)]
    labels = {}
    for name, text in json.loads(
        (path.parents[1] / "key" / f"{path.stem}.json").read_text()
    ).items():
        labels[name] = match_string(words, text, rule=RECEIPTS.rules[name])
    ruled = {}
    if with_rules:
        height = max(word.box[3] for word in words)
        ruled = {name: Label("absent") for name in RECEIPTS.rules}
        ruled |= draft(words, RECEIPTS.rules, height=height)
    return Sample(WordTable([words], ruled), labels)


def _form(path: Path) -> Sample:
    [page] = read_funsd(json.loads(path.read_text()))
    order = _order(page.words)
    places = {index: place for place, index in enumerate(order)}
    labels = {name: label.renumbered(places) for name, label in page.labels["FUNSD"].items()}
    return Sample(WordTable([[page.words[index] for index in order]], {}), labels)


def _order(words: Sequence[Word]) -> list[int]:
    """A file's own order can give its labels away."""
    kept = [index for index, word in enumerate(words) if word.text]
    return [kept[place] for place in reading_order([words[index] for index in kept])]


def _curve(
    taught: Sequence[Sample],
    scored: Sequence[Sample],
    is_quick: bool,
    *,
    multiple: bool,
    sizes: Sequence[int] = _SIZES,
) -> dict[str, Any]:
    lessons = [Lesson(*sample) for sample in taught]
    fields = dict.fromkeys(scored[0].labels, multiple)
    curve: dict[str, Any] = {"actions_without_drafts": _mean_actions(scored, [{}] * len(scored))}
    for size in (20,) if is_quick else sizes:
        runs = []
        for seed in range(1 if is_quick else _ORDERS):
            chosen = random.Random(seed).sample(range(len(taught)), len(taught))[:size]
            start = time.process_time()
            learner = Learner([lessons[place] for place in chosen], fields)
            seconds = time.process_time() - start
            drafts = [learner.draft(sample.document) for sample in scored]
            known = [taught[place] for place in chosen]
            figures = _span_f1(scored, drafts) if multiple else _exactness(scored, drafts, known)
            runs.append(figures | {"actions": _mean_actions(scored, drafts), "training_s": seconds})
        headline = [next(iter(run.values())) for run in runs]
        means = {key: statistics.fmean(run[key] for run in runs) for key in runs[0]}
        curve[f"{size}_pages"] = means | {"lowest": min(headline), "highest": max(headline)}
    return curve


def _exactness(
    scored: Sequence[Sample], drafts: Sequence[Mapping[str, Label]], known: Sequence[Sample]
) -> dict[str, float]:
    """A draft is exact if it has the true text, by `value_norm`, or is rightly absent."""
    marks: dict[str, list[bool]] = {"exact": []}
    shops = {_shop(sample) for sample in known}
    for sample, drafted in zip(scored, drafts, strict=True):
        for name, label in sample.labels.items():
            values, is_known = sample.document.values, label.status != "undecided"
            is_exact = is_known and name in drafted and values(drafted[name]) == values(label)
            keys = ["exact_if_unmatched_keys_are_wrong"]
            if is_known:
                keys += ["exact", name]
                if "company" in sample.labels and _shop(sample) not in shops:
                    keys.append("exact_at_new_shops")
            for key in keys:
                marks.setdefault(key, []).append(is_exact)
    return {key: statistics.fmean(hits) for key, hits in marks.items()} | {"n": len(marks["exact"])}


def _shop(sample: Sample) -> str:
    return "".join(sample.document.values(sample.labels.get("company", Label())))


def _span_f1(scored: Sequence[Sample], drafts: Sequence[Mapping[str, Label]]) -> dict[str, float]:
    """A span is right if it has exactly the words of a true one, and its field."""
    shared: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for sample, drafted in zip(scored, drafts, strict=True):
        for name, label in sample.labels.items():
            true, found = _sets(label.spans), _sets(drafted[name].spans)
            for key in ("f1", name):
                shared[key] += len(true & found)
                total[key] += len(true) + len(found)
    return {key: 2 * shared[key] / total[key] for key in total}


def _sets(spans: Iterable[Sequence[int]]) -> set[frozenset[int]]:
    return set(map(frozenset, spans))


def _mean_actions(scored: Sequence[Sample], drafts: Sequence[Mapping[str, Label]]) -> float:
    """Keys and drags in the editor, with Enter. They are counted from the answers, not timed."""
    return statistics.fmean(
        1 + sum(_actions(sample, name, drafted.get(name)) for name in sample.labels)
        for sample, drafted in zip(scored, drafts, strict=True)
    )


def _actions(sample: Sample, name: str, drafted: Label | None) -> int:
    """A key chooses a field that needs work. A drag marks a value or removes a wrong one."""
    label, values = sample.labels[name], sample.document.values
    if label.status == "undecided" or drafted is None:
        return 1 + max(len(label.spans), 1)
    true, found = Counter(values(label)), Counter(values(drafted))
    edits = (true - found).total() + (found - true).total()
    if edits and max(true.total(), found.total()) == 1:
        edits = 1
    edits += label.status == "string_na"
    return edits and 1 + edits


if __name__ == "__main__":
    parts = (receipts, receipts_with_rules, korean, funsd)
    main({part.__name__: part for part in parts})
