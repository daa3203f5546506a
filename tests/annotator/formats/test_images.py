import io
import random

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from annotator.core.errors import UserError
from annotator.formats.folders import InputFile
from annotator.formats.images import read_image
from annotator.formats.scans import open_scan
from tests.factories.pages import image_bytes, write


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def stored(tmp_path, content, name="scan"):
    scan = open_scan(InputFile(write(tmp_path / name, content), name))
    return [(frame.size, scan.picture(frame).data) for frame in scan.frames]


def grey(value, dtype):
    return Image.fromarray(np.full((4, 4), value, dtype))


@pytest.mark.parametrize(
    ("content", "pixel"),
    [
        (saved(grey(128 * 257, np.uint16), "PNG"), 128),
        (saved(grey(128 * 257, ">u2"), "TIFF"), 128),
        (saved(grey(2048, np.uint16), "TIFF"), 128),
        (saved(grey(0.5, np.float32), "TIFF"), 128),
        (saved(Image.new("RGBA", (4, 4), (0, 0, 0, 0)), "WEBP", lossless=True), (255, 255, 255)),
        (saved(Image.new("LA", (4, 4), (0, 128)), "PNG"), 127),
        (saved(Image.new("P", (4, 4), 0), "PNG", transparency=0), (255, 255, 255)),
        (saved(Image.new("CMYK", (4, 4), (255, 0, 0, 0)), "JPEG"), (0, 255, 255)),
        (saved(Image.new("1", (4, 4), 1), "TIFF", compression="group4"), 255),
    ],
    ids=range(9),
)
def test_every_mode_becomes_eight_bits_on_white(content, pixel):
    assert read_image(content).getpixel((0, 0)) == pixel


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", [1, 6])
def test_stored_images_are_upright_and_carry_no_metadata(tmp_path, format, orientation):
    exif = Image.Exif()
    exif.update({0x0112: orientation, 0x010E: "confidential"})
    [(size, data)] = stored(tmp_path, image_bytes(shade=90, format=format, exif=exif))
    assert size == read_image(data).size == ((400, 200) if orientation == 1 else (200, 400))
    assert b"confidential" not in data


def test_comments_are_dropped_and_a_clean_file_is_kept_as_it_is(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", "confidential")
    for content in (
        image_bytes(pnginfo=text),
        image_bytes(shade=9, format="JPEG", comment="confidential"),
    ):
        assert b"confidential" not in stored(tmp_path, content)[0][1]
    clean = image_bytes(format="JPEG", dpi=(300, 300))
    assert stored(tmp_path, clean) == [((400, 200), clean)]


def test_each_tiff_page_has_its_own_size_and_shade(tmp_path):
    first, second = Image.new("L", (30, 20), 10), Image.new("RGB", (20, 50), (1, 2, 3))
    pages = stored(tmp_path, saved(first, "TIFF", save_all=True, append_images=[second]))
    assert [(size, read_image(data).getpixel((0, 0))) for size, data in pages] == [
        ((30, 20), 10),
        ((20, 50), (1, 2, 3)),
    ]


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "TIFF", "PDF"])
def test_fuzzed_scans_are_read_or_refused_by_name(tmp_path, format):
    seeded, image = random.Random(format), Image.linear_gradient("L").resize((24, 16))
    more = {"save_all": True, "append_images": [image]} if format in ("TIFF", "PDF") else {}
    content, refusals = saved(image, format, **more), []
    for _ in range(25 if format == "PDF" else 80):
        damaged = bytearray(content[: seeded.choice([None, seeded.randrange(9, len(content))])])
        for _ in range(3):
            damaged[seeded.randrange(len(damaged))] = seeded.randrange(256)
        try:
            stored(tmp_path, bytes(damaged), f"scan.{format}")
        except UserError as error:
            refusals.append(str(error))
    assert refusals
    assert all(refusal.startswith("scan.") for refusal in refusals)
