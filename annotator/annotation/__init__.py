"""Annotation studies: field spans on pages, from drafts to adjudicated gold."""
