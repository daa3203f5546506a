"""Deleting only what nothing uses, and leaving no byte of it in the home."""
