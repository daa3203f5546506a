"""Annotations leaving and entering a study as files."""
