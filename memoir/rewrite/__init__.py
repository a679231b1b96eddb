"""Turning conversation into entries. Start reading at `pipeline.py`."""
