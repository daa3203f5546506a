"""Simulated participants with a planted effect, and what a report makes of it."""

import csv

from annotator.demo.raters import simulate
from annotator.studies.participants import invite

SEED, PEOPLE, ITEMS = 1, 60, 12
#: Grad-CAM's advantage in each task's units, and how near an estimate must be: 3 standard errors.
PLANTED = {
    "pairwise": (0.8, 0.25),
    "distinction": (0.25, 0.1),
    "simulation": (0.25, 0.1),
    "decision": (0.25, 0.1),
}


def simulate_people(session, study, effect, count=PEOPLE):
    for person, _token in invite(session, study, [None] * count, simulated=True):
        simulate(session, person, {"gradcam": effect})
    session.commit()


def planned_contrast(figures):
    """The estimate and the ends of its interval, from a report's CSV."""
    rows = csv.DictReader(figures.decode("utf-8-sig").splitlines())
    [row] = [r for r in rows if (r["table"], r["column"]) == ("primary", "Difference")]
    return row["row"], *(float(row[key]) for key in ("value", "low", "high"))
