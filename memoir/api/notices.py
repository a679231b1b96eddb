"""What a hook tells the user, and not the model."""

import time
from collections.abc import Callable

from memoir.hosts.host import Host
from memoir.inbox.ledger import Ledger
from memoir.store import state
from memoir.store.files import read_state, write_state
from memoir.store.layout import Layout
from memoir.store.settings import Settings
from memoir.store.view import View
from memoir.text.sentences import one_line, shorten
from memoir.text.times import day_of

_FAILURES_BEFORE_NOTICE = 3
_SHOWN_CHARS = 110


class Notices:
    """Each method gives a line, or nothing if the user has been told."""

    def __init__(self, layout: Layout, settings: Settings) -> None:
        self._layout, self._settings = layout, settings
        self._told = read_state(state.TOLD.path(layout))

    def during_session(self) -> str:
        """Only a failing rewrite is worth a line then."""
        return self._once_a_day("day", self._rewrite_trouble)

    def at_start(self, host: Host, view: View) -> str:
        unreadable = view.read(lambda index: [file.problem for file in index.files.values() if file.problem])
        lines = [
            self.during_session(),
            self._once_a_day("review list", lambda: _review_damage(self._layout)),
            self._once_a_day("held", self._held),
            self._changed_statements(),
            self._once_a_day("dropped", self._dropped),
            self.of_problems(unreadable, "Until then, agents lack what it holds"),
            self._upgrade(host),
        ]
        return "\n".join(filter(None, lines))

    def of_problems(self, problems: list[str], consequence: str) -> str:
        """One that was mended and comes back is news again."""
        known = self._told.get("problems", [])
        if problems != known:
            self._note("problems", problems)
        if not (new := [problem for problem in problems if problem not in known]):
            return ""
        others = f" `memoir doctor` names {len(new) - 1} more." if new[1:] else ""
        return f"memoir: {one_line(new[0])[:300]}. {consequence}.{others}"

    def _once_a_day(self, topic: str, find: Callable[[], str]) -> str:
        today = day_of(time.time())
        if self._told.get(topic) == today or not (notice := find()):
            return ""
        self._note(topic, today)
        return f"memoir: {notice}."

    def _note(self, topic: str, value: object) -> None:
        self._told[topic] = value
        write_state(state.TOLD.path(self._layout), self._told)

    def _rewrite_trouble(self) -> str:
        if not self._settings["model"]:
            return "no model is set, so only plain statements are remembered. Choose one: `memoir models`"
        ledger = Ledger(self._layout, time.time())
        if ledger.error and ledger.failures >= _FAILURES_BEFORE_NOTICE:
            return f"{ledger.error['message'][:200]}. Nothing is lost; `memoir doctor` says what to do"
        return ""

    def _held(self) -> str:
        from memoir.store.held import held_count

        count = held_count(self._layout)
        proposals = "1 proposal waits" if count == 1 else f"{count} proposals wait"
        return f"{proposals} for your yes or no: `memoir review`" if count else ""

    def _changed_statements(self) -> str:
        from memoir.store.held import news

        if line := news(self._layout, self._told.get("changes", 0.0)):
            self._note("changes", time.time())
        return line

    def _dropped(self) -> str:
        if not state.DROPPED.path(self._layout).exists():
            return ""
        from memoir.inbox.queue import Inbox

        return Inbox(self._layout).dropped()

    def _upgrade(self, host: Host) -> str:
        topic = f"upgrade {host.name}"
        if topic in self._told or not host.lacks_tool_hooks():
            return ""
        self._note(topic, True)
        return f"memoir can now remind the agent as it runs commands. For that, run `memoir install {host.name}` again."


def overview(layout: Layout, view: View, given: list[str], is_private: bool) -> str:
    """The answer to `/memoir`. What is held may have been planted, so it is quoted only if no model will see it."""
    from memoir.store.held import held_lines

    entries = view.read(lambda index: index.by_ids(given))
    shown = [entry for id in given if (entry := entries.get(id)) and view.shows(entry)]
    lines = [f"Entries that memoir gave this session: {len(shown) or 'none'}."]
    lines += [f"  {entry.id}  {shorten(one_line(view.text_of(entry)), _SHOWN_CHARS)}" for entry in shown]
    if damage := _review_damage(layout):
        return "\n".join([*lines, f"{damage}."])
    held = held_lines(layout)
    lines.append(f"Waiting for your yes or no in `memoir review`: {len(held) or 'nothing'}.")
    lines += [f"  {line}" for line in held if is_private]
    return "\n".join(lines)


def _review_damage(layout: Layout) -> str:
    from memoir.store.held import damage

    cause = damage(layout)
    return cause and f"{cause}. Until then, rewrites that need the review list wait"
