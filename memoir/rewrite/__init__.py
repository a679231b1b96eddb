"""Turning conversation into the book: the rules, the rewrite and its guards."""
