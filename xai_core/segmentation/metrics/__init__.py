"""How good a segmentation is, and how good its maps are."""
