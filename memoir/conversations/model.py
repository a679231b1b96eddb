"""What searching and reading conversations returns. Times are seconds since the epoch, and ISO in `to_dict`."""

from typing import Any, NamedTuple

from memoir.text.times import iso


class Passage(NamedTuple):
    """A message, or a part of a long one."""

    conversation: str
    project: str  # its key; empty outside any repository
    time: float
    role: str
    text: str
    project_name: str = ""
    message: int = 0  # the number of its message in the conversation, from 0
    position: int = 0  # its own number among the conversation's passages
    marks: tuple[tuple[int, int], ...] = ()  # where each word that matched starts and ends in `text`

    def to_dict(self) -> dict[str, Any]:
        place = {"conversation": self.conversation, "project": self.project}
        return place | {"time": iso(self.time), "role": self.role, "text": self.text}


class Conversation(NamedTuple):
    id: str
    project: str
    start: float
    end: float
    handover: str = ""
    project_name: str = ""
    messages: int = 0
    opening: str = ""  # how the user began it

    def to_dict(self) -> dict[str, Any]:
        period = {"start": iso(self.start), "end": iso(self.end)}
        return {"id": self.id, "project": self.project, **period, "handover": self.handover}


class Remark(NamedTuple):
    """One whole message of a kept conversation."""

    number: int
    role: str
    time: float
    text: str

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"time": iso(self.time)}


class Transcript(NamedTuple):
    """A conversation with all of its messages, or with a run of them."""

    conversation: Conversation
    messages: list[Remark]
    focus: int | None = None  # the number of the message that it was opened at

    def to_dict(self) -> dict[str, Any]:
        return self.conversation.to_dict() | {
            "projectName": self.conversation.project_name,
            "total": self.conversation.messages,
            "focus": self.focus,
            "messages": [message.to_dict() for message in self.messages],
        }
