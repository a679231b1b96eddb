"""Messages that a program passes a turn at a time, or as the whole history or its last part: which are new?"""

import os
from typing import Any

from memoir.hosts.plain import Said
from memoir.text.compare import common_start
from memoir.text.message import Message, abridged, digest

_KNOWN_MESSAGES = 200


def new_turns(said: list[Said], state: dict[str, Any], now: float) -> list[Message]:
    """The messages that the session has not been passed before.

    Its `state` keeps a digest of each of the latest (`known`), and the number of those before them (`dropped`).
    """
    dropped, known = state.get("passed", (0, []))
    digests = [digest(one.role, abridged(one.role, one.text), size=4) for one in said]
    is_history = sum(one.role == "user" for one in said) > 1
    repeated, kept = _overlap(digests, dropped, known, is_history)
    known = [*known[:kept], *digests[repeated:]]
    state["passed"] = (dropped + max(0, len(known) - _KNOWN_MESSAGES), known[-_KNOWN_MESSAGES:])
    # The user spoke when the turn began: what was forgotten during it must not come back from it.
    began = min(state["prompt"][2] if state.get("prompt") else now, state.get("firstCall", now))
    return [
        Message(role, text, time or (began if role == "user" else now), os.urandom(8).hex())
        for role, text, time, _ in said[repeated:]
    ]


def _overlap(digests: list[str], dropped: int, known: list[str], is_history: bool) -> tuple[int, int]:
    """How many of the messages were passed before, and how many of the known ones still stand."""
    common = common_start(digests[dropped:], known)
    if not is_history:
        # One turn that repeats another is said again, unless it has grown.
        return (common, common) if not dropped and common == len(known) < len(digests) else (0, len(known))
    if common and (common > 1 or len(known) <= 2):
        # Past the common part the history was edited or regenerated, unless it merely ends there.
        return dropped + common, len(known) if dropped + common == len(digests) else common
    for start in range(len(known)):
        common = common_start(digests, known[start:])
        if common and start + common >= len(known) - 1:  # the last answer may be a new one
            return common, start + common
    return 0, len(known)
