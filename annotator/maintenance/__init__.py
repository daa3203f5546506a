"""Backup, restore and the check of a home."""
