"""What a model may do with its tools. Like a rewrite, it earns `high` only with the user's own words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memoir import edits
from memoir.book.changes import Cause
from memoir.book.model import CAPTURED, WEIGHTS, Category, Entry, checked_label
from memoir.book.names import name_for
from memoir.errors import Refused
from memoir.recall.search import search
from memoir.store.draft import Draft
from memoir.store.layout import Layout
from memoir.store.settings import Settings
from memoir.store.tombstones import is_forgotten
from memoir.store.transaction import transaction
from memoir.text.evidence import has_substance, quoted_confidence
from memoir.text.message import Message, Project
from memoir.text.quotes import Quote, find_quote
from memoir.text.secrets import mask
from memoir.text.words import key_words
from memoir.tools.schemas import MAX_RECALL, checked_arguments

WHO = "agent"


@dataclass(frozen=True)
class Toolbox:
    layout: Layout
    settings: Settings
    session: str
    project: Project
    heard: list[list[Message]] | None  # recent conversations; None where nothing is recorded
    api_key: str = ""

    def run(self, name: str, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        checked = checked_arguments(name, arguments)
        tool: Callable[..., dict[str, Any]] = getattr(self, name.removeprefix("memoir"))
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
    ) -> dict[str, Any]:
        entry = edits.new_entry(text, confidence, importance, tags, WHO)
        quote = self._quote(said)
        earned = quote and quoted_confidence(entry.text, key_words(entry.text), quote) == "high"
        conf = min(entry.conf, "high" if earned else "med", key=WEIGHTS.__getitem__)
        entry = entry._replace(conf=conf, said=quote.sentence if quote else "")
        with transaction(self.layout, self.settings, WHO) as draft:
            spoken = quote.message.time if quote else 0.0
            if self.heard is not None and is_forgotten(draft.tombstones.values(), spoken, entry.text, entry.said):
                raise Refused("the user had this forgotten; it can return only if they say it again")
            targets = [edits.resolve(draft, id) for id in related]
            stored, duplicate = edits.add(draft, entry, _category(draft, category), section, spoken or draft.now)
            if stored.section and stored.section.casefold() == self.project.name.casefold():
                draft.projects.setdefault((stored.category, stored.section), self.project.key)
            for target in targets if not stored.pin else ():
                stored = edits.link(draft, stored, target, "")
            self._describe(draft, "Note", stored.id, Cause("", entry.said))
        remark = {"remark": "Stored as med: `said` must be the user's exact words, and support the text."}
        return {
            "entry": _shown(stored),
            "duplicate": duplicate,
            **(remark if said and conf == "med" != confidence else {}),
        }

    def _recall(self, query: str = "", category: str = "", tags: Sequence[str] = (), limit: int = 5) -> dict[str, Any]:
        found = search(self.layout, self.settings, query, min(limit, MAX_RECALL), category, tags)
        return {"entries": [_shown(scored.entry) for scored in found]}

    def _forget(self, id: str, said: str = "") -> dict[str, Any]:
        quote = self._quote(said)
        with transaction(self.layout, self.settings, WHO) as draft:
            entry = edits.resolve(draft, id, by_text=True)
            if entry.pin:
                raise Refused(f"the entry is pinned; only the user can remove it, with `memoir forget {entry.id}`")
            if self.heard is None:
                draft.put(entry._replace(archived=True))
                self._describe(draft, "Archive", entry.id, Cause(""))
                return {
                    "archived": entry.id,
                    "remark": f"To remove it for good the user runs `memoir forget {entry.id}`.",
                }
            if entry.conf == "high" and entry.src != CAPTURED and quote is None:
                raise Refused("the user said this themselves; give their exact words that withdraw it as `said`")
            draft.forget(entry)
            self._describe(draft, "Forget", entry.id, Cause("forgotten", quote.sentence if quote else ""))
        return {"forgotten": entry.id}

    def _link(self, source: str, target: str, kind: str = "") -> dict[str, Any]:
        with transaction(self.layout, self.settings, WHO) as draft:
            linked = edits.link(draft, edits.resolve(draft, source), edits.resolve(draft, target), kind)
            self._describe(draft, "Link", linked.id, Cause(""))
        return {"source": linked.id, "target": linked.links[-1].target}

    def _draw(self, prompt: str, avatar: str = "") -> dict[str, Any]:
        from memoir.companion.drawing import draw

        return {"path": str(draw(self.layout, self.settings, prompt, avatar, self.api_key))}

    def _quote(self, said: str) -> Quote | None:
        quotes = (find_quote(said, messages) for messages in self.heard or ())
        return max((q for q in quotes if q and has_substance(q)), key=lambda q: q.message.time, default=None)

    def _describe(self, draft: Draft, subject: str, id: str, cause: Cause) -> None:
        draft.subject, draft.causes[id] = subject, cause
        draft.trailers["Session"] = self.session


def _category(draft: Draft, wanted: str) -> str:
    """A model's name for a new category is made safe, where the owner's would be refused."""
    if not wanted or draft.find_category(wanted):
        return wanted
    title = checked_label(wanted, "category")
    return draft.ensure_category(Category(name_for(title, ()), title), own_title=True).name


def _shown(entry: Entry) -> dict[str, Any]:
    """Only what is set: an agent pays for every token."""
    fields = {name: getattr(entry, name) for name in ("id", "text", "category", "section", "conf", "at", "pin")}
    shown = fields | {"text": mask(entry.text), "archived": entry.archived and "may be outdated"}
    return {name: value for name, value in shown.items() if value}
