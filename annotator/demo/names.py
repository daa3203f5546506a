"""What the demo calls its visitor and its studies."""

from assessment.language import N_

VISITOR = "Demo visitor"
FIELDS_TITLE = N_("Dispatch forms: five fields")
HEATMAPS_TITLE = N_("Manuscript heatmaps")
SORTER_TITLE = N_("Document sorter heatmaps")
RUBRIC_TITLE = N_("Dispatch form explanations")
