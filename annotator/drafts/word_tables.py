"""A document as the learner reads it: a row of hashed features for each word."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from annotator.drafts.features import Feature, word_features
from annotator.drafts.layout import Layout
from annotator.drafts.phrases import Passage
from annotator.formats.labels import Label
from annotator.formats.words import Word
from assessment.statistics.values import value_norm

ORDERS = (Layout.by_lines, Layout.by_blocks)

_HASHER = FeatureHasher(2**22, input_type="pair", alternate_sign=False, dtype=np.float32)


class WordTable:
    """`pages` are upright, and hold at least one word. Words are numbered on through them.

    `ruled` is what the label rules found.
    """

    def __init__(self, pages: Sequence[Sequence[Word]], ruled: Mapping[str, Label]) -> None:
        self.texts = [word.text for words in pages for word in words]
        self.passage = Passage([word for words in pages for word in words], range(len(self.texts)))
        self.ruled = ruled
        #: For each of `ORDERS`, the words in that order.
        self.orders: list[list[int]] = [[] for _order in ORDERS]
        #: In any order, the places at which pages end.
        self.page_ends: list[int] = []
        of_rules, blocks, start = _rule_features(ruled), [], 0
        for number, words in enumerate(pages):
            if words:
                layout = Layout(words)
                of_page = _page_features(number, len(pages))
                rows = enumerate(word_features(layout), start)
                blocks.append(_HASHER.transform(row + of_page + of_rules[i] for i, row in rows))
                for order, arrange in zip(self.orders, ORDERS, strict=True):
                    order += [start + index for index in arrange(layout)]
                start += len(words)
                self.page_ends.append(start - 1)
        self.features: sparse.csr_matrix = sparse.vstack(blocks, format="csr")

    def value(self, span: Iterable[int]) -> str:
        return value_norm("".join(self.texts[index] for index in span))

    def values(self, label: Label) -> list[str]:
        return sorted(map(self.value, label.spans))


def _page_features(number: int, count: int) -> list[Feature]:
    return [(f"page={min(number, 3)}", 1.0), (f"last_page={number == count - 1}", 1.0)]


def _rule_features(ruled: Mapping[str, Label]) -> dict[int, list[Feature]]:
    features: dict[int, list[Feature]] = defaultdict(list)
    for name, label in ruled.items():
        for kind, spans in (("span", label.spans), ("secondary", label.secondary)):
            for span in spans:
                for part, words in (("in", span), ("first", span[:1]), ("last", span[-1:])):
                    for index in words:
                        features[index].append((f"rule:{name}:{kind}:{part}", 1.0))
    return features
