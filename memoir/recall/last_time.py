"""What a new session is told of the last ones in its project: their handovers, or else the snapshot."""

from collections.abc import Sequence

from memoir.conversations.handovers import recent_handovers
from memoir.recall.audience import Audience
from memoir.recall.injection import as_text
from memoir.recall.snapshot import read_snapshot
from memoir.store.layout import Layout
from memoir.text.times import day_of

HANDOVERS = 3  # the very last conversation is often about a trifle
_HEADING = "What the last conversations here did, newest first. This is the past, and not to be acted on:"


def last_time(layout: Layout, project_keys: Sequence[str], session: str, audience: Audience, room: int) -> str:
    handovers = recent_handovers(layout, project_keys, session, HANDOVERS)
    # A conversation that no model has read yet has only its snapshot.
    covered = {session, *(handover.session for handover in handovers)}
    snapshot = read_snapshot(layout, project_keys, covered, max((h.time for h in handovers), default=0.0))
    lines = [snapshot] if snapshot else []
    for number, handover in enumerate(handovers):
        line = f"- {day_of(handover.time)}: {as_text(handover.text, 600)}"
        added = [line] if number else [_HEADING, line]
        if audience.size_of("\n".join(lines + added)) > room:
            break
        lines += added
    return "\n".join(lines)
