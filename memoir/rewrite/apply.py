"""Carrying out an edit that the guards have let through: into the draft or, if they hold it, into the review list."""

from memoir.book.changes import Cause
from memoir.book.model import CAPTURED, REWRITE, Entry
from memoir.rewrite.edit import AGENT, Edit, Kind, Place, Scene
from memoir.rewrite.evidence import asks_to_forget
from memoir.store.draft import Draft
from memoir.store.forgetting import Tombstone
from memoir.store.git import Git
from memoir.store.held import DONE, HELD
from memoir.store.review_list import ReviewItem
from memoir.text.compare import alters


def apply(edit: Edit, scene: Scene) -> None:
    if edit.held:
        _hold(edit, scene)
    elif edit.after is None:
        _retire(scene.draft, edit)
        _list_as_done(edit, None, scene)
    else:
        _list_as_done(edit, _write(edit, scene), scene)


def placed(draft: Draft, entry: Entry, place: Place) -> Entry:
    """The entry in that place. Its category, or its project's page, is created if need be."""
    if place.project:
        name = draft.page_for(place.project).name
    elif place.category:
        name = draft.personal_category(place.category).name
    else:
        name = entry.category
    return entry._replace(category=name, section=place.section, project=draft.project_at(name, place.section))


def _write(edit: Edit, scene: Scene) -> Entry:
    draft, entry, absorbed = scene.draft, edit.entry, list(edit.sources[1:])
    if edit.place:
        entry = placed(draft, entry, edit.place)
    if edit.by == REWRITE and edit.kind in (Kind.ADD, Kind.REWORD):
        absorbed += scene.copies_behind(edit)
        if edit.kind is Kind.ADD:
            entry = entry._replace(id=absorbed.pop(0).id if absorbed else _id_for(draft, entry))
    if entry != scene.current(entry.id) or edit.moment is not None:
        entry = draft.put(entry, edit.moment)
        if edit.by == REWRITE and entry.id not in draft.before:
            draft.causes[entry.id] = Cause("", entry.said)
        elif edit.by == REWRITE or edit.because:
            draft.causes[entry.id] = Cause("merged" if len(edit.sources) > 1 else "", edit.because)
    for other in absorbed:
        draft.remove(other.id, Cause("merged", edit.because), merged_into=entry.id)
    return entry


def _id_for(draft: Draft, new: Entry) -> str:
    """Said again, an archived fact returns under its old id."""
    twin = draft.duplicate_of(new.text, lambda other: other.archived and other.project == new.project)
    return twin.id if twin and not (new.found and twin.is_users) else new.id


def _retire(draft: Draft, edit: Edit) -> None:
    entry = edit.entry
    if _is_forgetting(edit):
        draft.remove(entry.id, Cause("forgotten" if edit.by == AGENT else "retired", edit.because))
        asked = edit.quote.message.time if edit.quote and edit.by != AGENT else draft.now
        draft.tombstones[entry.id] = Tombstone.of(entry, asked)
    elif edit.by == REWRITE and entry.src != CAPTURED and not Git.is_installed():
        # With no history, the archive is the only place that `restore` can find it in.
        draft.put(entry._replace(archived=True))
    else:
        draft.remove(entry.id, Cause("retired", edit.because))


def _is_forgetting(edit: Edit) -> bool:
    return edit.by == AGENT or bool(edit.quote and asks_to_forget(edit.quote.sentence))


def _list_as_done(edit: Edit, after: Entry | None, scene: Scene) -> None:
    """List a statement of the user's that a model has retired, reversed, cut or given an end."""
    gets_an_end = after and edit.sources and after.until not in ("", edit.sources[0].until)
    if edit.by == CAPTURED or not (edit.kind in (Kind.REWORD, Kind.RETIRE) or gets_an_end):
        return
    # A copied sentence that is put into book style has lost only its chatter.
    restyled = [source for source in edit.sources if after and source.text == source.said in edit.because]
    theirs = [source for source in edit.sources if source.is_users and source not in restyled]
    if theirs and (not after or gets_an_end or alters("\n".join(one.text for one in theirs), after.text)):
        evidence = edit.because or (edit.quote.sentence if edit.quote and gets_an_end else "")
        others = tuple(source for source in edit.sources if source != theirs[0])
        scene.review(ReviewItem("", DONE, _kind_name(edit), theirs[0], after, evidence, merged=others))


def _hold(edit: Edit, scene: Scene) -> None:
    place, after = edit.place or Place(), edit.after
    if after and edit.place:
        category = scene.draft.page_for(place.project) if place.project else place.category
        name = category.name if category else after.category
        after = after._replace(category=name, section=place.section, project=scene.project_of(edit))
    before = edit.sources[0] if edit.sources else None
    evidence = edit.evidence or (after.said if after else "")
    item = ReviewItem("", HELD, _kind_name(edit), before, after, evidence, edit.held, merged=edit.sources[1:])
    if not scene.review(item._replace(moment=edit.moment, project=place.project, category=place.category)):
        scene.report("owner", edit.entry.text, "the owner has been asked this before")


def _kind_name(edit: Edit) -> str:
    """As the history names such a change."""
    if edit.kind is Kind.RETIRE:
        return "forgotten" if edit.held and _is_forgetting(edit) else "retired"
    if edit.kind is Kind.KEEP:
        return "moved" if edit.place else "updated"
    if edit.kind in (Kind.REWORD, Kind.TRANSLATE):
        return "merged" if edit.sources[1:] else "reworded"
    return "added" if edit.kind is Kind.ADD else "archived"
