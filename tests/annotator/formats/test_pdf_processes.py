"""One process serves many pages, and a bad page still costs only itself."""

import psutil
import pytest

from annotator.core.errors import UserError
from annotator.formats import pdf, pdf_processes
from annotator.formats.folders import InputFile
from tests.annotator.formats.test_coordinates import HELLO, pdf_bytes

SIZE = (800, 400)


def readers():
    living = (c for c in psutil.Process().children() if c.status() != psutil.STATUS_ZOMBIE)
    return [child for child in living if "pdf_page" in str(child.cmdline())]


@pytest.fixture
def source(tmp_path):
    def make(name, content):
        (tmp_path / name).write_bytes(content)
        return InputFile(tmp_path / name, name)

    return make


def words(source):
    return [word.text for word in pdf.text_layer(source, 0, SIZE).file_page.words]


def test_one_process_serves_every_page_and_ends_with_the_import(source):
    one = source("하나.pdf", pdf_bytes(HELLO))
    other = source("b.pdf", pdf_bytes("BT /F 12 Tf 9 9 Td (a b) Tj ET"))
    alone = pdf.draw_page(other, 0, SIZE)
    assert not readers()
    with pdf_processes.kept_running():
        assert words(one) == ["Hello"]
        [process] = readers()
        assert words(other) == ["a", "b"]
        assert pdf.draw_page(other, 0, SIZE) == alone
        assert readers() == [process]
    assert not readers()


def test_pages_go_on_after_one_that_fails_or_is_slow(source, monkeypatch):
    good = source("good.pdf", pdf_bytes(HELLO))
    slow = source("slow.pdf", pdf_bytes(" 0 0 m 192 95 l 0 96 l 191 0 l f" * 20_000))
    with pdf_processes.kept_running():
        assert words(good) == ["Hello"]
        with pytest.raises(UserError, match=r"bad\.pdf is a damaged PDF"):
            words(source("bad.pdf", b"%PDF-1.7"))
        assert words(good) == ["Hello"]
        with monkeypatch.context() as patch:
            patch.setattr(pdf, "SECONDS_A_PAGE", 0.1)
            with pytest.raises(UserError, match=r"slow\.pdf takes over"):
                pdf.draw_page(slow, 0, SIZE)
        assert not readers()
        assert words(good) == ["Hello"]


def test_a_process_that_died_while_idle_is_not_blamed_on_the_next_page(source):
    good = source("good.pdf", pdf_bytes(HELLO))
    with pdf_processes.kept_running():
        words(good)
        [process] = readers()
        process.kill()
        assert words(good) == ["Hello"]
