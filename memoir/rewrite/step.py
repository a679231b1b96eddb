"""One rewrite of one chunk: from a draft to a request, and from the reply back into a draft."""

from collections.abc import Callable
from typing import NamedTuple

from memoir.book.changes import Cause
from memoir.book.model import CAPTURED, Entry
from memoir.book.names import place_of
from memoir.book.parser import Page
from memoir.errors import ModelError
from memoir.rewrite.capture import capture
from memoir.rewrite.guards import judge
from memoir.rewrite.inbox import MODEL, Backlog
from memoir.rewrite.proposal import Present, Proposal
from memoir.rewrite.reply import Reply
from memoir.rewrite.request import Request
from memoir.store.draft import Draft
from memoir.store.git import Git
from memoir.store.tombstones import Tombstone
from memoir.text.message import Message

MAX_REWRITTEN_ENTRIES = 1000
MAX_OFFERED = 10

# Finds archived entries on the topic of a text. Passed in, since distill and recall do not import each other.
ArchiveSearch = Callable[[str, int], list[Entry]]


class Step(NamedTuple):
    chunk: Backlog
    request: Request | None = None  # None where the rules do the job alone
    reply: Reply | None = None


def too_large(size: int) -> str:
    """What to tell the owner of a book of this size, if it cannot be rewritten."""
    remedy = "move some to the archive with `memoir archive ID...`, or move a file into archive/"
    return f"the book has {size:,} entries and a rewrite takes {MAX_REWRITTEN_ENTRIES:,}; {remedy}" * (
        size > MAX_REWRITTEN_ENTRIES
    )


def build_request(
    draft: Draft, chunk: Backlog, earlier: list[Message], search: ArchiveSearch, translate: bool
) -> Request:
    """The model sees what the rules take from the chunk, so that it can reword or retire that."""
    if problem := too_large(len(draft.book)):
        raise ModelError(problem)
    capture(draft, chunk)
    order = {name: rank for rank, name in enumerate(draft.categories)}
    book = sorted(draft.book.values(), key=lambda entry: (entry.src == CAPTURED, order[entry.category]))
    topic = "\n".join(message.text for message in chunk.messages if message.role == "user")
    offered = draft.peek(entry.id for entry in search(topic, MAX_OFFERED)).values() if topic else []
    return Request(
        list(draft.categories.values()),
        [*book, *(entry for entry in offered if entry.archived)],
        chunk.messages,
        earlier,
        chunk.project,
        dict(draft.projects),
        draft.settings["memoryLanguage"],
        draft.settings["pageEntryLimit"],
        draft.settings["bookEntryLimit"],
        translate,
    )


def apply_step(draft: Draft, step: Step) -> None:
    """Judge the reply against the draft as it is now, change the draft, and move the cursor."""
    capture(draft, step.chunk)
    draft.subject = "Capture"
    draft.trailers |= {"Session": step.chunk.session, "Consumed": step.chunk.characters}
    if step.request and step.reply:
        present = _present(draft, step.request)
        _write(draft, present, judge(step.request, step.reply, present))
        draft.subject = "Translate" if step.request.translate else "Rewrite"
        draft.consumed += [message.key + MODEL for message in step.chunk.messages]


def _present(draft: Draft, request: Request) -> Present:
    entries = draft.book | draft.peek(entry.id for entry in request.entries)
    return Present(
        entries,
        list(draft.categories.values()),
        draft.now,
        {id: draft.moment_of(entry) for id, entry in entries.items()},
        dict(draft.projects),
        list(draft.tombstones.values()),
        frozenset(name for name, c in draft.categories.items() if draft.own_titles.get(name) == c.title),
        frozenset(page.category.name for page in draft.pages.values() if _has_owners_text(draft, page)),
        frozenset(place_of(path)[0] for path in draft.problems if "/" not in path),
        draft.settings["distillMaxItems"],
    )


def _has_owners_text(draft: Draft, page: Page) -> bool:
    if page.archived:
        return False
    name, _, description = page.category
    is_described = description not in ("", draft.own_descriptions.get(name))
    return page.has_prose or is_described or any(section.title and not section.items for section in page.sections)


def _write(draft: Draft, present: Present, proposal: Proposal) -> None:
    for name, category in proposal.categories.items():
        if draft.categories.get(name) != category:
            draft.own_titles[name] = category.title
        if name not in draft.categories:
            draft.own_descriptions[name] = category.description
    draft.categories = proposal.categories
    draft.projects = proposal.projects
    draft.overruled += proposal.overruled
    for id, entry in proposal.entries.items():
        if id not in present.entries:
            # Said again, an archived fact returns under its old id.
            twin = draft.duplicate_of(entry.text)
            entry = entry._replace(id=twin.id if twin and twin.archived else draft.new_id(id))
        if entry != present.entries.get(id):
            draft.put(entry, proposal.moments.get(id))
            draft.causes[entry.id] = proposal.causes.get(id, Cause(""))
            if entry.id not in draft.before:
                draft.causes[entry.id] = Cause("", entry.said)
    for id, entry in present.entries.items():
        if id in proposal.entries:
            continue
        is_outdated = proposal.causes[id].kind == "retired" and id not in proposal.forgotten
        if is_outdated and entry.src != CAPTURED and not Git.is_installed():
            # With no history, the archive is the only place that `restore` can find it in.
            draft.put(entry._replace(archived=True))
        else:
            draft.remove(id, proposal.causes[id], proposal.merged_into.get(id, ""))
            if id in proposal.forgotten:
                draft.tombstones[id] = Tombstone.of(entry, proposal.forgotten[id])
