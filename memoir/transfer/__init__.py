"""Importing from other memories, and exporting."""
