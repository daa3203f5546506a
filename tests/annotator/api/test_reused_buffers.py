"""Generators and data sets that put each item where the last one was."""

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from PIL import Image
from sqlalchemy import select

from annotator.api import UserError
from annotator.classification.loading import load_levels, load_picture
from annotator.classification.records import PageNotes
from annotator.formats.images import read_image
from annotator.pages.tables import Page
from annotator.runs.tables import RunPage
from tests.factories.arrays import IMAGES, LEVELS, PLANES, N, add, rows
from tests.factories.classification import HEIGHT, WIDTH


def refilled(batch, kind):
    """Each item in turn, in one and the same object."""
    buffer, figure = batch[0].copy(), Figure((1, 1))
    same = {"array": buffer, "tensor": torch.from_numpy(buffer), "list": [], "figure": figure}
    picture = Image.new("RGB", (WIDTH, HEIGHT))
    for item in batch:
        buffer[:], same["list"][:] = item, item.tolist()
        if kind in ("PIL", "figure"):
            picture.paste(Image.fromarray(item))
            figure.clear()
            figure.figimage(item)
        yield same.get(kind, picture)


class Refilling:
    """A data set with one buffer."""

    def __init__(self, batch):
        self.batch, self.buffer = batch, batch[0].copy()

    def __len__(self):
        return len(self.batch)

    def __getitem__(self, position):
        self.buffer[:] = self.batch[position]
        return self.buffer


@pytest.mark.parametrize("kind", ["array", "tensor", "list", "data set"])
def test_items_that_share_one_buffer_stay_apart(bm, session, home, kind):
    boxes = np.array([[left, 2, 30, 20] for left in range(N)])
    pixels, maps, shared_boxes = (
        Refilling(batch) if kind == "data set" else refilled(batch, kind)
        for batch in (IMAGES, PLANES, boxes)
    )
    add(bm, images=pixels, maps={"cam": maps}, boxes=shared_boxes)
    np.testing.assert_array_equal([load_levels(session, row) for row in rows(session)], LEVELS)
    pages = session.scalars(select(Page).order_by(Page.id))
    np.testing.assert_array_equal([read_image(home.files.path(p.image)) for p in pages], IMAGES)
    kept = [each.summary.read(PageNotes).boxes for each in session.scalars(select(RunPage))]
    assert sorted(kept) == [[tuple(box)] for box in boxes.tolist()]


@pytest.mark.parametrize("kind", ["PIL", "figure"])
def test_pictures_drawn_on_one_canvas_stay_apart(bm, session, kind):
    add(bm, maps=None, pictures={"cam": refilled(IMAGES, kind)})
    corners = [np.array(load_picture(session, row))[-HEIGHT:, :WIDTH] for row in rows(session)]
    np.testing.assert_allclose(corners, IMAGES, atol=32)  # Pictures are stored with some loss.


def test_a_generator_that_may_overwrite_its_file_is_refused(bm, tmp_path):
    def written(name):
        for position, pixels in enumerate(IMAGES):
            Image.fromarray(pixels).save(path := tmp_path / name.format(position))
            yield path

    with pytest.raises(UserError, match=r"images yields the file .*plot.png more than once"):
        add(bm, images=written("plot.png"))
    with pytest.raises(UserError, match=r"cam.* more than once"):
        add(bm, maps=None, pictures={"cam": written("plot.png")})
    assert len(add(bm, images=written("{}.png")).scores()) == N
