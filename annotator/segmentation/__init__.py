"""Segmentation: collections with masks, trained models, and runs of attribution maps."""
