import io
import os
import unicodedata
import zipfile

import pytest

from annotator.core import limits
from annotator.formats.folders import gather
from tests.factories.pages import write


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def unpack(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()

    def run(content):
        sources, skips = gather([write(tmp_path / "a.zip", content)], scratch)
        assert all(source.path.is_relative_to(scratch) for source in sources)
        return {source.name: source.path.read_bytes() for source in sources}, [
            s.reason for s in skips
        ]

    return run


@pytest.mark.parametrize(
    "name", ["공문.png".encode("cp949"), unicodedata.normalize("NFD", "공문.png").encode()]
)
def test_korean_names_without_the_utf8_flag(unpack, name):
    content = zipped({"x" * len(name): "1"}).replace(b"x" * len(name), name)
    assert unpack(content) == ({"a/공문.png": b"1"}, [])


@pytest.mark.parametrize(("name", "encoding"), [("Müller.png", "cp437"), ("똠얌.png", "cp949")])
def test_names_from_windows(unpack, name, encoding):
    raw = name.encode(encoding)
    content = zipped({"x" * len(raw): "1"}).replace(b"x" * len(raw), raw)
    assert unpack(content) == ({f"a/{name}": b"1"}, [])


def test_a_folder_unpacked_with_cp949_names(tmp_path):
    write(tmp_path / "in" / os.fsdecode("공문.png".encode("cp949")), "1")
    assert [source.name for source in gather([tmp_path / "in"], tmp_path)[0]] == ["in/공문.png"]


def test_litter_is_dropped_and_nothing_is_written_outside(unpack, tmp_path):
    outside = tmp_path / "outside"
    litter = ["__MACOSX/._b", ".DS_Store", "d/Thumbs.db"]
    files, skips = unpack(zipped(dict.fromkeys([*litter, "../../up", str(outside), "d\\b"], "1")))
    assert (set(files), skips) == ({"a/up", f"a{outside}", "a/d/b"}, [])
    assert {path.name for path in tmp_path.iterdir()} == {"scratch", "a.zip"}


def test_nesting_has_a_limit(unpack):
    files, [reason] = unpack(zipped({"b.zip": zipped({"ok": "1", "c.zip": zipped({"deep": "1"})})}))
    assert list(files) == ["a/b/ok"]
    assert reason == "a/b/c.zip cannot be read: archives are nested more than 2 deep."


@pytest.mark.parametrize(
    ("limit", "cause"), [("ARCHIVE_FILES", "2 files"), ("ARCHIVE_BYTES", "GB")]
)
def test_limits_count_across_nested_archives(unpack, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 2 if limit == "ARCHIVE_FILES" else 1000)
    files, [reason] = unpack(zipped({"b.zip": zipped({"1": "x" * 450, "2": "x" * 450})}))
    assert not files
    assert cause in reason


def test_one_damaged_member_does_not_stop_the_rest(unpack):
    content = bytearray(zipped({"bad": "abcdefgh" * 9, "good": "1"}))
    content[36] ^= 0xFF
    files, [reason] = unpack(bytes(content))
    assert list(files) == ["a/good"]
    assert reason.startswith("a/bad cannot be read")
    assert unpack(b"PK\3\4")[1] == ["a.zip cannot be read: File is not a zip file."]
