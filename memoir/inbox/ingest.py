"""`ingest`: reading conversation files, keeping them, and rewriting the book from what is new in them."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

from memoir.conversations import exports, keeping
from memoir.conversations.reading import When, read_when
from memoir.errors import InvalidInput
from memoir.hosts.conversation import ConversationFile, conversation_files, read_conversation
from memoir.hosts.plain import read_plain, with_keys
from memoir.hosts.work import recordable
from memoir.inbox.pipeline import Progress, Rewriter, chunks
from memoir.inbox.queue import Inbox
from memoir.inbox.routing import Router
from memoir.llm.model import Model
from memoir.rewrite.report import Report
from memoir.store.access import is_owner, read_mark
from memoir.store.cursor import MODEL, WITHHELD
from memoir.store.files import read_state, storage_errors, write_state
from memoir.store.layout import Layout
from memoir.store.masked import without_repeats
from memoir.store.project import find_project, identify, is_excluded, project_of_gone_folder, resolve_project
from memoir.store.sessions import read_session
from memoir.store.settings import Settings, require_enabled
from memoir.store.state import FIRST_READ
from memoir.store.worktree import Worktree
from memoir.text.compare import negated
from memoir.text.message import Backlog, Message, Project, abridged, digest
from memoir.text.off_record import with_marks
from memoir.text.plain_data import fields_of
from memoir.text.sentences import counted
from memoir.text.words import key_words

Source = str | os.PathLike[str] | IO[bytes] | Iterable[Mapping[str, Any]]
_MESSAGES_A_BATCH = 5000
_CHARS_A_TURN = 500_000  # a file of the inbox is read as a whole

_ADDED_WORDS = 6
_MAX_WORDS = 60  # a longer message is known again only if it is unchanged
_MAX_REMEMBERED = 5000


class HistoryRead(NamedTuple):
    conversations: int  # those that have messages which may be remembered
    messages: int
    calls: int  # how many model calls `ingest` would make to rewrite the book from them
    skipped: list[str]  # a line for each file that was not read

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


def ingest(
    layout: Layout,
    settings: Settings,
    source: Source,
    session: str,
    *,
    api_key: str,
    dry_run: bool,
    progress: Progress,
    model: Model | None = None,
    project: str = "",
    since: When = "",
    keep: bool = False,
    confirm: Callable[[int], bool] | None = None,
) -> Report:
    """Keep the conversations, if the settings say so, and rewrite now from what is new in them, oldest first.

    `keep` switches keeping on. `confirm` gets the number of model calls, and if it says no nothing is rewritten.
    """
    run = Rewriter(layout, settings, api_key=api_key, model=model, dry_run=dry_run, progress=progress)
    admission = _Admission(layout, settings, progress, project, since, dry_run)
    with storage_errors():
        found = sorted(_conversations(source, session, progress), key=lambda c: c.messages[0].time if c.messages else 0)
        talks = admission.admit(found)
        if not project and any(not (one.host or one.folder) for one in found) and (name := _repository_of(source)):
            progress(
                f"This conversation names no project, so nothing will go on the page of {name}; --project does that."
            )
        if keep and not dry_run:
            settings.set("keepConversations", True)
        values, inbox = settings.to_dict(), Inbox(layout)
        if values["keepConversations"] and not dry_run:
            inbox.keep()  # first, so that a message which a hook has recorded stays in that conversation
            if count := _keep(layout, values, talks):
                progress(f"Kept {counted(count, 'message')} for `memoir search`.")
            keeping.update_index(layout, values)
        todo, new = _backlogs(inbox, run.consumer, talks)
        calls = _calls(todo, values) if run.consumer == MODEL else 0
        if calls:
            characters = sum(len(abridged(m.role, m.text)) for backlog in todo for m in backlog.messages)
            size = f"{sum(len(backlog.messages) for backlog in todo):,} new messages ({characters:,} characters)"
            progress(
                f"{size}: about {counted(calls, 'model call')}, and a second look at each reply that changes the book"
            )
        if todo and confirm and not confirm(calls):
            return run.report
        for backlog in new if not dry_run else ():
            for messages in chunks(backlog.messages, _CHARS_A_TURN):
                inbox.add(backlog.session, backlog.project, messages, run.consumer == MODEL, backlog.scripted)
    return run.run(todo)


def read_history(
    layout: Layout,
    settings: Settings,
    folders: Iterable[str | os.PathLike[str]],
    *,
    since: When = "",
    progress: Callable[[int, int], None] | None = None,
) -> HistoryRead:
    """Keep and index the transcripts in these folders, if the settings say so. Nothing is rewritten or left waiting.

    `progress` gets how many files have been read, and how many there are.
    """
    values, inbox = settings.to_dict(), Inbox(layout)
    require_enabled(values)
    skipped: list[str] = []
    admission = _Admission(layout, settings, skipped.append, "", since, dry_run=False)
    seen: set[str] = set()  # a resumed or forked session repeats the messages of the one before
    conversations = calls = 0
    with storage_errors():
        files = [file for folder in folders for file in conversation_files(Path(folder))]
        files.sort(key=lambda file: file.stat().st_mtime)
        for found in _in_batches(files, skipped.append, progress or (lambda *_: None)):
            talks = []
            for talk in admission.admit(found):
                if messages := [message for message in talk.messages if message.key not in seen]:
                    seen.update(message.key for message in messages)
                    talks.append(talk._replace(messages=messages))
            conversations += len({talk.session for talk in talks})
            calls += _calls(_unconsumed(inbox, MODEL, talks), values)
            if values["keepConversations"]:
                _keep(layout, values, talks)
                keeping.update_index(layout, values)
    return HistoryRead(conversations, len(seen), calls, skipped)


def _in_batches(
    files: list[Path], tell: Progress, progress: Callable[[int, int], None]
) -> Iterator[list[ConversationFile]]:
    """So that a long history is never in memory as a whole."""
    batch: list[ConversationFile] = []
    size, now = 0, time.time()
    for done, file in enumerate(files, 1):
        for conversation in _read_or_skip(file, "", now, tell) or ():
            batch.append(conversation)
            size += len(conversation.messages)
        if size >= _MESSAGES_A_BATCH or done == len(files):
            yield batch
            batch, size = [], 0
        progress(done, len(files))


class _Admission:
    """Decides which project a conversation belongs to, and what of it may be remembered."""

    def __init__(
        self, layout: Layout, settings: Settings, tell: Progress, project: str, since: When, dry_run: bool
    ) -> None:
        """Make it before the files are read: a message that is no older than this has no date of its own."""
        self._began, self._dry_run = time.time(), dry_run
        self._layout, self._tell, self._since = layout, tell, read_when(since) or 0.0
        self._excluded, self._learns_from_work = settings["excludeProjects"], settings["learnFromWork"]
        self._chosen = resolve_project(layout, project) if project else None
        self._projects: dict[str, Project | None] = {"": Project()}  # by folder

    def admit(self, found: list[ConversationFile]) -> list[Backlog]:
        """One for each conversation and each project that it worked in."""
        messages = [message for one in found for message in one.messages]
        allowed = {message.key for message in Inbox(self._layout).unconsumed(WITHHELD, messages)}
        withheld = {message.key for message in messages} - allowed
        talks = []
        for one in found:
            for project, said in self._by_project(one):
                said = [m for m in recordable(said, self._learns_from_work, withheld) if m.time >= self._since]
                if said:
                    talks.append(Backlog(one.session, _on_its_branch(project, said), said, scripted=one.is_scripted))
        return talks

    def _by_project(self, found: ConversationFile) -> list[tuple[Project, list[Message]]]:
        if found.unfinished:
            self._tell("The last line is half written; it will be read next time.")
        mark = read_mark(self._layout, found.session)
        if not found.messages or (mark and not is_owner(self._layout, mark)):
            return []
        own = self._project_of(found)
        project = self._chosen or own
        if self._excluded:
            if project is None:
                self._tell(f"Skipped {found.session}: its project is unknown, and may be excluded; --project names it")
                return []
            places = {(own or project, found.folder), (project, project.root)}
            if any(is_excluded(self._layout, one, self._excluded, folder) for one, folder in places):
                return []
        said = without_repeats(self._layout, found.messages)
        if not found.host:
            said = _as_first_read(self._layout, found.session, said, self._began, save=not self._dry_run)
        groups = Router(self._layout, self._excluded, project or Project()).by_project(with_marks(said), found.places)
        if self._chosen is None:
            return groups
        admitted = {message.key for _, messages in groups for message in messages}
        return [(self._chosen, [message for message in said if message.key in admitted])]

    def _project_of(self, found: ConversationFile) -> Project | None:
        """None for a host's transcript whose folder is gone or is not named, unless memoir saw it at the time."""
        folder = found.folder
        if folder not in self._projects:
            find = identify if os.path.isdir(folder) else project_of_gone_folder
            self._projects[folder] = find(self._layout, folder)
        if self._projects[folder] is not None and (folder or not found.host):
            return self._projects[folder]
        seen = read_session(self._layout, found.session).project
        return seen if seen.key else None


