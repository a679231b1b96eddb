"""Moving a book between machines and programs, and erasing an entry from it."""
