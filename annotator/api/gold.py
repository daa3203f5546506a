"""Gold from memory, as the lines of the file that `blindmark annotation import` reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from annotator.api.plain import as_json
from annotator.classification.labels import is_unknown
from annotator.core.errors import UserError
from assessment.language import gettext as _


def gold_lines(gold: Any) -> bytes:
    """From {page: {field: value}}, a DataFrame of pages by fields, or Blindmark JSONL's records."""
    if hasattr(gold, "columns"):
        if {"field", "value"} <= set(gold.columns):
            raise UserError(
                _(
                    "gold has a row for each field. Give a row for each page and a column for each "
                    "field, as from query(\"role == 'value'\").pivot(index='page', "
                    "columns='field', values='value')."
                )
            )
        frame = gold.set_index("page") if "page" in gold.columns else gold
        gold = [_record(page, fields.to_dict()) for page, fields in frame.iterrows()]
    elif isinstance(gold, Mapping):
        gold = [_record(page, fields) for page, fields in gold.items()]
    if not isinstance(gold, list | tuple):
        raise UserError(_('gold should be like {"page 1": {"total": "9.50"}}, or a DataFrame.'))
    return "\n".join(as_json(record, "gold") for record in gold).encode()


def _record(page: object, fields: Any) -> dict[str, Any]:
    """A field without a value is left undecided."""
    if not isinstance(fields, Mapping):
        raise UserError(
            _('gold[%(page)r] should hold its fields, as in {"total": "9.50"}.', page=page)
        )
    known = {name: value for name, value in fields.items() if not is_unknown(value)}
    if floats := [name for name, value in known.items() if isinstance(value, float | np.floating)]:
        raise UserError(
            _(
                "gold[%(page)r][%(field)r] is a number, and floats lose how a page writes them, as "
                "in 9.50. Give text: read a table with dtype=str.",
                page=page,
                field=floats[0],
            )
        )
    return {"page": str(page), "fields": known}
