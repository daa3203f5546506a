"""Segments: the runs of close words on a line, whose shared box LiLT and LayoutLMv3 read."""

from xai_core.kie.pages import Box, Page


def segment_boxes(page: Page) -> list[list[int]]:
    """For each word, the box around its segment, in thousandths of the page."""
    segments: list[list[int]] = []
    for word, box in enumerate(page.boxes):
        if not (segments and continues(page.boxes[word - 1], box)):
            segments.append([])
        segments[-1].append(word)
    boxes = []
    for words in segments:
        lefts, tops, rights, bottoms = zip(*map(page.grid_box, words), strict=True)
        boxes += [[min(lefts), min(tops), max(rights), max(bottoms)]] * len(words)
    return boxes


def continues(last: Box, box: Box) -> bool:
    """On the same line, and no further away than the text is high."""
    heights = last[3] - last[1], box[3] - box[1]
    overlap = min(last[3], box[3]) - max(last[1], box[1])
    gap = max(box[0] - last[2], last[0] - box[2])
    return overlap >= min(heights) / 2 and gap <= max(heights)
