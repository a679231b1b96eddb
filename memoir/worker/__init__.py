"""The short-lived background process that rewrites the book after turns."""
