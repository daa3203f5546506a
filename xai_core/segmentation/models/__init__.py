"""Building, loading and training segmentation models."""
