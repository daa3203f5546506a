import pytest

from annotator.pages.names import PageNames
from annotator.pages.tables import Page

NAMES = ["020", "000", "07", "007", "Folio 1", "a/scan", "b/scan"]


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("20", "020"),
        ("0", "000"),
        ("C:\\sroie\\img\\020.jpg", "020"),
        ("folio_1.PNG", "Folio 1"),
        ("b\\scan.png", "b/scan"),
        ("007", "007"),
        ("7", None),
        ("scan", None),
        ("", None),
    ],
)
def test_a_cell_names_one_page_or_none(cell, meant):
    found = PageNames(Page(name=name) for name in NAMES).find(cell)
    assert (found and found.name) == meant
