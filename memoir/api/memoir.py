"""`Memoir`: a book, as every door and every Python program sees it.

Reading must start quickly, so what only writing needs is imported where it is used.
"""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memoir.book.cues import Cues, with_cues
from memoir.book.model import Entry, Stop, checked_confidence, checked_importance, checked_tags, checked_until
from memoir.errors import Conflict, InvalidInput, NotFound, Refused
from memoir.recall.search import list_entries, search
from memoir.store import edits
from memoir.store.index import read_index
from memoir.store.layout import Layout, locate, make_default
from memoir.store.settings import Settings
from memoir.text.message import Message, Project
from memoir.text.plain_data import fields_of
from memoir.text.times import day_of

if TYPE_CHECKING:
    from memoir.api.categories import Categories
    from memoir.api.companion import Companion
    from memoir.api.files import Files
    from memoir.api.models import Models
    from memoir.api.session import Session
    from memoir.book.projects import KnownProject
    from memoir.conversations.model import Conversation, Passage, Transcript
    from memoir.conversations.reading import When
    from memoir.doctor import Check
    from memoir.history.log import History
    from memoir.history.purge import Purged, PurgePlan
    from memoir.hosts.installer import Installer
    from memoir.inbox.ingest import HistoryRead, Source
    from memoir.llm.model import Model
    from memoir.recall.context import Context
    from memoir.recall.ranking import Scored
    from memoir.rewrite.report import Report
    from memoir.rewrite.review import Review
    from memoir.store.access import Owners
    from memoir.store.draft import Draft
    from memoir.sync.run import Synced
    from memoir.transfer.importing import Imported
    from memoir.transfer.sharing import Shared

ProjectName = str | os.PathLike[str] | None  # a folder of its repository, or its name or key


