import numpy as np

from annotator.demo.illumination import CLASSES, draw_manuscript


def test_a_drawn_page_has_every_class_and_no_ink_outside_them():
    image, labels = draw_manuscript(3)
    assert np.unique(labels).tolist() == list(range(len(CLASSES)))
    assert (labels[image.max(axis=2) < 100] == 0).mean() < 0.01
    assert np.array_equal(draw_manuscript(3).image, image)
