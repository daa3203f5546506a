"""The segmentation commands."""
