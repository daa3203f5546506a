"""Blindmark's segmentation explanations against Captum's, in time and memory."""