def _repository_of(source: Source) -> str:
    """The name of the repository that holds the file, or else the working folder."""
    if isinstance(source, str | os.PathLike):
        return find_project(source).name or find_project(os.curdir).name
    return find_project(os.curdir).name if hasattr(source, "readline") else ""


def _on_its_branch(project: Project, messages: list[Message]) -> Project:
    """The branch that is checked out now is the conversation's only if it was checked out then."""
    return (
        project
        if project.position and Worktree(Path(project.root)).switched <= messages[-1].time
        else project._replace(branch="", position="")
    )


def _keep(layout: Layout, values: Mapping[str, Any], talks: list[Backlog]) -> int:
    return keeping.keep(layout, values, (keeping.Talk(talk.session, talk.project, talk.messages) for talk in talks))


def _unconsumed(inbox: Inbox, consumer: str, talks: list[Backlog]) -> list[Backlog]:
    """The talks without what the consumer has had. The cursor is read once for them all."""
    keys = {message.key for message in inbox.unconsumed(consumer, (m for talk in talks for m in talk.messages))}
    rests = (talk._replace(messages=[message for message in talk.messages if message.key in keys]) for talk in talks)
    return [talk for talk in rests if talk.messages]


def _backlogs(inbox: Inbox, consumer: str, talks: list[Backlog]) -> tuple[list[Backlog], list[Backlog]]:
    """All that these sessions have for a rewrite, and the part of it that is not in the inbox yet."""
    sessions = {talk.session for talk in talks}
    todo = {_thread(backlog): backlog for backlog in inbox.waiting(consumer) if backlog.session in sessions}
    queued = {(backlog.session, message.key) for backlog in todo.values() for message in backlog.messages}
    new = []
    for talk in _unconsumed(inbox, consumer, talks):
        messages = [message for message in talk.messages if (talk.session, message.key) not in queued]
        queued.update((talk.session, message.key) for message in messages)
        if messages:
            todo.setdefault(_thread(talk), talk._replace(messages=[])).messages.extend(messages)
            new.append(talk._replace(messages=messages))
    return sorted(todo.values(), key=lambda backlog: backlog.messages[0].time), new


