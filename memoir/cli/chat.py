"""`memoir chat`. It reaches the book only through the public session API, as anyone's agent would."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memoir import InvalidInput, Memoir, MemoirError, ModelError
from memoir.api.doors import require_enabled
from memoir.book.changes import tally
from memoir.cli.shared import chosen_directory, is_interactive, printable, tell

if TYPE_CHECKING:
    from memoir import Session
    from memoir.llm.model import Model

MAX_TOOL_ROUNDS = 8
_SYSTEM = {
    "role": "system",
    "content": "You are talking with the user in a terminal. Text in <memoir> tags is your memory, not their words.",
}

Turn = list[dict[str, Any]]  # a user's message and everything that answered it


def chat(
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="The model for this chat and its rewrite. Default: the setting."),
    ] = None,
) -> None:
    """Talk to a model that remembers. One line is one message; /exit or Ctrl-D ends the chat."""
    from memoir.llm.choice import model_of
    from memoir.llm.model import HOST_PREFIX

    memory = Memoir(chosen_directory(), model=model, who="chat")
    require_enabled(memory.settings)
    partner = model_of(memory.settings.to_dict())
    if not partner.name:
        raise InvalidInput("chat needs a model: pass --model, or choose one from `memoir models`")
    if partner.name.startswith(HOST_PREFIX):
        raise InvalidInput(f"{partner.name} only does rewrites; talk in that host itself, or pass --model")
    session = memory.session(f"chat-{os.urandom(4).hex()}", project=os.getcwd(), channel="local", user="*")
    talk = _Talk(session, partner)
    if is_interactive():
        tell(f"Talking to {printable(partner.name)}. /exit or Ctrl-D ends the chat.")
    for message in _typed() if is_interactive() else _piped():
        if message.strip() in ("/exit", "/quit"):
            break
        try:
            talk.answer(message.strip())
        except KeyboardInterrupt:
            if not is_interactive():
                raise
        except MemoirError as error:
            if not is_interactive():
                raise
            tell(f"memoir: {printable(str(error))}")
    if talk.has_recorded and memory.settings["enabled"] and memory.settings["autoDistill"]:
        _remember(session)


def _typed() -> Iterator[str]:
    from memoir.llm.model import load_litellm

    with suppress(ImportError):
        import_module("readline")  # gives `input` line editing; Windows has its own
    # litellm takes seconds to load, and the user takes seconds to type.
    threading.Thread(target=load_litellm, daemon=True).start()
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("> ") if sys.stdout.isatty() else input()
    tell("")


def _piped() -> Iterator[str]:
    return (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)


def _remember(session: "Session") -> None:
    tell("Rewriting the book…")
    try:
        report = session.flush()
    except ModelError as error:
        raise ModelError(f"{error}. Nothing is lost: `memoir rewrite` tries again") from error
    tell(f"{tally(report.changes).capitalize() or 'No change'}.")


class _Talk:
    def __init__(self, session: "Session", model: "Model") -> None:
        self._session, self._model = session, model
        self._turns: list[Turn] = []
        self._has_memory = False  # whether the turns hold everything that `context` has returned
        self._shown = ""  # of the reply in hand
        self.has_recorded = False

    def answer(self, message: str) -> None:
        if not message:
            return
        context = self._session.context(message, fresh=not self._has_memory)
        if context.reply is not None:
            if context.reply:
                print(context.reply, flush=True)
            return
        self._has_memory, self._shown = False, ""
        try:
            self._turns.append(self._take_turn(message, context.text))
            self._has_memory = True
        finally:
            # What the user said counts even if the answer failed or was cut short.
            said = [{"role": "user", "content": message}, {"role": "assistant", "content": self._shown}]
            self._session.record(said)
            self.has_recorded = True
            self._end_line()

    def _take_turn(self, message: str, memory: str) -> Turn:
        from memoir.llm.model import TooLong, stream

        turn: Turn = [_with_memory(message, memory)]
        rounds = 0
        while rounds < MAX_TOOL_ROUNDS:
            earlier = [one for past in self._turns for one in past]
            try:
                reply = stream(self._model, [_SYSTEM, *earlier, *turn], self._session.tools(), self._show)
            except TooLong:
                if not self._turns:
                    raise
                del self._turns[: (len(self._turns) + 1) // 2]
                turn[0] = _with_memory(message, self._session.context(message, fresh=True).text)
                continue
            turn.append(reply)
            if not reply.get("tool_calls"):
                return turn
            self._end_line()
            for call in reply["tool_calls"]:
                name = call["function"]["name"]
                tell(f"({printable(str(name))})")
                result = self._session.call(name, call["function"]["arguments"])
                turn.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            rounds += 1
        raise ModelError(f"{self._model.name} called tools {MAX_TOOL_ROUNDS} times in a row without answering")

    def _show(self, text: str) -> None:
        self._shown += text
        # A reply is text: it does not get to move the cursor or retitle the window.
        print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), end="", flush=True)

    def _end_line(self) -> None:
        if self._shown and not self._shown.endswith("\n"):
            self._show("\n")


def _with_memory(message: str, memory: str) -> dict[str, str]:
    """Memory goes into the newest message, so that everything before it stays in the provider's cache."""
    return {"role": "user", "content": f"{memory}\n\n{message}" if memory else message}
