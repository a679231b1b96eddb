"""One book on several machines, through a git remote."""
