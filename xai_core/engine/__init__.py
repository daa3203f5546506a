"""The traced sweep and its rules, for any image model."""
