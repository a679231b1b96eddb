"""What was said, word for word: a Markdown file for each conversation, a search over them, and handovers."""
