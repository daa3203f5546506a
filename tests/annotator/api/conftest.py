import pytest

from annotator.api import Blindmark


@pytest.fixture
def bm(home):
    with Blindmark(home.root) as opened:
        yield opened
