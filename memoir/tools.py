"""What a model may do with its tools. Like a rewrite, it earns `high` only with the user's own words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memoir.book.changes import Cause
from memoir.book.model import AUTO_TAG, WEIGHTS, Category, Entry, checked_label
from memoir.book.names import name_for
from memoir.errors import Refused
from memoir.recall.search import search
from memoir.rewrite.evidence import grounded, has_substance, quoted_confidence
from memoir.rewrite.quotes import Quote, find_quote
from memoir.settings import Settings
from memoir.store import edits
from memoir.store.draft import Draft
from memoir.store.layout import Layout
from memoir.store.tombstones import is_forgotten
from memoir.store.transaction import transaction
from memoir.text.message import Message, Project
from memoir.text.secrets import mask
from memoir.text.sentences import shorten, without_pasted
from memoir.text.words import key_words
from memoir.tool_schemas import MAX_RECALL, checked_arguments

WHO = "agent"
MAX_SHOWN_CHARS = 1000  # a bullet typed by hand can be of any length
_UNRECORDED = "this conversation is not recorded, so a quote cannot be checked"
_UNSUPPORTED = "for more, `said` must be the user's exact words, and support the text"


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
    ) -> dict[str, Any]:
        entry = edits.new_entry(text, confidence, importance, tags, WHO)
        quote = self._quote(said)
        conf = min(entry.conf, self._earned(entry.text, quote), key=WEIGHTS.__getitem__)
        is_lowered = conf != entry.conf
        entry = entry._replace(conf=conf, said=quote.sentence if quote else "")
        with transaction(self.layout, self.settings, WHO) as draft:
            spoken = quote.message.time if quote else 0.0
            if self.heard is not None and is_forgotten(draft.tombstones.values(), spoken, entry.text, entry.said):
                raise Refused("the user had this forgotten; if they have said it again since, give that as `said`")
            targets = [edits.resolve(draft, id) for id in related]
            stored, duplicate = edits.add(draft, entry, _category(draft, category), section, spoken or draft.now)
            if stored.section and stored.section.casefold() == self.project.name.casefold():
                draft.projects.setdefault((stored.category, stored.section), self.project.key)
            for target in targets if not stored.pin else ():
                stored = edits.link(draft, stored, target, "")
            self._describe(draft, "Note", stored.id, Cause("", entry.said))
        result = {"entry": _shown(stored), "duplicate": duplicate}
        if is_lowered and stored.conf == conf and (said or conf == "low"):
            cause = _UNRECORDED if self.heard is None else _UNSUPPORTED
            result["remark"] = f"Stored as {conf}: {cause}."
        return result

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
            # Words that are no newer than the entry, such as those that it came from, do not withdraw it.
            if quote and (quote.message.time < draft.moment_of(entry) or quote.sentence == entry.said):
                quote = None
            if entry.conf == "high" and quote is None:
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

    def _earned(self, text: str, quote: Quote | None) -> str:
        """The most confidence that the conversation gives to a note."""
        wanted = key_words(text)
        if quote and (conf := quoted_confidence(text, wanted, quote)):
            return conf
        spoken = [m.text for messages in self.heard or () for m in messages if m.role == "user"]
        # What the user's words do not bear out may come from a page or a tool result, and must stay out of the index.
        is_foreign = spoken and not any(grounded(wanted, key_words(without_pasted(words))) for words in spoken)
        return "low" if is_foreign else "med"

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
    """An entry as a tool returns it. Empty fields are left out, since an agent pays for every token."""
    fields = {name: getattr(entry, name) for name in ("id", "text", "category", "section", "conf", "at", "pin")}
    shown = fields | {
        "text": shorten(mask(entry.text), MAX_SHOWN_CHARS),
        "archived": entry.archived and "may be outdated",
        "auto": AUTO_TAG in entry.tags and "copied by simple rules; may lack context",
    }
    return {name: value for name, value in shown.items() if value}
