"""Agreement, intervals, alignment, mixed models and power."""
