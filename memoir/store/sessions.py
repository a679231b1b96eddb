"""What memoir remembers about a session between calls: its project, recent words, and what it was given."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from memoir.store.files import in_turn, read_state, storage_errors, write_state
from memoir.store.layout import Layout
from memoir.store.state import SESSION
from memoir.text.message import Cleaned, Message, Project
from memoir.text.times import DAY

RECENT_MESSAGES = 12
_REPLY_CHARS = 600
_MOST_AGENTS = 20
_ACTIVE = DAY / 4

Given = dict[str, str]  # what a model's context holds: the version of each entry that it was given, by id


class SessionState:
    def __init__(self, stored: dict[str, Any]) -> None:
        self.project = Project(*stored.get("project", ()))
        self.given: Given | None = stored.get("given")  # None while the model's context has had nothing
        self.agents: dict[str, Given] = stored.get("agents", {})  # the same for each of its latest subagents
        self.this_turn: list[str] = stored.get("this_turn", [])  # the reminders that come once a turn, and have
        # The ids of what the user had stated when the view last had the stamp `book`, so that a new rule can be told.
        self.stated: list[str] = stored.get("stated", [])
        self.book: str = stored.get("book", "")
        # Whether it began outside a repository, and for each root that it has worked in, whether it has the page.
        self.roams: bool = stored.get("roams", False)
        self.entered: dict[str, bool] = stored.get("entered", {})
        self.worked_in: str = stored.get("worked_in", "")  # the one that its recorded turns belong to
        self.recent = [Message._make(message) for message in stored.get("recent", ())]
        # Of the turn that is under way: the user's message, and when the agent first called one of memoir's tools.
        self.prompt = Message._make(stored["prompt"]) if stored.get("prompt") else None
        self.first_call: float | None = stored.get("firstCall")
        # The latest turns: how the host names each in a rewind, and when it began.
        self.turns: list[tuple[str, float]] = stored.get("turns", [])
        self.masked: list[str] = stored.get("masked", [])  # short hashes of what was masked, to know a repeat
        self.ended: bool = stored.get("ended", False)
        self.offsets: dict[str, int] = stored.get("offsets", {})  # how far each of its transcripts has been read
        # Of the messages that a program has passed: how many are too old to be known, and a digest of each of the rest.
        self.passed: tuple[int, list[str]] = stored.get("passed", (0, []))

    def to_dict(self) -> dict[str, Any]:
        unset = vars(SessionState({}))
        fields = ((name, value) for name, value in vars(self).items() if value != unset[name])
        return {"firstCall" if name == "first_call" else name: value for name, value in fields}

    @property
    def words(self) -> list[Message]:
        """The recent messages, with the one that is being answered."""
        return [*self.recent, self.prompt] if self.prompt else self.recent

    def has_started(self, agent: str) -> bool:
        """`agent` is a subagent's id, or empty for the session's own."""
        return self.given is not None if not agent else agent in self.agents

    def given_to(self, agent: str) -> Given:
        """Reminders may come before the start, or without one. Those are kept apart, so that the start is still due."""
        own = self.agents.get(agent) if agent else self.given
        return self.agents.get(f"{agent} unstarted", {}) if own is None else own

    def give(self, agent: str, versions: Given) -> None:
        self.hold(agent if self.has_started(agent) else f"{agent} unstarted", self.given_to(agent) | versions)

    def hold(self, agent: str, given: Given | None) -> None:
        """Note all that an agent's context holds. None is for one that has lost it, as in a compaction."""
        if given is None:
            self.this_turn = [done for done in self.this_turn if not done.startswith(f"error {agent} ")]
        others = [(name, held) for name, held in self.agents.items() if name not in (agent, f"{agent} unstarted")]
        self.agents = dict(others[-_MOST_AGENTS:])
        if not agent:
            self.given = given
        elif given is not None:
            self.agents[agent] = given

    def begin_turn(self, layout: Layout, prompt: Message) -> None:
        if self.masked or (isinstance(prompt.text, Cleaned) and prompt.text.secrets):
            from memoir.store.masked import without_repeats

            [prompt] = without_repeats(layout, [prompt], self.masked)
        self.prompt, self.ended, self.this_turn = prompt, False, []

    def remember(self, messages: list[Message]) -> None:
        known = {m.key: m for m in [*self.recent, *messages] if m.role in ("user", "assistant")}
        latest = list(known.values())[-RECENT_MESSAGES:]
        users = [m for m in known.values() if m.role == "user" and m not in latest][-2:]
        # The user's stay whole: the end of one may be off the record by what its beginning says.
        self.recent = [m if m.role == "user" else m._replace(text=m.text[-_REPLY_CHARS:]) for m in [*users, *latest]]


def read_session(layout: Layout, session: str) -> SessionState:
    return SessionState(read_state(layout.session(session) / "state.json"))


@contextmanager
def session_state(layout: Layout, session: str, save: bool = True) -> Iterator[SessionState]:
    """The state, to be changed. Some hosts run one session's hooks at the same time, so those take turns."""
    if not save:
        yield read_session(layout, session)
        return
    with storage_errors():
        layout.prepare()
        with in_turn(layout.session(session) / "lock"):
            state = read_session(layout, session)
            yield state
            write_state(layout.session(session) / "state.json", state.to_dict())


def active_sessions(layout: Layout, now: float) -> list[SessionState]:
    """The sessions of the last hours, for a caller that cannot know which is its own."""
    states = []
    for path in SESSION.paths(layout):
        with suppress(FileNotFoundError):
            if now - path.stat().st_mtime < _ACTIVE:
                states.append(SessionState(read_state(path)))
    return states