def _thread(backlog: Backlog) -> tuple[str, str, str]:
    return backlog.session, backlog.project.key, backlog.project.branch


def _calls(backlogs: list[Backlog], values: Mapping[str, Any]) -> int:
    return sum(1 for backlog in backlogs for _ in chunks(backlog.messages, values["distillChunkChars"]))


def _conversations(source: Source, session: str, progress: Progress) -> list[ConversationFile]:
    now = time.time()
    if hasattr(source, "readline"):
        return _read_stream(source, "standard input", session, "stdin", now)  # type: ignore[arg-type]
    if not isinstance(source, str | os.PathLike):
        return [ConversationFile(session or "python", with_keys(read_plain(source, now), session or "python", now))]
    path = Path(source)
    if not path.is_dir():
        return _read_file(path, session, now)
    read = [_read_or_skip(file, session, now, progress) for file in conversation_files(path)]
    if all(found is None for found in read):
        raise InvalidInput(f"{path} holds no conversation that memoir can read")
    return [conversation for found in read for conversation in found or ()]


def _read_or_skip(path: Path, session: str, now: float, tell: Progress) -> list[ConversationFile] | None:
    try:
        return _read_file(path, session, now)
    except InvalidInput as error:
        tell(f"Skipped {error}")
    except OSError as error:
        tell(f"Skipped {path}: {error.strerror}")
    return None


