"""The parts of `Memoir` that have a file of their own, such as `memory.categories` and `memory.owners`."""
