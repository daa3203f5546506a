"""What a raw export says of each question, so that reading it gives the same question again."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace

from assessment.factors import YES_NO
from assessment.files.ratings.scales import write_scale
from assessment.files.tables import to_truth
from assessment.records import Scale

#: Columns that an export has only if some question needs them.
DECLARED = ("kind", "purpose", "summed", "reversed", "typed")


def declaration(question: Scale) -> dict[str, str]:
    """Its cells under `level`, `scale` and `DECLARED`."""
    cells = {"purpose": question.purpose, "summed": question.summed}
    cells["reversed"] = YES_NO[question.is_reversed or None]
    cells["typed"] = YES_NO[question.is_typed or None]
    if question.kind == "choice":
        return cells | {"kind": "", "level": question.level, "scale": write_scale(question)}
    listed = question.ends if question.kind == "number" else question.labels
    scale = json.dumps(listed, ensure_ascii=False) if listed else ""
    level = "interval" if question.kind == "number" else "nominal"
    return cells | {"kind": question.kind, "level": level, "scale": scale}


def as_declared(question: Scale, cells: Mapping[str, str]) -> Scale:
    """Raises `ValueError` for cells that `declaration` never writes."""
    from pydantic import TypeAdapter  # It takes a tenth of a second, which most tables are spared.

    said = {"kind": cells["kind"] or "choice", "purpose": cells["purpose"]}
    said |= {"summed": cells["summed"]}
    if cells["kind"] and cells["scale"]:
        said["ends" if cells["kind"] == "number" else "labels"] = json.loads(cells["scale"])
    is_reversed, is_typed = (bool(to_truth(cells[name])) for name in ("reversed", "typed"))
    question = replace(question, is_reversed=is_reversed, is_typed=is_typed)
    return TypeAdapter(Scale).validate_python(asdict(question) | said)
