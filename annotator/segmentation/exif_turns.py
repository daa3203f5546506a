"""Photos that their EXIF tag turns. OpenCV and browsers obey it, and PIL and torchvision do not.

So a mask or a map that fits such a photo as it is stored may lie either way.
"""

from pathlib import Path

from PIL import Image

from annotator.formats.images import open_image, orientation_of

_TURNS = range(2, 9)


def unturned_shape(source: Path | Image.Image) -> tuple[int, int] | None:
    """The height and width as they are stored, or None if every program reads the image alike."""
    if isinstance(source, Path):
        with open_image(source) as image:
            return unturned_shape(image)
    # PIL does turn a TIFF.
    is_turned = source.format != "TIFF" and orientation_of(source) in _TURNS
    return (source.height, source.width) if is_turned else None
