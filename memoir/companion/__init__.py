"""The optional companion, and the check of who is talking, which is always on."""
