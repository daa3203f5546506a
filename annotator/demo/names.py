"""What the demo calls its visitor and its studies, and the effects that it plants in them."""

from assessment.language import N_

VISITOR = "Demo visitor"
FIELDS_TITLE = N_("Dispatch forms: five fields")
HEATMAPS_TITLE = N_("Manuscript heatmaps")
SORTER_TITLE = N_("Document sorter heatmaps")
RUBRIC_TITLE = N_("Dispatch form explanations")
PAIRWISE_TITLE = N_("Which heatmap is better?")
DISTINCTION_TITLE = N_("Which value is the true one?")
SIMULATION_TITLE = N_("What does the sorter go by?")
DECISION_TITLE = N_("Read forms with a model's help")

#: By study: what each method adds to simulated people's preferences or accuracy.
PLANTED = {
    PAIRWISE_TITLE: {"lrp": 0.8, "gradient_x_input": 0.4},
    DISTINCTION_TITLE: {"occlusion": 0.2},
    SIMULATION_TITLE: {"gradcam": 0.15, "integrated_gradients": 0.25, "occlusion": 0.3},
    DECISION_TITLE: {"occlusion": 0.2},
}
TITLES = [FIELDS_TITLE, HEATMAPS_TITLE, RUBRIC_TITLE, SORTER_TITLE, *PLANTED]
