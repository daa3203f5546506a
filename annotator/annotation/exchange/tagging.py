"""A page's words with their BIO tags, as a token classifier learns them."""

from collections.abc import Iterable, Sequence
from typing import IO, Any, NamedTuple

from annotator.annotation.answers import Answer
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.exchange.answered import AnsweredItem, answered_pages, json_line
from annotator.annotation.spans import span_parts
from annotator.formats.words import Word, reading_order
from annotator.pages.tables import Page
from xai_core.kie.pages import lying_under


def write(items: Iterable[AnsweredItem], design: AnnotationDesign, out: IO[bytes]) -> None:
    for page, _image, answer, *_rest in answered_pages(items):
        out.write(json_line(tagged_page(page, answer, design)))


def tagged_page(page: Page, answer: Answer, design: AnnotationDesign) -> dict[str, Any]:
    """While a field is undecided, any untagged word may be its value, and so has no tag at all."""
    tokens = _tagged(page, answer)
    again = {i for entry in answer.values() for span in entry.secondary for i in span.words}
    drawn = [each.box for entry in answer.values() for span in entry.spans for each in span.boxes]
    again.update(lying_under(drawn, [word.box for word in page.words]))
    is_complete, sides = answer.keys() >= set(design.names), (page.width, page.height) * 2
    return {
        "id": page.name,
        "tokens": [token.word.text for token in tokens],
        "bboxes": [
            [round(1000 * edge / side) for edge, side in zip(token.word.box, sides, strict=True)]
            for token in tokens
        ],
        "ner_tags": [token.tag if is_complete or token.tag != "O" else None for token in tokens],
        "secondary": [token.tag == "O" and token.place in again for token in tokens],
        "word_indices": [token.place for token in tokens],
        "width": page.width,
        "height": page.height,
        "complete": is_complete,
    }


class _Token(NamedTuple):
    """`place` is the word's on the page, or None for a drawn box."""

    place: int | None
    word: Word
    tag: str


def _tagged(page: Page, answer: Answer) -> list[_Token]:
    """The words in reading order, except that each span stands together where its first word does.

    A span that other words interrupted would need a second B- tag, and count as two.
    """
    runs: list[list[_Token]] = []
    taken: set[int | None] = set()
    for name, entry in answer.items():
        for span in entry.spans:
            parts = [
                part for part in span_parts(span, Content.of_page(page)) if part[0] not in taken
            ]
            tags = [f"B-{name}", *[f"I-{name}"] * len(parts)]
            runs.append([_Token(*part, tag) for part, tag in zip(parts, tags, strict=False)])
            taken.update(span.words)
    runs += [[_Token(i, word, "O")] for i, word in enumerate(page.words) if i not in taken]
    runs = sorted(filter(None, runs), key=lambda run: _start(run, page.words))
    return [token for run in runs for token in run]


def _start(run: list[_Token], words: Sequence[Word]) -> float:
    """A value that is only drawn comes just after the word that is read before it."""
    if places := [token.place for token in run if token.place is not None]:
        return min(places)
    order = reading_order([*words, run[0].word])
    before = order[: order.index(len(words))]
    return (before[-1] if before else -1) + 0.5
