"""Tokens of plain text: how they read when joined, and their scores."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from annotator.classification.batches import as_array, items_of
from annotator.core.errors import UserError
from assessment.language import gettext as _
from xai_core.maps.postprocess import Map

MOST_TOKENS = 5000
_MOST_CHARACTERS = 100_000
_FRAMING = {"[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>", "<|endoftext|>"}
# A byte-level tokeniser writes printable bytes as Latin-1 does, and the others from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTES = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(0x100 + place): byte for place, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Text(NamedTuple):
    #: Joined with nothing between them, these are the text.
    pieces: list[str]
    #: Which of the given tokens they are, and how many were given.
    kept: slice
    given: int
    #: Each piece's first among the kept tokens. Tokens that share a character are one piece.
    starts: list[int]

    @property
    def joined(self) -> str:
        return "".join(self.pieces)


def read_text(given: Any, name: str) -> Text:
    """A tokeniser's marks at the two ends, such as [CLS] and padding, are left out."""
    tokens = list(items_of(given, name))
    if not all(isinstance(token, str) and not _UNSTORABLE.search(token) for token in tokens):
        raise UserError(_("%(name)s should be a list of tokens, each of them text.", name=name))
    if len(tokens) > MOST_TOKENS or sum(map(len, tokens)) > _MOST_CHARACTERS:
        message = _(
            "%(name)s is longer than the limit of %(tokens)d tokens or %(characters)d characters.",
            name=name,
            tokens=MOST_TOKENS,
            characters=_MOST_CHARACTERS,
        )
        raise UserError(message)
    solid = [i for i, token in enumerate(tokens) if token.strip() and token not in _FRAMING]
    if not solid:
        raise UserError(_("%(name)s is empty.", name=name))
    kept = slice(solid[0], solid[-1] + 1)
    parts = _spelled(list(map(str, tokens[kept])))
    starts = [i for i, part in enumerate(parts) if not (i and b"\x80" <= part < b"\xc0")]
    joined = (b"".join(parts[start:end]) for start, end in pairwise([*starts, len(parts)]))
    pieces = [piece.replace(b"\0", b" ").decode(errors="replace") for piece in joined]
    return Text(pieces, kept, len(tokens), starts)


def _spelled(tokens: Sequence[str]) -> list[bytes]:
    """In UTF-8. Tokens that say where the spaces are keep to that. Otherwise a space parts them."""
    if any(token != token.strip() and token.strip() for token in tokens) or " " in tokens:
        return [token.encode() for token in tokens]
    is_marked = any(token.startswith(("▁", "Ġ")) for token in tokens)
    if is_marked and _BYTES.keys() >= set("".join(tokens)):
        return [bytes(_BYTES[letter] for letter in token) for token in tokens]
    if is_marked:
        return list(map(_sentence_piece, tokens))
    return [
        (token[2:] if re.match(r"##[^#]", token) else f" {token}" if place else token).encode()
        for place, token in enumerate(tokens)
    ]


def _sentence_piece(token: str) -> bytes:
    if byte := re.fullmatch("<0x([0-9A-F]{2})>", token):
        return bytes.fromhex(byte[1])
    return re.sub("[▁Ġ]", " ", token).replace("Ċ", "\n").encode()


def token_scores(given: Any, text: Text, name: str) -> Map:
    scores = as_array(given, name)
    if scores.shape != (text.given,):
        message = _(
            "%(name)s has the shape %(shape)s, and its text has %(count)d tokens. Give one score "
            "for each token: sum over an embedding's axis, and choose the explained class.",
            name=name,
            shape=scores.shape,
            count=text.given,
        )
        raise UserError(message)
    if not np.isfinite(scores).all():
        raise UserError(_("%(name)s holds NaN or infinite values.", name=name))
    return np.add.reduceat(scores[text.kept].astype(float), text.starts)
