"""How a field's value is compared (KoDocXAI §3.4.1)."""

import unicodedata


def is_punctuation(text: str) -> bool:
    return all(unicodedata.category(char).startswith("P") for char in text)


def value_norm(value: str) -> str:
    """Drop whitespace, then punctuation at both ends.

    >>> value_norm(": 1997. 8 . 13.")
    '1997.8.13'
    """
    text = "".join(unicodedata.normalize("NFC", value).split())
    return text.strip("".join(filter(is_punctuation, set(text))))
