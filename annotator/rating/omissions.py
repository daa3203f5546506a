"""What was kept out of the draw of a study that has opened."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.rating.designs import design_of, frozen_registration
from annotator.rating.pool import RANDOM
from annotator.runs.tables import Explanation, Run
from annotator.runs.unratable import unratable_in
from annotator.studies.tables import Study
from assessment.files.tables import fold
from assessment.language import N_
from assessment.records import KeptOut

_BLANK = N_("the map is blank, and leaving it out has favoured its method")


def kept_out_of(session: Session, study: Study) -> list[KeptOut]:
    """With the reasons in English. Release 0.1.0 counted nothing, and left blank maps out too."""
    if frozen := frozen_registration(study):
        return frozen.kept_out
    runs = [session.get_one(Run, source.run_id) for source in study.sources]
    design, barred = design_of(study), unratable_in(session, runs).barred
    filters = [set(map(fold, names)) for names in (design.methods, design.layers, design.targets)]
    query = select(Explanation.id, Explanation.method, Explanation.layer, Explanation.target)
    query = query.where(Explanation.run_id.in_([run.id for run in runs]), ~Explanation.ratable)
    counts: Counter[tuple[str, str]] = Counter()
    for number, method, layer, target in session.execute(query):
        levels = zip((method, layer, target), filters, strict=True)
        is_chosen = all(not names or fold(level) in names for level, names in levels)
        if is_chosen and (design.methods or method != RANDOM):
            counts[method, barred.get(number, _BLANK)] += 1
    return [KeptOut(*key, count) for key, count in sorted(counts.items())]
