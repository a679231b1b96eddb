"""Moved to `Memoir.files.watch`."""

from memoir.facets.watching import settled_changes

__all__ = ["settled_changes"]
