"""Small pages and the files that they are imported from."""

import io
import json

from PIL import Image

from annotator.formats.words import Word
from annotator.pages.operations import find_collection
from annotator.pages.storing import NewPage, PageWriter


def typed(*rows, left=10, top=10):
    """Words in 10 x 20 pixel letters, a row of text every 30 pixels, spaced as they are written."""
    words = []
    for number, row in enumerate(rows):
        column = 0
        for text in row.split(" "):
            x, y = left + 10 * column, top + 30 * number
            if text:
                words.append(Word(text, (x, y, x + 10 * len(text), y + 20)))
            column += len(text) + 1
    return words


def image_bytes(size=(400, 200), shade=255, format="PNG", **options):
    Image.new("L", size, shade).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def write(path, content):
    """Write bytes, text, or anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes | str):
        content = json.dumps(content, ensure_ascii=False)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def funsd(*rows):
    """A FUNSD file in which each row is one answer."""
    words = typed(*rows)
    return {
        "form": [
            {
                "label": "answer",
                "words": [{"text": w.text, "box": w.box} for w in words if w.box[1] == top],
            }
            for top in sorted({word.box[1] for word in words})
        ]
    }


def small_collection(session, name="pages", *, count=3):
    """Committed 400 x 200 pages, whose words are: Title Page N / Total : 9.50."""
    writer = PageWriter(session, name)
    for number in range(1, count + 1):
        words = typed(f"Title Page {number}", "Total : 9.50")
        image = image_bytes(shade=255 - number % 100)
        writer.add(NewPage(f"page-{number}", str(number), (400, 200), words, {}, {}, image, ".png"))
    writer.flush()
    return find_collection(session, name)
