"""One turn from conversation to entries: request, reply, guards and review. Start reading at `turn.py`."""
