"""What was said and waits: the queue, the worker that takes it up, and `ingest`. Start reading at `pipeline.py`."""
