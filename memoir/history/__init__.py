"""The book's past: the log, undoing a change, and erasing an entry from it."""
