"""What a notebook's user meets follows the language that they chose."""

import ast
import os
import re
import socket
from contextvars import copy_context
from pathlib import Path

import pytest

import annotator.api
from annotator.api import Blindmark, UserError, speak, speaking


def test_the_chosen_language_lasts_and_reaches_commands(blindmark, tmp_path, monkeypatch):
    monkeypatch.setenv("BLINDMARK_LANGUAGE", "en")

    def cells():
        speak("ko")
        with Blindmark(tmp_path / "study") as bm:
            with pytest.raises(UserError, match="scans 파일이나 폴더가 없습니다"):
                bm.import_files("forms", "scans")
            with speaking("en"), pytest.raises(UserError, match="There is no file or folder"):
                bm.import_files("forms", "scans")
        with pytest.raises(UserError, match="“kr” 언어는 없습니다"):
            speak("kr")

    copy_context().run(cells)
    assert os.environ["BLINDMARK_LANGUAGE"] == "ko"
    assert "7번 작업은 없습니다" in blindmark("job", "cancel", "7", fails=True).output
    english = blindmark("--language", "en", "job", "cancel", "7", fails=True)
    assert "There is no job 7" in english.output


def test_a_taken_port_is_explained_in_korean(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        Blindmark(tmp_path / "study") as bm,
        speaking("ko"),
        pytest.raises(UserError, match=r"연결을 받을 수 없습니다.*다른 포트를 지정하세요"),
    ):
        bm.serve(taken.getsockname()[1])


def sentences_in(node):
    """The texts of two words or more that no translation's call holds."""
    if isinstance(node, ast.Constant) and re.search("[a-z]+ [a-z]+", str(node.value)):
        yield node.value
    elif not (isinstance(node, ast.Call) and ast.unparse(node.func) in ("_", "ngettext")):
        for child in ast.iter_child_nodes(node):
            yield from sentences_in(child)


def test_every_error_of_the_api_can_be_translated():
    untranslated = [
        sentence
        for path in sorted(Path(annotator.api.__file__).parent.glob("*.py"))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Raise)
        for sentence in sentences_in(node)
    ]
    assert untranslated == []
