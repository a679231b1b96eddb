"""The embedded rules: which of the user's sentences state something that lasts, with no model.

A missed fact can be said again, while a wrong one is read in every session, so the rules would rather miss.
Each language is a table of patterns in a module of its own. `finding` and `revising` hold the logic.
"""

from memoir.rewrite.rules.finding import Statement, statements
from memoir.rewrite.rules.revising import corrected, correction_in, cues, remainder, takes_back

__all__ = ["Statement", "corrected", "correction_in", "cues", "remainder", "statements", "takes_back"]
