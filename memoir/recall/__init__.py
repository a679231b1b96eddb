"""Finding the right entries, and choosing what an agent is given."""
