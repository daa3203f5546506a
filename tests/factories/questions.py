"""A question of each kind, and questionnaires, as a study file would give them."""

ELEVEN = {
    "name": "clarity",
    "prompt": "How clear is the map?",
    "choices": [
        {"value": 0, "anchor": "Not at all"},
        *range(1, 10),
        {"value": 10, "anchor": "Completely"},
    ],
}
SEVERAL = {
    "kind": "several",
    "name": "faults",
    "prompt": "What is wrong with it?",
    "choices": ["noisy", "off target", "too wide", "other"],
    "most": 2,
    "optional": True,
}
SLIDER = {
    "kind": "slider",
    "name": "cover",
    "prompt": "How much of the class does it cover?",
    "min_label": "None",
    "max_label": "All",
}
NUMBER = {"kind": "number", "name": "size", "prompt": "How large?", "max": 2000, "step": 0.5}
TEXT = {
    "kind": "text",
    "name": "remark",
    "prompt": "What else is wrong?",
    "max_length": 200,
    "only_if": {"question": "faults", "value": "other"},
}
EVERY_KIND = {
    "title": "Judge the map",
    "instructions": "Look closely.",
    "questions": [ELEVEN, SEVERAL, TEXT, SLIDER, NUMBER],
}

TRUST = {
    "name": "trust",
    "title": "You and the model",
    "instructions": "Say how far you agree. There are no right answers.",
    "when": "both",
    "choices": [
        {"value": 1, "anchor": "Disagree"},
        {"value": 2, "anchor": "Neither"},
        {"value": 3, "anchor": "Agree"},
    ],
    "questions": [
        {"name": "rely", "prompt": "I would rely on it.", "summed": "Trust"},
        {"name": "wary", "prompt": "I am wary of it.", "summed": "Trust", "reversed": True},
    ],
}
CLOSING = {
    "name": "closing",
    "questions": [
        {
            "kind": "text",
            "name": "helped",
            "prompt": "How did the maps help?",
            "optional": True,
            "about_explanation": True,
        }
    ],
}
