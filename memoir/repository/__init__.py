"""The user's repository, which memoir only reads, and how a project's entries stand to its code."""
