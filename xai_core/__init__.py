"""Models, attributions and their metrics, for segmentation and key information extraction."""
