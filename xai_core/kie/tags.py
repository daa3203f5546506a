"""What a token classifier's labels mean."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_OUTSIDE = ("o", "other", "others", "outside", "none")
_USUAL = re.compile(r"(?P<prefix>[BIESLU])-(?P<field>.*)")
_SCHEMES = (
    re.compile(r"(?P<prefix>[BIESLU])[-_](?P<field>.+)", re.IGNORECASE),
    re.compile(r"(?P<field>.+)[-_](?P<prefix>[BIESLU])", re.IGNORECASE),
)


class Tag(NamedTuple):
    """`field` is None outside every field, and `prefix` empty where a model's labels have none."""

    prefix: str
    field: str | None

    @property
    def is_inside(self) -> bool:
        return self.prefix in ("I", "E", "L")


def labels_of(tags: Sequence[Tag], field: str) -> list[int]:
    return [label for label, tag in enumerate(tags) if tag.field == field]


def parse_tags(labels: Sequence[str]) -> list[Tag]:
    """`B-total` always has a prefix. `b_total` or `total-B` has one only if every label does.

    >>> [tag.field for tag in parse_tags(["other", "b_total", "i_total"])]
    [None, 'total', 'total']
    >>> [tag.field for tag in parse_tags(["O", "e_mail", "total"])]
    [None, 'e_mail', 'total']
    """
    named = [label for label in labels if label.lower() not in _OUTSIDE]
    scheme = next((scheme for scheme in _SCHEMES if _follow(scheme, named)), _USUAL)
    tags = []
    for label in labels:
        if found := scheme.fullmatch(label):
            tags.append(Tag(found["prefix"].upper(), found["field"]))
        else:
            tags.append(Tag("", label if label in named else None))
    return tags


def _follow(scheme: re.Pattern[str], labels: Sequence[str]) -> bool:
    """Every scheme has B or I, which tells its prefixes from a field's first letter."""
    found = [match["prefix"] for label in labels if (match := scheme.fullmatch(label))]
    return len(found) == len(labels) and any(prefix in "BbIi" for prefix in found)
