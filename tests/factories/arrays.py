"""Arrays for `add_explanations`, whose stored levels are known."""

from types import SimpleNamespace

import numpy as np
from sqlalchemy import select

from annotator.runs.tables import Explanation
from tests.factories.classification import CLASSES, HEIGHT, WIDTH, images, ranked

N = 5
IMAGES, PREDICTIONS = images(N), ranked(N)
# Only -1, 0 and 2, so that clipping changes nothing and the levels are known.
PLANES = np.random.default_rng(1).choice(np.array([-1, 0, 2], "f4"), (N, HEIGHT, WIDTH))
LEVELS = np.rint(PLANES * 63.5)
CHANNELS = np.stack([PLANES + 3, -3 * np.ones_like(PLANES), 0 * PLANES], 1)
NUMBERS = np.array([CLASSES.index(label) for label in PREDICTIONS])
LAST = np.moveaxis(CHANNELS, 1, -1)


def add(bm, name="cams", **changes):
    given = {"images": IMAGES, "maps": {"cam": PLANES}, "predictions": PREDICTIONS}
    return bm.add_explanations(name, **given | changes)


def rows(session):
    session.rollback()
    return session.scalars(select(Explanation).order_by(Explanation.id)).all()


def shap_explanation(values, data, output_names=None):
    return SimpleNamespace(values=values, data=data, base_values=None, output_names=output_names)


def by_class(planes):
    """SHAP's last axis. Every other class has the prediction's negative, at half strength."""
    values = np.stack([-planes / 2] * len(CLASSES), -1)
    for page, label in enumerate(PREDICTIONS):
        values[page, ..., CLASSES.index(label)] = planes[page]
    return values
