"""A model's drafts of single pages, put together as the drafts of their documents."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from annotator.annotation.answers import Draft, FieldDraft, Span
from annotator.annotation.content import Content


def by_document(
    contents: Iterable[Content], drafts: Mapping[int, Draft], multiple: Collection[str]
) -> dict[int, Draft]:
    """From drafts by page id to drafts by the id of each document's first page."""
    return {
        content.pages[0].id: _of_document(content, drafts, multiple)
        for content in contents
        if any(page.id in drafts for page in content.pages)
    }


def _of_document(content: Content, drafts: Mapping[int, Draft], multiple: Collection[str]) -> Draft:
    """A one-value field takes the surest page's value. It is absent only if every page says so."""
    read = [place for place in range(len(content.pages)) if content.word_count(place)]
    parts = defaultdict(list)
    for place in read:
        for name, entry in drafts.get(content.pages[place].id, {}).items():
            parts[name].append(_moved(entry, content.starts[place]))
    whole = {}
    for name, entries in parts.items():
        found = [entry for entry in entries if entry.spans]
        if found and name not in multiple:
            whole[name] = max(found, key=lambda entry: entry.confidence or 0)
        elif found or len(entries) == len(read):
            whole[name] = _together(entries)
    return whole


def _moved(entry: FieldDraft, start: int) -> FieldDraft:
    def words(indices: Sequence[int]) -> tuple[int, ...]:
        return tuple(start + index for index in indices)

    spans, secondary = (
        tuple(Span(words=words(span.words)) for span in kind)
        for kind in (entry.spans, entry.secondary)
    )
    return entry.model_copy(
        update={"spans": spans, "secondary": secondary, "cues": words(entry.cues)}
    )


def _together(entries: Sequence[FieldDraft]) -> FieldDraft:
    spans = tuple(span for entry in entries for span in entry.spans)
    stated = [entry.confidence for entry in entries if entry.confidence is not None]
    return FieldDraft(
        status="ok" if spans else "absent",
        spans=spans,
        confidence=min(stated, default=None),
        cues=tuple(cue for entry in entries for cue in entry.cues),
    )
