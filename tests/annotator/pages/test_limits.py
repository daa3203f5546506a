"""Input past a limit is refused by a process that has little memory and little time."""

import struct
import subprocess
import sys
import zipfile
import zlib

import pypdfium2
import pytest
from PIL import Image

from annotator.core import limits
from tests.factories.pages import image_bytes, write

resource = pytest.importorskip("resource")


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (600 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def write_excesses(folder):
    png = bytearray(image_bytes())
    png[16:24] = struct.pack(">II", 50_000, 50_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    write(folder / "pixels.png", bytes(png))
    with pypdfium2.PdfDocument.new() as document:
        for _ in range(limits.FILE_PAGES + 1):
            document.new_page(10, 10).close()
        document.save(folder / "pages.pdf")
    write(folder / "words.csv", "0,0,9,0,9,9,0,9," + "a " * 20_000_000)
    write(folder / "values.json", "[" + "{}," * 10_000_000)
    with (folder / "bytes.json").open("wb") as file:
        file.truncate(limits.WORD_FILE_BYTES + 1)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2**20))
        archive.filelist[0].file_size = 2**31


def test_excesses_are_refused_while_an_a3_scan_at_600_dpi_passes(tmp_path):
    folder = tmp_path / "in"
    write_excesses(folder)
    Image.new("1", (7016, 9921), 1).save(folder / "a3.tif", compression="group4")
    command = [sys.executable, "-m", "annotator", "import", folder, "--collection", "c", "--no-ocr"]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, check=False)
    assert "c: 1 pages added" in done.stdout, done.stderr
    for refusal in [
        "pixels.png is 50000 × 50000 pixels. The limit is 150 megapixels",
        "pages.pdf has more than 2000 pages",
        "words.csv has a page of more than 20000 words",
        "bytes.json is over the limit of 256 MB",
        "values.json is over the limit of 8 million values",
        "bomb.zip cannot be read: it unpacks to more than 200 times its size",
    ]:
        assert refusal in done.stderr
