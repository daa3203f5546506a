"""Protocols, sampling and ordering, agreement, alignment and reports."""
