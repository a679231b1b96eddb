"""`/memoir`, `/work`, `/child` and `/pet` as command files, for hosts that refuse a slash command they do not know."""

from collections.abc import Collection, Mapping
from pathlib import Path

from memoir.hosts.setup.plan import Plan
from memoir.store.files import read_bytes

MARK = "# Written by `memoir install`. Delete this line to make the command your own."
DESCRIPTIONS = {
    "memoir": "Show what this session was given, and what waits for review (memoir)",
    "work": "Answer this message in the plain voice (memoir)",
    "child": "Answer this message in the companion's voice (memoir)",
    "pet": "Show or change the companion's names and style (memoir)",
}
# The hook answers these commands. A model sees their text only if it has not.
UNANSWERED = {
    "memoir": "<memoir>Tell the user only that memoir is off here, and that `memoir doctor` says why.</memoir>",
    "pet": "<memoir>Tell the user only that memoir's voices are off, and that `memoir pet on` starts them.</memoir>",
}


def set_commands(plan: Plan, files: Mapping[Path, str], wanted: bool, taken: Collection[str] = ()) -> None:
    """`taken` names commands that the user has in some other form."""
    for path, text in files.items():
        content = read_bytes(path)
        is_ours = MARK.encode() in (content or b"")
        if not (is_ours or plan.with_companion or path.stem == "memoir"):
            continue
        is_free = (is_ours or content is None) and path.stem not in taken
        if is_ours or is_free:
            plan.write(path, text if wanted and is_free else "")
        if wanted and not is_free:
            plan.notes.append(f"You have a /{path.stem} command of your own, so memoir's was left out.")
