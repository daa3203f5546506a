"""The project's one image reader, and the form in which pages are stored and sent to browsers."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from annotator.core import limits
from annotator.core.errors import USER_ERRORS, UserError
from assessment.language import gettext as _

# Pillow can open many more, some by running other programs.
FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "JPEG2000")

# `check_size` refuses large images, with a clearer message than Pillow's and no warning.
Image.MAX_IMAGE_PIXELS = None
# Pillow opens a 16-bit TIFF that stores white as zero in only one of the two byte orders.
TiffImagePlugin.OPEN_INFO.setdefault((b"MM", 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))
# Broken tags matter only if the pixels cannot be read, and that raises an error.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")

_DAMAGE = (
    OSError,
    SyntaxError,
    ValueError,
    TypeError,
    KeyError,
    IndexError,
    EOFError,
    struct.error,
)
_HARMLESS_INFO = {"dpi", "aspect", "gamma", "srgb", "chromaticity", "interlace", "progressive"}
_HARMLESS_INFO |= {"progression", "jfif", "jfif_version", "jfif_unit", "jfif_density"}
_LARGE_PIXELS = 4_000_000
_LARGE_BYTES = 4 * 2**20
_JPEG_SIDE = 65_500


def read_image(source: Path | bytes, *, name: str = "") -> Image.Image:
    """The first frame, upright, as 8-bit grey or RGB on white, with no metadata."""
    with open_image(source, name=name) as image:
        return upright(image)


@contextmanager
def open_image(source: Path | bytes, *, name: str = "") -> Iterator[Image.Image]:
    """Open an image without decoding it. Damage that shows inside the block is a UserError."""
    name = name or (source.name if isinstance(source, Path) else "image")
    try:
        # Given a path, Pillow maps an uncompressed TIFF into memory and garbles a turned one.
        file = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
        with file, Image.open(file, formats=FORMATS) as image:
            check_size(image.size, name)
            yield image
    except USER_ERRORS:
        raise
    except FileNotFoundError:
        raise UserError(_("%(name)s: there is no such file.", name=name)) from None
    except UnidentifiedImageError:
        message = _("%(name)s is not a PNG, JPEG, WebP or TIFF image, or is damaged.", name=name)
        raise UserError(message) from None
    except _DAMAGE as error:
        message = _("%(name)s is damaged or cut short (%(cause)s).", name=name, cause=error)
        raise UserError(message) from None


def check_size(size: tuple[int, int], name: str) -> None:
    width, height = size
    if width * height > limits.PIXELS or max(size) > _JPEG_SIDE:
        message = _(
            "%(name)s is %(width)d × %(height)d pixels. The limit is %(limit)d megapixels and "
            "%(side)d on a side; scale it down.",
            name=name,
            width=width,
            height=height,
            limit=limits.PIXELS // 10**6,
            side=_JPEG_SIDE,
        )
        raise UserError(message)


def upright(frame: Image.Image) -> Image.Image:
    """Decode the current frame of an open image, as `read_image` describes."""
    image = ImageOps.exif_transpose(frame)
    if image.mode.startswith("I") or image.mode == "F":
        image = _to_eight_bits(image)
        # Pillow inverts only the TIFFs of 8 bits or fewer.
        image = ImageOps.invert(image) if is_white_zero(frame) else image
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = image.convert(f"{mode}A")
        paper = Image.new(mode, image.size, "white")
        paper.paste(image, mask=image)
        # White on a transparent ground would vanish.
        if ImageOps.invert(paper).getbbox() is None and image.getchannel("A").getextrema() == (
            0,
            255,
        ):
            paper = ImageOps.invert(image.getchannel("A")).convert(mode)
        image = paper
    elif image.mode != mode:
        image = image.convert(mode)
    image.info = {}
    return image


def orientation_of(frame: Image.Image) -> int:
    """Its EXIF tag. Asking a PNG that has shown no EXIF so far would decode all of it."""
    has_exif = frame.format != "PNG" or "exif" in frame.info
    return frame.getexif().get(ExifTags.Base.Orientation, 1) if has_exif else 1


def is_white_zero(frame: Image.Image) -> bool:
    photometric = ExifTags.Base.PhotometricInterpretation
    return frame.format == "TIFF" and frame.getexif().get(photometric) == 0


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit scan white."""
    values = image.convert("F")
    brightest = cast("float", values.getextrema()[1])
    # Cameras and scanners also put 8 or 12 bits in a wider file, and floats run from 0 to 1.
    white = next((top for top in (1, 255, 4095, 65535) if brightest <= top), brightest)
    return values.point(lambda value: value * (255 / white) + 0.5).convert("L")


def is_browser_ready(frame: Image.Image, size_in_bytes: int) -> bool:
    """Whether a decoded image's own file is small, upright and free of metadata."""
    return (
        frame.format in ("PNG", "JPEG")
        and frame.mode in ("1", "L", "P", "RGB")
        and size_in_bytes <= _LARGE_BYTES
        and frame.info.keys() <= _HARMLESS_INFO
        and not getattr(frame, "private_chunks", ())
        and all(segment == "APP0" for segment, _data in getattr(frame, "applist", ()))
    )


def encode(image: Image.Image, *, lossy: bool = False) -> tuple[bytes, str]:
    """Bytes and suffix for the browser: PNG, or JPEG if the image was lossy or is a large scan."""
    file = io.BytesIO()
    if image.mode == "L" and not any(image.histogram()[1:255]):
        image.convert("1", dither=Image.Dither.NONE).save(file, "PNG", compress_level=3)
    elif lossy or image.width * image.height > _LARGE_PIXELS:
        is_huge = image.width * image.height > 5 * _LARGE_PIXELS
        image.save(file, "JPEG", quality=75 if is_huge else 90)
        return file.getvalue(), ".jpg"
    else:
        image.save(file, "PNG", compress_level=2)
    return file.getvalue(), ".png"


def contained(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """As `ImageOps.contain`, which fails where a thin strip's height rounds to nothing."""
    scale = min(size[0] / image.width, size[1] / image.height)
    return image.resize((round(image.width * scale) or 1, round(image.height * scale) or 1))
