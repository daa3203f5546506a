"""Each kind of job, by the name that its row stores, and the function that does one step."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from assessment.kinds import Kinds

if TYPE_CHECKING:
    from annotator.jobs.steps import Work

PERFORMERS = Kinds[Callable[["Work"], None]](
    {
        "page_import": "annotator.pages.jobs:perform",
        "mask_import": "annotator.segmentation.importing:perform",
        "map_import": "annotator.segmentation.imported_maps:perform",
        "explanation_import": "annotator.classification.uploaded:perform",
        "unet_training": "annotator.segmentation.training:perform",
        "patch_analysis": "annotator.segmentation.patches:perform",
        "kie_training": "annotator.kie.training:perform",
        "kie_adding": "annotator.kie.adding:perform",
        "classifier_adding": "annotator.classification.models:perform",
        "run": "annotator.runs.steps:perform",
        "opening": "annotator.studies.opening:perform",
        "annotation_import": "annotator.annotation.exchange.jobs:perform",
        "page_addition": "annotator.annotation.additions:perform",
        "participant_erasure": "annotator.studies.erasing:erase_participant",
        "study_deletion": "annotator.studies.erasing:delete_study",
        "deletion": "annotator.erasure.deleting:perform",
    }
)

NEED_TORCH = (
    "unet_training",
    "patch_analysis",
    "kie_training",
    "kie_adding",
    "classifier_adding",
    "run",
)
#: While one of these runs, its study's owners see its progress in place of half of its work.
STUDY_CHANGES = (
    "opening",
    "annotation_import",
    "page_addition",
    "participant_erasure",
    "study_deletion",
)
ERASURES = ("participant_erasure", "study_deletion", "deletion")
#: These hold the database's lock in turns, so they must not be slowed by a low priority. People
#: wait for them, so they must not queue behind a training either. A server does them itself.
URGENT = (*STUDY_CHANGES, "deletion")
