"""`ingest`: reading conversation files into the inbox, and rewriting at once."""

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from memoir.errors import InvalidInput
from memoir.hosts.conversation import Conversation, conversation_files, read_conversation
from memoir.hosts.plain import read_message, with_keys
from memoir.rewrite.inbox import WITHHELD, Backlog, Inbox
from memoir.rewrite.pipeline import Progress, Rewriter, chunks
from memoir.rewrite.report import Report
from memoir.settings import Settings
from memoir.store.files import storage_errors
from memoir.store.layout import Layout
from memoir.store.project import find_project, is_listed
from memoir.text.message import Project, digest

Source = str | os.PathLike[str] | IO[bytes] | Iterable[Mapping[str, Any]]


def rewriter(layout: Layout, settings: Settings, **options: Any) -> Rewriter:
    return Rewriter(layout, settings, **options)


def ingest(
    layout: Layout,
    settings: Settings,
    source: Source,
    session: str,
    *,
    api_key: str,
    dry_run: bool,
    progress: Progress,
) -> Report:
    """Read what is new in the conversations, oldest first, and rewrite now."""
    run = Rewriter(layout, settings, api_key=api_key, dry_run=dry_run, progress=progress)
    values, inbox = settings.to_dict(), Inbox(layout)
    backlogs: dict[str, Backlog] = {}
    with storage_errors():
        for found in sorted(
            _conversations(source, session, progress), key=lambda c: c.messages[0].time if c.messages else 0
        ):
            if found.unfinished:
                progress("The last line is half written; it will be read next time.")
            project = find_project(found.folder) if os.path.isdir(found.folder) else Project()
            if is_listed(project, found.folder, values["excludeProjects"]):
                continue
            if found.session not in backlogs:
                waiting = inbox.waiting(run.consumer, found.session)
                backlogs[found.session] = waiting[0] if waiting else Backlog(found.session, project, [])
            queued = {message.key for message in backlogs[found.session].messages}
            allowed = inbox.unconsumed(WITHHELD, found.messages)
            new = [m for m in inbox.unconsumed(run.consumer, allowed) if m.key not in queued]
            backlogs[found.session].messages.extend(new)
            if not dry_run:
                inbox.add(found.session, project, new, bool(values["model"]))
    todo = [backlog for backlog in backlogs.values() if backlog.messages]
    if todo and values["model"]:
        calls = sum(len(list(chunks(backlog.messages, values["distillChunkChars"]))) for backlog in todo)
        size = f"{sum(len(b.messages) for b in todo):,} new messages ({sum(b.characters for b in todo):,} characters)"
        progress(f"{size}: about {calls} model {'calls' if calls > 1 else 'call'}")
    return run.run(todo)


def _conversations(source: Source, session: str, progress: Progress) -> list[Conversation]:
    now = time.time()
    if hasattr(source, "readline"):
        return [read_conversation(source, "standard input", session, "stdin", now)]  # type: ignore[arg-type]
    if not isinstance(source, str | os.PathLike):
        said = filter(None, (read_message(record, now) for record in source))
        return [Conversation(session or "python", with_keys(said, session or "python", now))]
    path = Path(source)
    if not path.is_dir():
        return [_read_file(path, session, now)]
    conversations = []
    for file in conversation_files(path):
        try:
            conversations.append(_read_file(file, session, now))
        except InvalidInput as error:
            progress(f"Skipped {error}")
    if not conversations:
        raise InvalidInput(f"{path} holds no conversation that memoir can read")
    return conversations


def _read_file(path: Path, session: str, now: float) -> Conversation:
    with path.open("rb") as file:
        # The session goes into the history, which may be synced: so the file's name, but not its path.
        return read_conversation(file, str(path), session, f"{path.name}@{digest(path.resolve(), size=3)}", now)
