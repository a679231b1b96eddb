"""What a model may do with its tools. Like a rewrite, it earns `high` only with the user's own words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from memoir.api.tool_schemas import MAX_RECALL, checked_arguments
from memoir.book.cues import KINDS, with_cues
from memoir.book.model import AUTO_TAG, MAX_PROCEDURE_CHARS, Entry, has_layout
from memoir.conversations.for_agents import answer_search
from memoir.errors import InvalidInput, Refused
from memoir.recall.search import search
from memoir.recall.semantic import nearness
from memoir.rewrite.by_tools import forget_by_agent, note_by_agent
from memoir.store import edits
from memoir.store.draft import Draft
from memoir.store.layout import Layout
from memoir.store.masked import without_repeats
from memoir.store.sessions import SessionState
from memoir.store.settings import Settings
from memoir.store.transaction import transaction
from memoir.store.view import View
from memoir.text.message import Message
from memoir.text.sentences import shorten

WHO = "agent"
MAX_SHOWN_CHARS = 1000  # a bullet typed by hand can be of any length
_SHOWN_FIELDS = ("id", "text", "category", "section", "project", "conf", "at", "until", "pin", "stop")
_HELD = "Nothing has changed yet{}. It waits for the user, who can accept it with `memoir review`."
_UNRECORDED = "this conversation is not recorded, so a quote cannot be checked"
_UNSUPPORTED = "for more, `said` must be the user's exact words, and support the text"


@dataclass(frozen=True)
class Toolbox:
    layout: Layout
    settings: Settings
    session: str
    view: View
    sessions: list[SessionState] | None  # those that the call may come from; None where nothing is recorded
    api_key: str = ""

    @property
    def heard(self) -> list[list[Message]] | None:
        return None if self.sessions is None else [session.words for session in self.sessions]

    def run(self, name: str, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        checked = checked_arguments(name, arguments)
        tool: Callable[..., dict[str, Any]] = getattr(self, name.removeprefix("memoir"))  # memoir_note is _note
        return tool(**checked)

    def _note(
        self,
        text: str,
        category: str = "",
        section: str = "",
        importance: int = 3,
        confidence: str = "high",
        tags: Sequence[str] = (),
        related: Sequence[str] = (),
        said: str = "",
        until: str = "",
        replaces: str = "",
        run: Sequence[str] = (),
        error: Sequence[str] = (),
        path: Sequence[str] = (),
    ) -> dict[str, Any]:
        self._refuse_masked("\n".join([text, section, *tags, *run, *error, *path]))
        entry = with_cues(edits.new_entry(text, confidence, importance, tags, WHO, until), run, error, path)
        with transaction(self.layout, self.settings, WHO) as draft:
            self._describe(draft, "Note")
            targets = [self._resolve(draft, id) for id in related]
            old = self._resolve(draft, replaces, by_text=True) if replaces else None
            note = note_by_agent(
                draft, entry, category, section, said=said, heard=self.heard, project=self.view.project, replaces=old
            )
            stored = note.entry
            for target in () if stored.pin or note.held else targets:
                stored = edits.link(draft, stored, target, "")
        if note.held:
            return {"held": True, "remark": _HELD.format(f", since {note.held}")}
        result = {"entry": self._shown(stored), "duplicate": note.duplicate}
        if note.conf != entry.conf and stored.conf == note.conf and (said or note.conf == "low"):
            cause = _UNRECORDED if self.heard is None else _UNSUPPORTED
            result["remark"] = f"Stored as {note.conf}: {cause}."
        return result

    def _recall(self, query: str = "", category: str = "", tags: Sequence[str] = (), limit: int = 5) -> dict[str, Any]:
        found = search(self.layout, self.settings, query, min(limit, MAX_RECALL), category, tags, view=self.view)
        return {"entries": [self._shown(scored.entry) for scored in found]}

    def _search(self, **arguments: Any) -> dict[str, Any]:
        meaning = partial(nearness, self.settings) if self.settings["semantic"] else None
        return answer_search(self.view, self.settings, meaning, **arguments)

    def _forget(self, id: str, said: str = "") -> dict[str, Any]:
        with transaction(self.layout, self.settings, WHO) as draft:
            entry = self._resolve(draft, id, by_text=True)
            self._describe(draft, "Archive" if self.heard is None else "Forget")
            outcome = forget_by_agent(draft, entry, said=said, heard=self.heard)
        if outcome == "held":
            return {"held": True, "remark": _HELD.format("")}
        if outcome == "forgotten":
            return {"forgotten": entry.id}
        return {"archived": entry.id, "remark": f"To remove it for good the user runs `memoir forget {entry.id}`."}

    def _link(self, source: str, target: str, kind: str = "") -> dict[str, Any]:
        if self.settings["approve"]:
            raise Refused(f"the user approves every change; they can run `memoir link {source} {target}`")
        with transaction(self.layout, self.settings, WHO) as draft:
            linked = edits.link(draft, self._resolve(draft, source), self._resolve(draft, target), kind)
            self._describe(draft, "Link")
        return {"source": linked.id, "target": linked.links[-1].target}

    def _draw(self, prompt: str, avatar: str = "") -> dict[str, Any]:
        from memoir.companion.drawing import draw

        return {"path": str(draw(self.layout, self.settings, prompt, avatar, self.api_key))}

    def _describe(self, draft: Draft, subject: str) -> None:
        draft.subject, draft.trailers["Session"] = subject, self.session

    def _refuse_masked(self, text: str) -> None:
        """The agent has seen the values that were masked in its conversation, and may repeat one bare."""
        for masked in [session.masked for session in self.sessions or ()] or [[]]:
            if without_repeats(self.layout, [Message("assistant", text, 0, "")], list(masked))[0].text != text:
                raise InvalidInput("the text holds a secret or <private> text, which memoir does not store", "secret")

    def _resolve(self, draft: Draft, wanted: str, by_text: bool = False) -> Entry:
        return edits.resolve(draft, wanted, by_text, self.view)

    def _shown(self, entry: Entry) -> dict[str, Any]:
        """An entry as a tool returns it. Empty fields are left out, since an agent pays for every token."""
        view, text = self.view, self.view.text_of(entry)
        shown = {name: getattr(entry, name) for name in _SHOWN_FIELDS} | {
            "text": text[: 2 * MAX_PROCEDURE_CHARS] if has_layout(text) else shorten(text, MAX_SHOWN_CHARS),
            "section": view.masked(entry.section),
            **{kind: [view.masked(cue) for cue in getattr(entry, kind)] for kind in KINDS},
            "caveat": view.caveat(entry),
            "archived": entry.archived and (f"in the archive; written {entry.at}" if entry.at else "in the archive"),
            "found": entry.found and "by an agent; not the user's words",
            "auto": AUTO_TAG in entry.tags and "copied by simple rules; may lack context",
        }
        return {name: value for name, value in shown.items() if value}
