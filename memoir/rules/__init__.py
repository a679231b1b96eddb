"""The embedded rules: which of the user's sentences state something that lasts, with no model.

A missed fact can be said again, while a wrong one is read in every session, so the rules would rather miss.
Each language is a table of patterns in a module of its own. The logic is in `own_words` (what the user said for
themselves), `statements` (which of that lasts) and `revising` (what it does to an older entry).
"""

from memoir.rules.own_words import off_limits
from memoir.rules.revising import corrected, correction_in, cues, remainder, rivals, takes_back
from memoir.rules.statements import Statement, is_order, is_personal, statements, ties_to_project

__all__ = [
    "Statement",
    "corrected",
    "correction_in",
    "cues",
    "is_order",
    "is_personal",
    "off_limits",
    "remainder",
    "rivals",
    "statements",
    "takes_back",
    "ties_to_project",
]
