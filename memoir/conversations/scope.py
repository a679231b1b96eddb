from memoir.conversations.reading import When, read_when

__all__ = ["When", "read_when"]
