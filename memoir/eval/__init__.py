"""A scorecard for models: stories played through the real pipeline in a scratch book, and scored by code."""
