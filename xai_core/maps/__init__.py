"""Clipping, normalising and drawing maps, without torch."""
