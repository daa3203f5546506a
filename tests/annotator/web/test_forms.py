from typing import Annotated, Literal

import pytest
from flask import Flask
from pydantic import BaseModel, ConfigDict, Field
from werkzeug.datastructures import MultiDict

from annotator.core.errors import UserError
from annotator.core.validation import validate
from annotator.translations import speaking
from annotator.web.forms import form_values, read_form
from xai_core.loading.preprocessing import Preprocessing


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Slider(Strict):
    kind: Literal["slider"] = "slider"
    prompt: str
    high: int = 10
    has_ticks: bool = True


class Menu(Strict):
    kind: Literal["menu"] = "menu"
    prompt: str
    options: list[str] = Field(json_schema_extra={"separator": "|"})


class Survey(Strict):
    questions: list[Annotated[Slider | Menu, Field(discriminator="kind")]] = []
    share: float = Field(default=0.5, json_schema_extra={"percent": True})
    limit: int | None = 7
    tags: list[str] = ["a"]


def read(fields, **options):
    with Flask(__name__).test_request_context(method="POST", data=MultiDict(fields)):
        return validate(Survey, read_form(Survey, **options))


def test_a_row_is_read_as_its_own_kind_and_spare_rows_are_left_out():
    rows = {
        4: {"kind": "menu", "prompt": " Which?\r\nOne ", "options": "x | y|", "high": "3"},
        0: {"kind": "slider", "prompt": "How?", "options": "x", "high": "5"},
        1: {"kind": "slider", "prompt": "", "high": "10", "has_ticks": "on"},
        2: {"kind": "slider", "prompt": "Gone", "remove": "on"},
    }
    form = {f"questions.{n}.{key}": text for n, row in rows.items() for key, text in row.items()}
    assert read(form).questions == [
        Menu(prompt="Which?\nOne", options=["x", "y"]),
        Slider(prompt="How?", high=5, has_ticks=False),
    ]


def test_an_emptied_input_is_none_or_refused_unless_it_keeps_its_default():
    assert read({"limit": ""}).limit is None
    with pytest.raises(UserError, match="share: this should be a finite number"):
        read({"share": " "})
    assert read({"limit": "", "share": "", "tags": "a"}, blank_is_default=True) == Survey()


def test_allowed_values_are_listed_in_the_readers_language():
    with speaking("ko"), pytest.raises(UserError, match="1 또는 3"):
        validate(Preprocessing, {"channels": 2})


def test_a_list_is_its_ticks():
    assert (read({"tags": ["b", "c"]}).tags, read({}).tags) == (["b", "c"], [])
    with pytest.raises(UserError, match="tags: tick at least one"):
        read({"offered": "tags"})


def test_a_share_is_shown_and_read_in_per_cent():
    assert form_values(Survey, {"share": 0.07})["share"] == "7"
    assert read({"share": "7"}).share == 0.07
