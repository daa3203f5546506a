"""Blindmark from Python: a notebook or a script does what the commands do.

    from annotator.api import Blindmark

    with Blindmark("study-home") as bm:
        bm.add_explanations("cams", images=images, maps={"gradcam": cams, "ig": attributions},
                            predictions=predictions)
        study = bm.create_study({"kind": "rating", "title": "Pilot", "runs": ["cams"],
                                 "protocol": "pairwise", "participants": 6}, open=True)
        study.links

What the caller can mend is a `UserError`, which is a `ValueError`.
"""

from annotator.api.blindmark import Blindmark
from annotator.api.language import speak, speaking
from annotator.api.reports import Report
from annotator.api.runs import Run
from annotator.api.serving import Server
from annotator.api.studies import Study
from annotator.core.errors import UserError

__all__ = ["Blindmark", "Report", "Run", "Server", "Study", "UserError", "speak", "speaking"]
