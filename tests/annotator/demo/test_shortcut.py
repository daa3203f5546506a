"""The demo's classifier does follow the seal, and its maps show that."""

from collections import defaultdict

import numpy as np
from scipy.ndimage import distance_transform_edt
from sqlalchemy import select

from annotator.classification.loading import load_levels
from annotator.demo.sealed_pages import SEALS
from annotator.demo.shortcut import build_shortcut_run
from annotator.formats.images import read_image
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation


def test_the_model_follows_the_seal_and_the_maps_point_at_it(home, session):
    run_id = build_shortcut_run(home, pages=24)
    rows = session.scalars(select(Explanation).filter_by(run_id=run_id)).all()
    hits = defaultdict(list)
    for row in rows:
        page = session.get_one(Page, row.page_id)
        assert SEALS[row.target][0] == page.meta["seal"]
        assert [candidate.is_explained for candidate in row.candidates] == [True] * 4
        levels = load_levels(session, row)
        small = read_image(home.files.path(page.image)).convert("RGB").reduce(10)
        # The seal is all that has colour.
        is_near = distance_transform_edt(np.ptp(np.array(small), axis=2) < 30) <= 2
        hits[row.method].append(is_near[levels == levels.max()].mean() > 0.5)
    assert np.mean([row.correct for row in rows]) == 0.5
    assert np.mean(hits.pop("random")) < 0.2
    assert {method: np.mean(own) >= 0.9 for method, own in hits.items()} == {
        "gradcam": True,
        "integrated_gradients": True,
        "occlusion": True,
    }
