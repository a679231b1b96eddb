"""The book on disk: files, settings, index, transactions, git and state."""
