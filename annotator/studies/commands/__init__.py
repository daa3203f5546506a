"""`blindmark study`."""

from annotator.studies.commands import managing, people
from annotator.studies.commands.group import study, study_argument

__all__ = ["managing", "people", "study", "study_argument"]
