"""Drafting a page's spans from its words: by label rules, and by learning from settled pages."""