def _read_file(path: Path, session: str, now: float) -> list[ConversationFile]:
    with path.open("rb") as file:
        # The session goes into the history, which may be synced: so the file's name, but not its path.
        return _read_stream(file, str(path), session, f"{path.name}@{digest(path.resolve(), size=3)}", now)


def _read_stream(file: IO[bytes], name: str, session: str, default_session: str, now: float) -> list[ConversationFile]:
    if file.seekable():
        start = file.tell()
        head = file.read(exports.HEAD_BYTES)
        file.seek(start)
    else:
        head = file.peek(exports.HEAD_BYTES) if hasattr(file, "peek") else b""
    if not exports.is_export(head):
        return [read_conversation(file, name, session, default_session, now)]
    if file.seekable():
        return list(exports.read_export(file, name, now))
    with tempfile.TemporaryFile() as copy:  # a zip is read from its end
        while copy.tell() <= exports.MAX_EXPORT_BYTES and (block := file.read(2**20)):
            copy.write(block)
        return list(exports.read_export(copy, name, now))


def _as_first_read(layout: Layout, session: str, messages: list[Message], now: float, save: bool) -> list[Message]:
    """The messages, each undated one of the user's with the time when it was first read. Only hashes are kept.

    If they counted as said now, reading a file once more, perhaps with a few words added, would bring back what the
    owner has forgotten since.

    `now` is a moment before the reading began, so that the undated messages are those that are not older.
    """
    undated = [message for message in messages if message.role == "user" and message.time >= now]
    if not undated:
        return messages
    path = FIRST_READ.path(layout, digest(session))
    earlier: list[tuple[str, list[str], float]] = read_state(path).get("messages", [])
    unmatched: dict[str, list[int]] = {}
    for number, (text, _, _) in enumerate(earlier):
        unmatched.setdefault(text, []).append(number)

    times = {m.key: earlier[same.pop(0)][2] for m in undated if (same := unmatched.get(digest(session, m.text)))}
    left = {number: set(earlier[number][1]) for numbers in unmatched.values() for number in numbers}
    new, outgrown = [], set()
    for message in (message for message in undated if message.key not in times):
        words = _hashed_words(session, message.text)
        grown = next((number for number, had in left.items() if _has_grown(had, words, session)), None)
        if grown is not None:
            times[message.key] = earlier[grown][2]
            del left[grown]
            outgrown.add(grown)
        new.append((digest(session, message.text), sorted(words), times.get(message.key, message.time)))
    if save and new:
        layout.prepare()
        kept = [record for number, record in enumerate(earlier) if number not in outgrown]
        write_state(path, {"messages": [*kept, *new][-_MAX_REMEMBERED:]})
    return [message._replace(time=min(message.time, times.get(message.key, message.time))) for message in messages]


def _hashed_words(session: str, text: str) -> set[str]:
    words = key_words(text) | ({"not"} if negated(text) else set())
    return {digest(session, word, size=3) for word in words} if len(words) <= _MAX_WORDS else set()


def _has_grown(had: set[str], words: set[str], session: str) -> bool:
    """Whether the words are those with a few added, none of them a negation."""
    added = words - had
    return bool(had) and had <= words and len(added) <= _ADDED_WORDS and digest(session, "not", size=3) not in added
