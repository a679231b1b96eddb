"""One conversation, and who is in it. Strangers and the master switch are dealt with here, for every door.

The message hook runs this module, so what it does not need is imported where it is used.
"""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from memoir.errors import InvalidInput, MemoirError, Refused
from memoir.recall import injection
from memoir.recall.context import Context, recollect
from memoir.recall.hits import note_hits
from memoir.store.access import Identity, checked_identity, is_owner, note_stranger, read_mark, stranger_spoke_last
from memoir.store.layout import Layout
from memoir.store.project import identify, is_listed
from memoir.store.sessions import prune_sessions, read_session, recent_messages, remember, session_state
from memoir.store.settings import Settings, require_enabled
from memoir.text.message import Message, Project, clean

if TYPE_CHECKING:
    from memoir.inbox.pipeline import Rewriter
    from memoir.llm.model import Model
    from memoir.rewrite.report import Report

MAX_SESSION_CHARS = 1000


class Session:
    """Made by `Memoir.session`. It holds no file or lock between calls, and any thread may use it."""

    # What is known of the program that gets the context. A host's session knows better.
    _instruction_files: tuple[str, ...] = ()  # those of a repository that it loads by itself
    _counts_bytes = True  # whether its limit on injected text is in bytes, not characters

    def __init__(
        self,
        layout: Layout,
        settings: Settings,
        id: str,
        *,
        folder: str = "",
        project: Project | None = None,
        identity: Identity | None = None,
        unmarked: Identity | None = None,
        api_key: str = "",
        model: "Model | None" = None,
    ) -> None:
        """Who is talking is `identity`, else what a bridge has marked the session with, else `unmarked`.

        The project is `project`, else that of `folder`, else the one that the session was last in.
        """
        if not isinstance(id, str) or not 1 <= len(id) <= MAX_SESSION_CHARS:
            raise InvalidInput(f"a session id is a text of 1 to {MAX_SESSION_CHARS} characters")
        self.id, self._named_project = id, project
        self._layout, self._settings, self._folder, self._api_key = layout, settings, folder, api_key
        self._identity, self._unmarked, self._model = identity, unmarked, model

    @property
    def role(self) -> str:
        """`owner` or `stranger`."""
        return "owner" if is_owner(self._layout, self.identity) else "stranger"

    @property
    def identity(self) -> Identity | None:
        """Who is in this session, if anyone has said so."""
        return self._identity or read_mark(self._layout, self.id) or self._unmarked

    def context(
        self,
        message: str = "",
        *,
        channel: str | None = None,
        user: str | None = None,
        fresh: bool = False,
        peek: bool = False,
    ) -> Context:
        """What is new for the model, given that it still has what earlier calls returned.

        Pass `fresh` if it does not: after a compaction, or if you build each prompt anew.
        `channel` and `user` name this message's sender. With `peek` nothing is marked as given.
        """
        owned = is_owner(self._layout, self._sender(channel, user))
        note_stranger(self._layout, self.id, spoke_last=not owned and self.role == "owner")
        values = self._settings.to_dict()
        if not values["enabled"] or self._is_excluded(values):
            return Context()
        if message:
            from memoir.recall.ranking import prompt_ends

            message = prompt_ends(message)
        if values["pet"]:
            return self._context_with_voice(values, message, owned, fresh, peek)
        return self._memory_for(values, message, fresh, peek) if owned else Context()

    def record(self, messages: Iterable[Any], *, channel: str | None = None, user: str | None = None) -> bool:
        """Add a turn's messages, or the whole history so far, to what waits for `flush`.

        They are plain messages, or a history of LangChain, pydantic-ai or the OpenAI Agents SDK as it comes.
        A message may name its own sender with the keys `channel` and `user`. What a stranger says,
        and the answer to it, is left out. The rules take plain statements into the book at once.
        Returns whether anything was added.
        """
        from memoir.hosts.plain import new_turns, plain_messages, read_message
        from memoir.inbox.queue import Inbox

        if isinstance(messages, str | bytes | Mapping):
            raise InvalidInput('record takes a list of messages, each like {"role": …, "content": …}')
        now = time.time()
        said = []
        owned = default = self._is_owner(channel, user)
        for record in plain_messages(messages):
            one = read_message(record, now)
            if one and one.role == "user":
                fields = record if isinstance(record, Mapping) else {}
                named = fields.get("channel"), fields.get("user", fields.get("userId"))
                owned = default if named == (None, None) else self._is_owner(named[0] or channel, named[1])
            if one and owned:
                said.append(one)
        if not said:
            return False
        if self._accept(lambda state: new_turns(said, state, now)):
            Inbox(self._layout).keep(self.id)
            self._rewriter().capture(self.id)
            return True
        if not self._settings["enabled"] and self._layout.state.exists():
            # Or a later call with the whole history would record what was said while memoir was off.
            with session_state(self._layout, self.id) as state:
                new_turns(said, state, now)
        return False

    def flush(self) -> "Report":
        """Rewrite the book now with what this session has recorded. Raises ModelError if that fails."""
        from memoir.inbox.queue import Inbox

        rewriter = self._rewriter()
        Inbox(self._layout).keep(self.id)
        prune_sessions(self._layout, time.time())
        return rewriter.run(Inbox(self._layout).waiting(rewriter.consumer, self.id))

    def tools(self, *, channel: str | None = None, user: str | None = None) -> list[dict[str, Any]]:
        """memoir's tools as OpenAI-style schemas; none for a stranger."""
        from memoir.api.tool_schemas import schemas

        if not self._is_owner(channel, user):
            return []
        values = self._settings.to_dict()
        return schemas(can_draw=bool(values["drawModel"]), can_search=values["keepConversations"])

    def call(
        self,
        name: str,
        arguments: str | Mapping[str, Any],
        *,
        channel: str | None = None,
        user: str | None = None,
    ) -> str:
        """Run one of the tools. Returns JSON for the model: `ok`, and the result or an `error`."""
        return json.dumps(self._call(name, arguments, None, channel, user), ensure_ascii=False)

    # The rest is also used by the subclasses that serve the hooks and MCP.

    def _memory_for(self, values: Mapping[str, Any], message: str, fresh: bool, peek: bool, voice: str = "") -> Context:
        """`voice` is the companion's text, which takes some of the room."""
        now, text = time.time(), clean("user", message)
        with session_state(self._layout, self.id, save=not peek) as state:
            given = None if fresh else state.get("given")
            found = recollect(
                self._layout,
                values,
                self._project(state),
                self.id,
                given,
                text,
                now,
                folder=self._folder,
                instruction_files=self._instruction_files,
                counts_bytes=self._counts_bytes,
                beside=voice,
            )
            state["given"] = found.given
            if text:
                state |= {"prompt": Message("user", text, now, ""), "ended": False}
        if not peek:
            note_hits(self._layout, found.on_topic, now)
        return Context(injection.BASE if given is None else "", "", found.text, found.entries)

    def _context_with_voice(
        self, values: Mapping[str, Any], message: str, owned: bool, fresh: bool, peek: bool
    ) -> Context:
        """While the companion is on, a message may be one of its commands, and each turn has a shell."""
        from memoir.companion.presence import note_turn
        from memoir.companion.shells import BASE, CHILD, read_shells, run_pet, split_command

        command = split_command(message)
        if command.name == "pet":
            return Context(reply=run_pet(self._layout, self._settings, command.rest) if owned and not peek else "")
        shell = read_shells(self._layout, values["locale"])[command.shell if owned else CHILD]
        if not owned:
            return Context(BASE, shell.prompt)
        plain = self._memory_for(values, command.rest, fresh, peek, voice=f"{BASE}\n\n{shell.prompt}")
        if message and not peek:
            note_turn(self._layout, self.id, shell.id, time.time())
        return Context(BASE, shell.prompt, "\n\n".join(filter(None, [plain.base, plain.memory])), plain.entries)

    def _call(
        self,
        name: str,
        arguments: str | Mapping[str, Any],
        heard: list[list[Message]] | None = None,
        channel: str | None = None,
        user: str | None = None,
        recorded: bool = True,
    ) -> dict[str, Any]:
        """Run a tool. Quotes are looked for in the conversations `heard`, by default in this one.

        If the conversation is not `recorded`, no quote can be checked.
        """
        from memoir.api.tools import Toolbox

        try:
            if not self._is_owner(channel, user):
                raise Refused("there is no such tool in this conversation")
            values = self._settings.to_dict()
            require_enabled(values)
            if self._is_excluded(values):
                raise Refused("memoir is off in this project (see the setting excludeProjects)")
            with session_state(self._layout, self.id, save=heard is None) as state:
                state.setdefault("firstCall", time.time())
                heard = [recent_messages(state)] if heard is None else heard
                project = self._project(state)
            toolbox = Toolbox(
                self._layout, self._settings, self.id, project, heard if recorded else None, self._api_key
            )
            return {"ok": True, **toolbox.run(name, arguments)}
        except MemoirError as error:
            return {"ok": False, "error": str(error)}

    def _is_kept(self) -> bool:
        """Whether what is said in this session is the owner's, and may be remembered."""
        return self.role == "owner" and not self._is_excluded(self._settings.to_dict())

    def _accept(
        self, read: Callable[[dict[str, Any]], list[Message]], ended: bool = False, scripted: bool = False
    ) -> bool:
        """Put new messages into the inbox, and say if there were any. `read` finds them, given the session's state."""
        from memoir.conversations.handovers import save_snapshot
        from memoir.inbox.queue import Inbox

        values = self._settings.to_dict()
        if not values["enabled"] or self._is_excluded(values):
            return False
        with session_state(self._layout, self.id) as state:
            messages = read(state)
            messages = _without_commands(messages) if values["pet"] else messages
            project = self._project(state)
            Inbox(self._layout).add(self.id, project, messages, bool(values["model"]), scripted)
            remember(state, messages)
            state["ended"] = ended
            if messages:
                state.pop("prompt", None)
                state.pop("firstCall", None)
                if values["snapshot"]:
                    save_snapshot(self._layout, project, self.id, recent_messages(state))
        if values["pet"]:
            from memoir.companion.presence import note_turn

            note_turn(self._layout, self.id, None, time.time())
        return bool(messages)

    def _is_owner(self, channel: str | None, user: str | None) -> bool:
        """Whether the sender is an owner. A call that names none has no more rights than the last sender had."""
        if channel is None and user is None and stranger_spoke_last(self._layout, self.id):
            return False
        return is_owner(self._layout, self._sender(channel, user))

    def _sender(self, channel: str | None, user: str | None) -> Identity | None:
        """The one who is named or, if nobody is, whoever the session belongs to."""
        known = self.identity
        if channel is None and user is None:
            return known
        return checked_identity(known.channel if known and channel is None else channel, user)

    def _project(self, state: dict[str, Any]) -> Project:
        if self._folder:
            state["project"] = identify(self._layout, self._folder)
        return self._named_project or Project(*state.get("project", ()))

    def _is_excluded(self, values: Mapping[str, Any]) -> bool:
        patterns = values["excludeProjects"]
        return bool(patterns) and is_listed(self._project(read_session(self._layout, self.id)), self._folder, patterns)

    def _rewriter(self) -> "Rewriter":
        from memoir.inbox.pipeline import Rewriter

        return Rewriter(self._layout, self._settings, api_key=self._api_key, model=self._model)


def _without_commands(messages: list[Message]) -> list[Message]:
    from memoir.companion.shells import Command, split_command

    kept = []
    for message in messages:
        command = split_command(message.text) if message.role == "user" else Command("", message.text)
        if command.name != "pet" and command.rest:
            kept.append(message._replace(text=command.rest))
    return kept
