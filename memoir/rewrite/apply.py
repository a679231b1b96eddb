"""Writing an edit that the guards have let through into the draft."""

from memoir.book.changes import Cause
from memoir.book.model import CAPTURED, REWRITE, Entry
from memoir.rewrite.edit import Edit, Kind, Place, Scene
from memoir.rewrite.evidence import asks_to_forget
from memoir.store.draft import Draft
from memoir.store.git import Git
from memoir.store.tombstones import Tombstone


def apply(edit: Edit, scene: Scene) -> None:
    draft = scene.draft
    if edit.after is None:
        _retire(draft, edit)
        return
    entry, absorbed = edit.after, list(edit.sources[1:])
    if edit.by == REWRITE and edit.kind in (Kind.ADD, Kind.REWORD):
        absorbed += scene.copies_behind(edit)
        if edit.kind is Kind.ADD:
            entry = entry._replace(id=absorbed.pop(0).id if absorbed else _id_for(draft, entry))
    if edit.place:
        entry = _placed(draft, entry, edit.place)
    if entry != scene.current(entry.id) or edit.moment is not None:
        draft.put(entry, edit.moment)
        _record_cause(draft, edit, entry)
    for other in absorbed:
        draft.remove(other.id, Cause("merged", edit.because), merged_into=entry.id)


def _id_for(draft: Draft, new: Entry) -> str:
    """Said again, an archived fact returns under its old id."""
    twin = draft.duplicate_of(new.text)
    return twin.id if twin and twin.archived else new.id


def _placed(draft: Draft, entry: Entry, place: Place) -> Entry:
    name = draft.ensure_category(place.category, own_title=True).name
    if place.project:
        draft.projects.setdefault((name, place.section), place.project)
    return entry._replace(category=name, section=place.section)


def _record_cause(draft: Draft, edit: Edit, entry: Entry) -> None:
    if edit.by == REWRITE and entry.id not in draft.before:
        draft.causes[entry.id] = Cause("", entry.said)
    elif edit.by == REWRITE or edit.because:
        draft.causes[entry.id] = Cause("merged" if len(edit.sources) > 1 else "", edit.because)


def _retire(draft: Draft, edit: Edit) -> None:
    entry = edit.entry
    if edit.quote and asks_to_forget(edit.quote.sentence):
        draft.remove(entry.id, Cause("retired", edit.because))
        draft.tombstones[entry.id] = Tombstone.of(entry, edit.quote.message.time)
    elif edit.by == REWRITE and entry.src != CAPTURED and not Git.is_installed():
        # With no history, the archive is the only place that `restore` can find it in.
        draft.put(entry._replace(archived=True))
    else:
        draft.remove(entry.id, Cause("retired", edit.because))
