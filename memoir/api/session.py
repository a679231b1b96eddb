"""One conversation, and who is in it. Strangers and the master switch are dealt with here, for every door.

The message hook runs this module, so what it does not need is imported where it is used.
"""

import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from memoir.errors import InvalidInput, MemoirError, Refused
from memoir.recall import injection
from memoir.recall.audience import PROGRAM, Audience, Client
from memoir.recall.context import Context, is_repository, recollect, with_page_on_entering
from memoir.recall.hits import note_hits
from memoir.store.access import Identity, checked_identity, is_owner, note_stranger, read_mark, stranger_spoke_last
from memoir.store.layout import Layout
from memoir.store.project import as_checked_out, identify, is_excluded, project_of_session
from memoir.store.sessions import SessionState, active_sessions, read_session, session_state
from memoir.store.settings import Settings, require_enabled
from memoir.store.state import prune
from memoir.store.usage import ANSWERED, INJECTED, STOPPED, note_usage
from memoir.store.view import View
from memoir.text.message import Message, Project, clean

if TYPE_CHECKING:
    from memoir.inbox.pipeline import Rewriter
    from memoir.llm.model import Model
    from memoir.rewrite.report import Report

MAX_SESSION_CHARS = 1000


class Session:
    """Made by `Memoir.session`. It holds no file or lock between calls, and any thread may use it."""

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
        client: Client = PROGRAM,
    ) -> None:
        """Who is talking is `identity`, else what a bridge has marked the session with, else `unmarked`.

        The project is `project`, else that of `folder`, else the one that the session was last in.
        """
        if not isinstance(id, str) or not 1 <= len(id) <= MAX_SESSION_CHARS:
            raise InvalidInput(f"a session id is a text of 1 to {MAX_SESSION_CHARS} characters")
        self.id, self._named_project = id, project
        self._layout, self._settings, self._folder, self._api_key = layout, settings, folder, api_key
        self._identity, self._unmarked, self._model, self._client = identity, unmarked, model, client

    @property
    def role(self) -> str:
        """`owner` or `stranger`."""
        return "owner" if is_owner(self._layout, self.identity) else "stranger"

    @property
    def identity(self) -> Identity | None:
        """Who is in this session, if anyone has said so."""
        return self._identity or read_mark(self._layout, self.id) or self._unmarked

    @property
    def is_remembered(self) -> bool:
        """Whether what is said here may be remembered: it is the owner's, and memoir is on, in this project too."""
        return self.role == "owner" and self._is_on(self._settings.to_dict())

    def context(
        self,
        message: str = "",
        *,
        channel: str | None = None,
        user: str | None = None,
        fresh: bool = False,
        peek: bool = False,
        agent: str = "",
    ) -> Context:
        """What is new for the model, given that it still has what earlier calls returned.

        Pass `fresh` if it does not: after a compaction, or if you build each prompt anew.
        `channel` and `user` name this message's sender. With `peek` nothing is marked as given.
        `agent` is the id of a subagent, which has a context of its own and a shorter start.
        """
        owned = is_owner(self._layout, self._sender(channel, user))
        note_stranger(self._layout, self.id, spoke_last=not owned and self.role == "owner")
        values = self._settings.to_dict()
        if not self._is_on(values):
            return Context()
        if message:
            from memoir.recall.ranking import prompt_ends

            message = prompt_ends(message)
        if values["pet"] and not agent:
            return self._context_with_voice(values, message, owned, fresh, peek)
        return self._memory_for(values, message, fresh, peek, agent=agent) if owned else Context()

    def remind(
        self,
        command: str = "",
        output: str | None = None,
        paths: Iterable[str | os.PathLike[str]] | str = (),
        *,
        editing: bool = True,
        agent: str = "",
        stop_only: bool = False,
        channel: str | None = None,
        user: str | None = None,
        peek: bool = False,
    ) -> Context:
        """The entries whose cue a tool call meets: a shell `command`, its `output`, or the files in `paths`.

        Call it before the tool runs, and with `output` afterwards. If the result has a `stop`, give that to the
        model in place of running the tool. `editing=False` is for files that are only read, which nothing stops.
        With `stop_only` nothing else is given, for a program that cannot pass text on before a call.
        """
        from memoir.recall.reminders import choose_for_call, remember_no_cues
        from memoir.store.cue_cache import ToolUse

        values, layout = self._settings.to_dict(), self._layout
        if not (self._is_owner(channel, user) and layout.root.exists()):
            return Context()
        files = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        known = read_session(layout, self.id)
        home = self._named_project or known.project
        call = ToolUse(self._folder or home.root, command, output, files, editing, home.root, known.roams)
        project = identify(layout, call.folder) if self._folder or home.root else home
        is_off = is_excluded(layout, project, values["excludeProjects"], call.folder)
        if is_off or not (values["enabled"] and values["reminders"]):
            if self._client.is_hook and "MEMOIR_OFF" not in os.environ:  # that is this process's alone
                remember_no_cues(layout, call)
            return Context()
        audience = self._audience(values, project, call.folder)
        with session_state(layout, self.id, save=not peek) as state:
            block, stops, answers = choose_for_call(audience, values, call, state, agent, stop_only)
            if not (stops or stop_only or agent):
                block = with_page_on_entering(block, audience, values, self.id, state)
        context = Context(memory=block.text, entries=tuple(block.entries), stop=block.text if stops else "")
        if not peek:
            note_usage(layout, INJECTED, context.tokens, (entry.id for entry in context.entries))
            if stops or answers:
                note_usage(layout, STOPPED if stops else ANSWERED, 1, answers)
        return context

    def record(self, messages: Iterable[Any], *, channel: str | None = None, user: str | None = None) -> bool:
        """Add a turn's messages, or the whole history so far, to what waits for `flush`.

        They are plain messages, or a history of LangChain, pydantic-ai or the OpenAI Agents SDK as it comes.
        A message may name its own sender with the keys `channel` and `user`. What a stranger says,
        and the answer to it, is left out. The rules take plain statements into the book at once.
        Returns whether anything was added.
        """
        from memoir.hosts.plain import new_turns, read_plain
        from memoir.inbox.queue import Inbox
        from memoir.inbox.recording import record_turn

        if isinstance(messages, str | bytes | Mapping):
            raise InvalidInput('record takes a list of messages, each like {"role": …, "content": …}')
        now = time.time()

        def is_owner_speaking(named_channel: str | None, named_user: str | None) -> bool:
            if named_channel is None and named_user is None:
                return self._is_owner(channel, user)
            return self._is_owner(named_channel or channel, named_user)

        said = read_plain(messages, now, is_owner_speaking)
        if not said:
            return False
        values, read = self._settings.to_dict(), partial(new_turns, said, now=now)
        if self._is_on(values) and record_turn(self._layout, values, self.id, self._project(), read):
            Inbox(self._layout).keep(self.id)
            self._rewriter().capture(self.id)
            return True
        if not values["enabled"] and self._layout.state.exists():
            # Or a later call with the whole history would record what was said while memoir was off.
            with session_state(self._layout, self.id) as state:
                read(state)
        return False

    def flush(self) -> "Report":
        """Rewrite the book now with what this session has recorded. Raises ModelError if that fails."""
        from memoir.inbox.queue import Inbox

        rewriter = self._rewriter()
        Inbox(self._layout).keep(self.id)
        prune(self._layout, time.time())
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
        from memoir.api.tools import Toolbox

        view = View(self._layout, {"excludeProjects": []})
        try:
            if not self._is_owner(channel, user):
                raise Refused("there is no such tool in this conversation")
            values = self._settings.to_dict()
            require_enabled(values)
            if not self._is_on(values):
                raise Refused("memoir is off in this project (see the setting excludeProjects)")
            view = View(self._layout, values, self._project())
            toolbox = Toolbox(self._layout, self._settings, self.id, view, self._heard(name), self._api_key)
            result = {"ok": True, **toolbox.run(name, arguments)}
        except MemoirError as error:
            result = {"ok": False, "error": view.masked(str(error))}
        return json.dumps(result, ensure_ascii=False)

    def _heard(self, tool: str) -> list[SessionState] | None:
        """The sessions in which a tool's quote is looked for. None where nothing is recorded."""
        if self._client.recorded_by == "nobody":
            return None
        if self._client.recorded_by == "hooks":
            return active_sessions(self._layout, time.time()) if tool in ("memoir_note", "memoir_forget") else []
        with session_state(self._layout, self.id) as state:
            state.first_call = state.first_call or time.time()
            return [state]

    def _memory_for(
        self, values: Mapping[str, Any], message: str, fresh: bool, peek: bool, voice: str = "", agent: str = ""
    ) -> Context:
        """`voice` is the companion's text, which takes some of the room."""
        text, project = clean("user", message), self._project()
        audience = self._audience(values, project, self._folder)
        with session_state(self._layout, self.id, save=not peek) as state:
            if fresh:
                state.hold(agent, None)
            is_start = not state.has_started(agent)
            if not agent:
                state.project = project
                if is_start:
                    state.roams = state.roams or (bool(self._folder) and not is_repository(project))
                    state.entered = dict.fromkeys(state.entered, False)
                if text:
                    state.begin_turn(self._layout, Message("user", text, audience.now, ""))
            block = recollect(audience, values, self.id, state, text, agent=agent, beside=voice)
        context = Context(injection.BASE if is_start else "", "", block.text, tuple(block.entries))
        if not peek:
            note_hits(self._layout, block.on_topic, audience.now)
            note_usage(self._layout, INJECTED, context.tokens, (entry.id for entry in block.entries))
        return context

    def _audience(self, values: Mapping[str, Any], project: Project, folder: str) -> Audience:
        """The page is first compared with the code. A hook leaves that to the worker; others may have none."""
        if not self._client.is_hook and is_repository(project):
            from memoir.repository.comparison import compare

            with suppress(MemoirError, OSError):  # memory that could not be checked is still better than none
                compare(self._layout, project)
        return Audience(View(self._layout, values, project), self._client, folder)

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

    def _project(self) -> Project:
        """For a session that began above several repositories, the one that it last worked in."""
        named = self._named_project
        project = as_checked_out(named) if named else project_of_session(self._layout, self.id, self._folder)
        if not is_repository(project) and (entered := list(read_session(self._layout, self.id).entered)):
            return identify(self._layout, entered[-1])
        return project

    def _is_on(self, values: Mapping[str, Any]) -> bool:
        patterns = values["excludeProjects"]
        return bool(values["enabled"]) and not (
            patterns and is_excluded(self._layout, self._project(), patterns, self._folder)
        )

    def _rewriter(self) -> "Rewriter":
        from memoir.inbox.pipeline import Rewriter

        return Rewriter(self._layout, self._settings, api_key=self._api_key, model=self._model)
