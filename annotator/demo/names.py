"""What the demo calls its visitor and its studies, and the effects that it plants in them."""

from assessment.language import N_

VISITOR = "Demo visitor"
FIELDS_TITLE = N_("Dispatch forms: five fields")
HEATMAPS_TITLE = N_("Manuscript heatmaps")
SORTER_TITLE = N_("Document sorter heatmaps")
RUBRIC_TITLE = N_("Dispatch form explanations")
PAIRWISE_TITLE = N_("Which heatmap is better?")
DISTINCTION_TITLE = N_("Which answer is the true one?")
SIMULATION_TITLE = N_("What does the sorter go by?")
DECISION_TITLE = N_("Decide with a model's help")

#: The methods of each, the best first, with what they add to simulated preferences or accuracy.
#: A study takes those that its run has.
PLANTED = {
    PAIRWISE_TITLE: {"lrp": 0.8, "gradient_x_input": 0.4, "gradcam": 0, "occlusion": 0},
    DISTINCTION_TITLE: {"occlusion": 0.2, "gradient_x_input": 0},
    SIMULATION_TITLE: {
        "occlusion": 0.3,
        "integrated_gradients": 0.25,
        "gradient_x_input": 0.2,
        "gradcam": 0.15,
    },
    DECISION_TITLE: {"occlusion": 0.2, "gradient_x_input": 0},
}
TITLES = [FIELDS_TITLE, HEATMAPS_TITLE, RUBRIC_TITLE, SORTER_TITLE, *PLANTED]
