"""Readers of other programs' memory files. Each turns text into a `Source`, and knows nothing of the book."""
