"""Words, sentences, times and secrets. Pure functions on text."""
