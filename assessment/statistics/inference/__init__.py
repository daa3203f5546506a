"""Differences that hold for other raters and other pages: mixed models, ICC and power."""