class Noted(NamedTuple):
    entry: Entry
    duplicate: bool  # the book had it already, and `entry` is the one it had

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Waiting(NamedTuple):
    """A message that no rewrite has read yet."""

    session: str
    role: str
    text: str
    time: float

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Memoir:
    """One book. It holds no file, lock or thread between calls, so it is cheap to make and safe to share."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        model: str | Callable[[builtins.list[dict[str, str]]], Any] | None = None,
        api_base: str | None = None,
        api_key: str | None = None,
        who: str = "python",
    ) -> None:
        """The model arguments override the settings and are never stored. `who` goes into the history.

        `model` is a model's name, or a function that takes a list of messages and returns the reply's text.
        """
        self._function: Model | None = None
        if callable(model):
            from memoir.llm.model import FunctionModel

            self._function = FunctionModel(model)
            model = self._function.name
        self._layout = Layout(locate(path))
        self._api_key, self._who = api_key or "", who
        arguments = {"model": model, "apiBase": api_base, "apiKey": api_key}
        self._model_arguments = {name: value for name, value in arguments.items() if value}
        self.settings = Settings(self._layout, {"model": model, "apiBase": api_base})

    def __repr__(self) -> str:
        return f"Memoir({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self._layout.root

    @property
    def history(self) -> History:
        from memoir.history.log import History

        return History(self._layout, self.settings, self._who)

    @property
    def categories(self) -> Categories:
        from memoir.api.categories import Categories

        return Categories(self._layout, self.settings, self._who)

    @property
    def review(self) -> Review:
        from memoir.rewrite.review import Review

        return Review(self._layout, self.settings, self._who)

    @property
    def files(self) -> Files:
        from memoir.api.files import Files

        return Files(self._layout, self.settings, self._who)

    @property
    def owners(self) -> Owners:
        from memoir.store.access import Owners

        return Owners(self._layout)

    @property
    def models(self) -> Models:
        from memoir.api.models import Models

        return Models(self.settings, self._model, self._layout)

    @property
    def companion(self) -> Companion:
        from memoir.api.companion import Companion

        return Companion(self._layout, self.settings, self._api_key)

    @property
    def hosts(self) -> Installer:
        from memoir.hosts.installer import Installer

        return Installer(self.path, self.settings)

    # Taking part in a conversation

    def session(
        self,
        id: str,
        *,
        project: str | os.PathLike[str] | None = None,
        channel: str | None = None,
        user: str | None = None,
    ) -> Session:
        """One conversation. `project` is a folder of its repository; `channel` and `user` mark who is in it."""
        from memoir.api.session import Session
        from memoir.store.access import checked_identity, note_stranger, write_mark

        identity = None if channel is None and user is None else checked_identity(channel, user)
        folder = os.fspath(project or "")
        session = Session(
            self._layout,
            self.settings,
            id,
            folder=folder,
            identity=identity,
            api_key=self._api_key,
            model=self._function,
        )
        if identity:
            write_mark(self._layout, id, identity)
            note_stranger(self._layout, id, spoke_last=False)
        return session

    def preview(
        self,
        message: str = "",
        *,
        project: ProjectName = None,
        session: str = "",
        command: str = "",
        output: str | None = None,
        paths: Sequence[str] | str = (),
    ) -> Context:
        """What the local owner's agent would be given in a new session. It leaves no trace.

        With `command`, `output` or `paths` it is what that tool call would bring.
        With `session` it goes on with that one instead: it leaves out what was given there, and marks the rest.
        """
        talk = self._local_session(session or "preview", project)
        if command or output or paths:
            return talk.remind(command, output or None, paths, peek=not session)
        return talk.context(message, fresh=not session, peek=not session)

    def standing(self, project: ProjectName = None) -> dict[str, dict[str, Any]]:
        """By id, for the personal entries and this project's: how each reaches an agent there.

        `given` is "start", "cue", "topic" (with a message or a search) or "never". `outdated` is None or says why,
        and `otherBranch` whether it holds only on a branch whose work this checkout lacks.
        """
        from memoir.recall.reminders import has_cue
        from memoir.store.view import View

        at_start = {entry.id for entry in self.preview(project=project).entries}
        home = self._project(project)
        view, has_cues = View(self._layout, self.settings, home), self.settings["reminders"]

        def standing_of(entry: Entry) -> dict[str, Any]:
            given = "cue" if has_cues and has_cue(entry, home.root) else "topic"
            given = "start" if entry.id in at_start else given if view.volunteers(entry) else "never"
            why = view.why_outdated(entry)
            return {"given": given, "outdated": why and why.to_dict(), "otherBranch": bool(view.foreign_branch(entry))}

        personal = [entry for entry in self.list() if not entry.project]
        return {entry.id: standing_of(entry) for entry in personal + (self.list(project=project) if project else [])}

    # Reading

    def recall(
        self,
        query: str = "",
        limit: int = 5,
        *,
        category: str = "",
        tags: Sequence[str] = (),
        project: ProjectName = None,
        typing: bool = False,
        here: str | os.PathLike[str] = "",
    ) -> builtins.list[Entry]:
        """The entries of book and archive that match best. With no query, the most important.

        `typing` is for a search box: parts of words match too, and what is found does not count as used.
        The project around the folder `here` comes before other projects.
        """
        found = self.explain(query, limit, category=category, tags=tags, project=project, typing=typing, here=here)
        return [scored.entry for scored in found]

    def explain(
        self,
        query: str = "",
        limit: int = 5,
        *,
        category: str = "",
        tags: Sequence[str] = (),
        project: ProjectName = None,
        typing: bool = False,
        here: str | os.PathLike[str] = "",
    ) -> builtins.list[Scored]:
        """Like `recall`, with the parts of each entry's score."""
        tags, key = [tags] if isinstance(tags, str) else tags, self._project(project).key
        layout, own = self._readable(), self._here(here).key
        return search(layout, self.settings, query, limit, category, tags, project=key, here=own, typing=typing)

    def list(self, *, archive: bool = False, project: ProjectName = None) -> builtins.list[Entry]:
        """The book, or the archive, in its order."""
        return list_entries(self._readable(), archive, self._project(project).key)

    def projects(self) -> builtins.list[KnownProject]:
        """The projects that have a page or a section in the book."""
        return read_index(self._readable(), lambda index: index.known_projects())

    def exclusions(self) -> dict[str, builtins.list[str]]:
        """For each pattern of `excludeProjects`, the folders and projects known to this machine that it covers."""
        from memoir.store.project import covered_by

        return {pattern: covered_by(self._readable(), pattern) for pattern in self.settings["excludeProjects"]}

    def get(self, id: str) -> Entry:
        return edits.look_up(self._readable(), id)

    def status(self) -> dict[str, Any]:
        """What `memoir status --json` prints."""
        from memoir.api.status import read_status

        return read_status(self._readable(), self.settings, self.history)

    def problems(self) -> builtins.list[str]:
        """Why files or the settings cannot be read. While there are any, other answers may be incomplete."""
        problems = read_index(self._layout, lambda index: index.problems())
        try:
            self.settings.to_dict()
        except InvalidInput as error:
            problems.append(str(error))
        return problems

    # Changing entries

    def note(
        self,
        text: str,
        *,
        category: str = "",
        section: str = "",
        imp: int = 3,
        conf: str = "high",
        tags: Sequence[str] = (),
        pin: bool = False,
        related: Sequence[str] = (),
        project: ProjectName = None,
        until: str = "",
        run: Cues = (),
        error: Cues = (),
        path: Cues = (),
        stop: Stop = False,
        here: str | os.PathLike[str] = "",
    ) -> Noted:
        """Add an entry, linked to those in `related`. A duplicate is reported instead of added.

        With `project` it goes on that project's page. After the day `until` it is no longer given to agents.
        `run`, `error` and `path` are its cues. The category `projects` means the project around the folder `here`.
        """
        if project and category.lower() not in ("", "projects"):
            raise InvalidInput("a project's entry goes on its page, so give it a section and no category")
        entry = edits.new_entry(text, conf, imp, tags, "user", until)._replace(pin=pin)
        entry, home = with_cues(entry, run, error, _from_root(path), stop), self._project(project)
        if not project and category.lower() == "projects" and (home := self._here(here)).key:
            named = [known for known in self.projects() if known.name.casefold() == section.casefold()]
            home = Project(named[0].key, named[0].name) if len(named) == 1 else home
            section = "" if section.casefold() == home.name.casefold() else section
        with self._change("Note") as draft:
            targets = [edits.resolve(draft, id) for id in related]
            entry, duplicate = edits.add(draft, entry, category, section, draft.now, home)
            for target in targets:
                entry = edits.link(draft, entry, target, "")
        return Noted(entry, duplicate)

    def edit(
        self,
        id: str,
        text: str | None = None,
        *,
        imp: int | None = None,
        tags: Sequence[str] | None = None,
        expect: str | None = None,
        conf: str | None = None,
        until: str | None = None,
        run: Cues | None = None,
        error: Cues | None = None,
        path: Cues | None = None,
        stop: Stop | None = None,
    ) -> Entry:
        """Change what is given of an entry. Raises Conflict if `expect` is given and is no longer its text."""
        with self._change("Edit") as draft:
            entry = edits.resolve(draft, id)
            if expect is not None and expect != entry.text:
                raise Conflict(f"{entry.id} has changed since it was read; it now says {entry.text!r}", "changed")
            if imp is not None:
                entry = entry._replace(imp=checked_importance(imp))
            if tags is not None:
                entry = entry._replace(tags=checked_tags(tags))
            is_reworded = text is not None and text != entry.text
            if text is not None and is_reworded:
                entry = edits.reworded(entry, text)
            if conf is not None:
                entry = entry._replace(conf=checked_confidence(conf))
                if entry.conf == "high":  # the owner vouches for it, so it is no longer just an agent's finding
                    entry = entry._replace(found="")
            if until is not None:
                entry = entry._replace(until=checked_until(until))
            return draft.put(with_cues(entry, run, error, _from_root(path), stop), draft.now if is_reworded else None)

    def forget(self, id_or_text: str) -> Entry:
        """Remove an entry so that earlier conversation cannot bring it back. The history still has it.

        If no entry has the text, a handover that has it is removed, and returned as an entry without an id.
        """
        try:
            with self._change("Forget") as draft:
                entry = edits.resolve(draft, id_or_text, by_text=True)
                draft.forget(entry)
        except NotFound:
            from memoir.conversations.handovers import forget_handover

            handover = forget_handover(self._readable(), id_or_text)
            return Entry("", handover.text, "handover", at=day_of(handover.time))
        return entry

    def pin(self, id: str) -> Entry:
        """No model changes a pinned entry, and it is never archived."""
        with self._change("Pin") as draft:
            return draft.put(edits.resolve(draft, id)._replace(pin=True, archived=False))

    def unpin(self, id: str) -> Entry:
        with self._change("Unpin") as draft:
            return draft.put(edits.resolve(draft, id)._replace(pin=False))

    def move(self, id: str, category: str, *, section: str = "") -> Entry:
        with self._change("Move") as draft:
            return draft.put(edits.placed(draft, edits.resolve(draft, id), category or " ", section))

    def link(self, source: str, target: str, *, kind: str = "") -> Entry:
        """Recalling `source` will also bring up `target`."""
        with self._change("Link") as draft:
            return edits.link(draft, edits.resolve(draft, source), edits.resolve(draft, target), kind)

    def archive(self, *ids: str) -> builtins.list[Entry]:
        with self._change("Archive") as draft:
            entries = [edits.resolve(draft, id) for id in ids]
            if pinned := [entry.id for entry in entries if entry.pin]:
                raise InvalidInput(f"{', '.join(pinned)} is pinned; unpin it first", "pinned")
            return [draft.put(entry._replace(archived=True)) for entry in entries]

    def restore(self, *ids: str, before: str | None = None) -> builtins.list[Entry]:
        """Bring entries back: from the archive, from the history, or as they were before a model reworded them.

        With `before`, the id of a change, each comes back as it was before that change.
        """
        return self.history.restore(*ids, before=before or "")

    # Kept conversations. `since` and `until` take a date, "yesterday" or a span such as "7d".

    def search(
        self,
        query: str,
        *,
        project: ProjectName = None,
        since: When = "",
        until: When = "",
        limit: int = 20,
        here: str | os.PathLike[str] = "",
    ) -> builtins.list[Passage]:
        """The passages of kept conversations that match best. Those of the repository around `here` rank first."""
        from memoir.conversations.search import search
        from memoir.recall.semantic import nearness

        return search(
            self._layout,
            self.settings,
            query,
            project=_spelled(project),
            since=since,
            until=until,
            limit=limit,
            here=os.fspath(here),
            meaning=partial(nearness, self.settings) if self.settings["semantic"] else None,
        )

    def conversations(
        self,
        *,
        project: ProjectName = None,
        since: When = "",
        until: When = "",
        limit: int | None = None,
        offset: int = 0,
    ) -> builtins.list[Conversation]:
        """The kept conversations, newest first."""
        from memoir.conversations.reading import list_conversations

        return list_conversations(
            self._layout, self.settings, project=_spelled(project), since=since, until=until, limit=limit, offset=offset
        )

    def conversation(
        self, id: str, *, around: int | None = None, start: int = 0, limit: int | None = None
    ) -> Transcript:
        """Up to `limit` of its messages: from the one numbered `start` on, or on both sides of `around`."""
        from memoir.conversations.reading import read_conversation

        return read_conversation(self._layout, self.settings, id, around=around, start=start, limit=limit)

    def exchange(self, entry: Entry, session: str = "") -> Transcript | None:
        """The message that an entry quotes, between its neighbours. None if no kept conversation has it.

        With a session, its conversation comes first, and that one's end stands in for a quote that is not found.
        """
        from memoir.conversations.reading import exchange_of

        return exchange_of(self._layout, self.settings, entry, session)

    def handovers(self, project: ProjectName = None, limit: int = 1) -> builtins.list[dict[str, Any]]:
        """The latest handovers of this project, or of each in the book: `project`, `time`, `text`, `conversation`."""
        from memoir.conversations.handovers import recent_handovers

        wanted = [self._project(project).key] if project else [known.key for known in self.projects()]
        all_keys = read_index(self._layout, lambda index: {key: index.keys_of_project(key) for key in wanted})
        return [
            {"project": key, "time": one.time, "text": one.text, "conversation": one.conversation}
            for key in wanted
            for one in recent_handovers(self._layout, all_keys[key], "", limit)
        ]

    def conversations_overview(self, days: int | None = None) -> dict[str, Any]:
        """Whether they are being kept, how many there are of each project, and which files cannot be read.

        With `days`, `expiring` is the number that `conversationDays` would delete with that value.
        """
        from memoir.conversations.reading import overview

        return overview(self._layout, self.settings, days)

    def delete_conversation(self, id: str) -> None:
        """For good, with what of it still waits for a rewrite. Entries that came from it stay."""
        from memoir.inbox.queue import Inbox

        Inbox(self._layout).delete_conversation(id)

    def read_history(
        self,
        folders: Iterable[str | os.PathLike[str]],
        *,
        since: When = "",
        progress: Callable[[int, int], None] | None = None,
    ) -> HistoryRead:
        """Keep and index the transcripts in these folders, with no rewrite. `progress` gets files done and in all."""
        from memoir.inbox.ingest import read_history

        return read_history(self._layout, self.settings, folders, since=since, progress=progress)

    # Rewriting

    def ingest(
        self,
        source: Source,
        *,
        session: str = "",
        dry_run: bool = False,
        progress: Callable[[str], None] | None = None,
        project: ProjectName = None,
        since: When = "",
        keep: bool = False,
        confirm: Callable[[int], bool] | None = None,
    ) -> Report:
        """Read what is new in a conversation file, a folder of them or a list of messages, and rewrite now.

        `project` says where it took place, and `keep` switches `keepConversations` on.
        `confirm` is told the number of model calls; if it returns False, nothing is rewritten.
        """
        from memoir.hosts.plain import plain_messages
        from memoir.inbox.ingest import ingest

        if not isinstance(source, str | os.PathLike) and not hasattr(source, "readline"):
            source = plain_messages(source)
        return ingest(
            self._layout,
            self.settings,
            source,
            session,
            api_key=self._api_key,
            model=self._function,
            dry_run=dry_run,
            progress=progress or (lambda _: None),
            project=_spelled(project),
            since=since,
            keep=keep,
            confirm=confirm,
        )

    def rewrite(
        self,
        *,
        dry_run: bool = False,
        translate: bool = False,
        accept: Report | None = None,
        hold: float = 0,
        progress: Callable[[str], None] | None = None,
    ) -> Report:
        """Take up all waiting text, or with none tidy a book that is over its limits.

        `accept` takes the report of a dry run, and writes what it showed without asking the model again.
        With `hold`, a dry run keeps what it reads from the background rewrite for so many seconds.
        """
        from memoir.inbox.pipeline import Rewriter
        from memoir.inbox.queue import Inbox

        run = Rewriter(
            self._layout, self.settings, api_key=self._api_key, model=self._function, dry_run=dry_run, progress=progress
        )
        if accept is not None:
            return run.accept(accept)
        if dry_run and hold and not translate:
            return run.preview(hold)
        if not dry_run:
            Inbox(self._layout).keep()
        waiting = [] if translate else Inbox(self._layout).waiting(run.consumer)
        return run.run(waiting) if waiting else run.tidy(translate)

    def rewrite_in_background(self) -> None:
        """Start a process that rewrites the book when that is due, as the hooks do. Returns at once."""
        from memoir.inbox.launch import wake

        if self._function:
            raise Refused("a model that is a function cannot go to another process; call rewrite() in a thread")
        wake(self._layout, model_arguments=self._model_arguments)

    def hold(self, report: Report, seconds: float = 0) -> None:
        """Keep the conversation that a dry run read from the background rewrite: so long, or until `rewrite`."""
        from memoir.inbox.queue import Inbox

        Inbox(self._layout).keep_back(_messages_of(report), seconds)

    def drop(self, report: Report) -> None:
        """Let no rewrite have the conversation that a dry run read."""
        from memoir.inbox.queue import Inbox

        Inbox(self._layout).drop(_messages_of(report))

    def waiting(self) -> builtins.list[Waiting]:
        """The recorded messages that the next rewrite will read, session by session."""
        from memoir.inbox.queue import Inbox
        from memoir.store.cursor import MODEL, RULES

        backlogs = Inbox(self._layout).waiting(MODEL if self.settings["model"] else RULES)
        return [Waiting(one.session, m.role, m.text, m.time) for one in backlogs for m in one.messages]

    # The book as a whole

    def init(self) -> None:
        """Create the book, or start the history of a directory that holds one. Any write does this too."""
        with self._change("Start the book"):
            pass

    def make_default(self) -> None:
        """Use this book wherever neither a path nor `MEMOIR_DIR` names another."""
        make_default(self.path)

    def doctor(self, *, fix: bool = False, call_model: bool = False) -> builtins.list[Check]:
        """Check the book and its surroundings. `fix` mends what can be mended without loss or cost."""
        from memoir.doctor import examine

        return examine(self._layout, self.settings, self._model, fix, call_model)

    def import_(
        self,
        path: str | os.PathLike[str],
        *,
        category: str = "",
        conf: str = "",
        everywhere: bool = False,
        project: ProjectName = None,
        dry_run: bool = False,
    ) -> Imported:
        """Move in from another memory's file or folder. Doing it twice adds nothing twice."""
        from memoir.transfer.importing import import_path

        return import_path(
            self._layout,
            self.settings,
            Path(path),
            category=category,
            conf=conf,
            everywhere=everywhere,
            project=self._project(project),
            dry_run=dry_run,
            who=self._who,
        )

    def export(
        self, file: str | os.PathLike[str] | None = None, *, markdown: bool = False, project: ProjectName = None
    ) -> str:
        """Book and archive as JSON or Markdown text. It is also written to `file`, which must not exist yet."""
        from memoir.transfer.exporting import export

        return export(self._readable(), Path(file) if file else None, markdown=markdown, project=self._project(project))

    def export_block(
        self, file: str | os.PathLike[str], *, keep: bool | None = None, project: ProjectName = None
    ) -> bool:
        """Write the book as a marked block into a file such as AGENTS.md. Returns whether memoir keeps it current."""
        from memoir.store.blocks import write_block

        return write_block(self._readable(), self.settings, Path(file), keep, project=self._project(project))

    def share(
        self, *ids: str, to: str | os.PathLike[str] | None = None, project: str | os.PathLike[str] | None = None
    ) -> Shared:
        """Add a project's entries to its repository's instructions file, or to `to`, as plain bullets.

        `project` is a folder of that repository, by default the working directory.
        """
        from memoir.transfer.sharing import share

        return share(self._readable(), self.settings, ids, to=Path(to) if to else None, folder=Path(project or "."))

    def sync(self, remote: str = "", *, interactive: bool = False) -> Synced:
        """Merge the book with its copies through a git remote. Only if `interactive` may git ask for a password."""
        from memoir.sync.run import sync

        return sync(self._layout, self.settings, remote, who=self._who, interactive=interactive)

    def purge(self, id_or_text: str, *, confirm: Callable[[PurgePlan], bool] | None = None) -> Purged:
        """Erase an entry from the book, its history and all state, for good.

        `confirm` is first shown what would be erased. If it returns False, this raises Refused.
        """
        from memoir.history.purge import purge_entry

        return purge_entry(self._readable(), self.settings, id_or_text, confirm=confirm, who=self._who)

    def _project(self, wanted: ProjectName) -> Project:
        """Empty if none is wanted. An unknown or ambiguous one is an error that lists the candidates."""
        if not wanted:
            return Project()
        from memoir.store.project import resolve_project

        return resolve_project(self._readable(), wanted)

    def _local_session(self, id: str, project: ProjectName) -> Session:
        """As a host with tool hooks has it. Unlike elsewhere, a folder outside any repository is fine."""
        from memoir.api.session import Session
        from memoir.recall.audience import Client
        from memoir.store.access import LOCAL

        folder, named = os.fspath(project or ""), None
        if folder and not os.path.isabs(folder):
            try:
                named = self._project(project)
                if not (named.root and os.path.isdir(folder) and Path(folder).resolve().is_relative_to(named.root)):
                    folder = named.root
            except NotFound:
                if not os.path.isdir(folder):
                    raise
        client = Client(calls_remind=True)
        return Session(self._layout, self.settings, id, folder=folder, project=named, unmarked=LOCAL, client=client)

    def _here(self, folder: str | os.PathLike[str]) -> Project:
        """The project around a folder, if there is one. The book's own repository is none."""
        from memoir.store.project import identify

        if not folder or Path(folder).resolve().is_relative_to(self.path.resolve()):
            return Project()
        return identify(self._layout, folder)

    def _model(self) -> Model:
        from memoir.llm.choice import model_of

        return self._function or model_of(self.settings.to_dict(), self._api_key)

    def _readable(self) -> Layout:
        """The book, once any write that is under way or was interrupted has finished."""
        if os.path.exists(self._layout.journal):
            from memoir.store.transaction import finish_interrupted

            finish_interrupted(self._layout)
        return self._layout

    @contextmanager
    def _change(self, subject: str) -> Iterator[Draft]:
        from memoir.store.transaction import transaction

        with transaction(self._layout, self.settings, self._who) as draft:
            draft.subject = subject
            yield draft


def _messages_of(report: Report) -> list[Message]:
    return [message for turn in report.turns for message in turn.chunk.messages]


def _from_root(globs: Cues | None) -> Cues | None:
    """A full path into a repository, as a shell completes it, is meant from that repository's root."""
    from memoir.store.worktree import Worktree

    def relative(glob: str) -> str:
        worktree = Worktree.around(glob) if isinstance(glob, str) and os.path.isabs(glob) else None
        return Path(glob).resolve().relative_to(worktree.root).as_posix() if worktree else glob

    return None if globs is None else [relative(glob) for glob in ([globs] if isinstance(globs, str) else globs)]


def _spelled(project: ProjectName) -> str:
    """A path object is always a folder, even if a project has that name."""
    return os.path.abspath(project) if isinstance(project, os.PathLike) else project or ""
