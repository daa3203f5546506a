"""Explanations of a classifier's answers: maps on images, scored tokens and finished pictures."""
