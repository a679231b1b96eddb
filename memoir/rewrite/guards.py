"""The model proposes, the code decides. Each guard is a function with the name that the manual gives it.

`shrink` judges a whole reply before its edits, and `account` and `room` come after them. The others judge one
edit: they return it, perhaps weakened, or raise Overrule. The parse guard is `read_reply`, in `reply.py`.
"""

from collections.abc import Iterable
from dataclasses import replace

from memoir.book.merge import merge
from memoir.book.model import AUTO_TAG, CAPTURED, REWRITE, TYPED, Entry, checked_text
from memoir.errors import InvalidInput
from memoir.rewrite import support
from memoir.rewrite.by_model import Match
from memoir.rewrite.edit import AGENT, Edit, Kind, Overrule, Scene
from memoir.rewrite.evidence import assents
from memoir.rewrite.reply import Unusable
from memoir.rewrite.request import Request
from memoir.store.tombstones import is_forgotten
from memoir.text.compare import names, near_duplicate, shared
from memoir.text.secrets import MASK
from memoir.text.words import key_words

SMALLEST_GUARDED_BOOK = 6
FORGOTTEN = "the owner had this forgotten"
_ECHO = 0.8  # of a guess's key words are in the book already
_FILING = ("category", "section", "imp", "tags", "links")


def check(edit: Edit, scene: Scene) -> Edit:
    """The edit as it may be written. Raises Overrule if it may not."""
    for guard in (pin, conf, time, owner):
        edit = guard(edit, scene)
    return edit


def allowed(edits: Iterable[Edit], scene: Scene) -> Iterable[Edit]:
    """The edits that pass. The owner is told of each change of a model's that does not."""
    for edit in edits:
        try:
            yield check(edit, scene)
        except Overrule as overrule:
            if edit.by == REWRITE and edit.kind is not Kind.KEEP:
                scene.report(overrule.guard, edit.entry.text, overrule.reason)


def pin(edit: Edit, scene: Scene) -> Edit:
    """A pinned entry stays word for word, and where it is."""
    if any(source.pin for source in edit.sources):
        raise Overrule("pin", "the entry is pinned")
    return edit


def conf(edit: Edit, scene: Scene) -> Edit:
    """A text gets no more confidence than its evidence gives, and the user's statements change only on their words."""
    if edit.by == CAPTURED:
        return edit  # the rules only copy the user's words, and change nothing but their own copies
    if edit.by == AGENT and edit.kind is Kind.ADD:
        return support.weigh_note(edit, scene)
    return support.WEIGHERS[edit.kind](edit, scene)


def time(edit: Edit, scene: Scene) -> Edit:
    """Older words cannot change a newer entry."""
    if edit.by != REWRITE:
        return edit
    moment = edit.moment
    if edit.kind is Kind.REWORD and moment is not None and any(scene.is_newer(s, moment) for s in edit.sources):
        raise Overrule("time", "the entry is newer than the words that would change it")
    if edit.kind is Kind.RETIRE:
        # What the rules copied may be retired as junk by whoever has read as far as its own sentence.
        heard = [edit.quote.message] if edit.quote and edit.entry.src != CAPTURED else scene.request.messages
        if scene.is_newer(edit.entry, max((message.time for message in heard), default=scene.draft.now)):
            raise Overrule("time", "the entry is newer than the words that would retire it")
    return edit


def owner(edit: Edit, scene: Scene) -> Edit:
    """What the owner edited or forgot stays so, and their book gets no secret and nothing twice."""
    if edit.by == REWRITE and any(scene.found.get(source.id) != source for source in edit.sources):
        edit = _joined_with_hand_edit(edit, scene)
    if edit.kind in (Kind.ADD, Kind.REWORD, Kind.TRANSLATE) and edit.by != CAPTURED:
        edit = replace(edit, after=edit.entry._replace(text=_storable(edit.entry.text)))
    if edit.moment is not None and _is_forgotten(edit, edit.moment, scene):
        raise Overrule("owner", FORGOTTEN)
    if edit.by == REWRITE and edit.kind is Kind.ADD:
        return _unless_known(edit, scene)
    return edit


def shrink(request: Request, matches: list[Match]) -> None:
    """Refuse a reply in which less than half of the book remains.

    An entry that is retired on words about it counts as remaining, so that a cancelled project can go.
    """
    book = {entry.id for entry in request.book if entry.src != CAPTURED}
    spoken_of = key_words(" ".join(m.text for m in [*request.earlier, *request.messages] if m.role == "user"))
    remaining = book & {
        source.id for match in matches for source in match.sources if _remains(source, match, spoken_of)
    }
    if len(book) >= SMALLEST_GUARDED_BOOK and 2 * len(remaining) < len(book):
        raise Unusable(f"the reply keeps only {len(remaining)} of the book's {len(book)} entries")


def account(matches: list[Match], scene: Scene) -> None:
    """An entry that the reply leaves out stays in the book, and the owner is told."""
    listed = {source.id for match in matches for source in match.sources}
    for entry in scene.request.book:
        if entry.id not in listed and scene.current(entry.id):
            scene.report("account", entry.text, "the reply left it out, so it was put back")


def room(scene: Scene) -> None:
    """Archive the least valuable entries beyond the limit. Never a pin, nor a line that the owner typed."""
    book, limit = scene.draft.book.values(), scene.draft.settings["distillMaxItems"]
    movable = sorted((entry for entry in book if not entry.pin and entry.src != TYPED), key=_worth)
    for entry in movable[: max(0, len(book) - limit)]:
        scene.draft.put(entry._replace(archived=True))
        scene.report("room", entry.text, f"archived: the book is over {limit} entries")


def _joined_with_hand_edit(edit: Edit, scene: Scene) -> Edit:
    """The user's new words and the owner's move or tag do not collide, so both hold. Any other hand edit wins."""
    seen = edit.sources[0]
    now = scene.found.get(seen.id)
    was_only_filed = now is not None and now == seen._replace(**{field: getattr(now, field) for field in _FILING})
    if not (now and was_only_filed and edit.kind is Kind.REWORD and edit.quote and len(edit.sources) == 1):
        raise Overrule("owner", "the entry was edited while the model answered, and that edit stands")
    was_moved = (now.category, now.section) != (seen.category, seen.section)
    after = merge({seen.id: seen}, {seen.id: edit.entry}, {seen.id: now}).entries[seen.id]
    return replace(edit, after=after, place=None if was_moved else edit.place)


def _storable(text: str) -> str:
    if MASK in text:
        raise Overrule("owner", "it is about a secret")
    try:
        return checked_text(text)
    except InvalidInput as error:
        raise Overrule("owner", str(error)) from None


def _is_forgotten(edit: Edit, moment: float, scene: Scene) -> bool:
    """Only the user's own words, said since, bring a forgotten fact back."""
    said = edit.entry.said
    is_bare_assent = assents(said) and len(key_words(said)) < 2
    tombstones = scene.draft.tombstones.values()
    return is_forgotten(tombstones, moment if said else 0.0, edit.entry.text, "" if is_bare_assent else said)


def _unless_known(edit: Edit, scene: Scene) -> Edit:
    """A new entry that the book has already is dropped. One that the archive has comes back from there."""
    new = edit.entry
    if not new.said and _is_echo(new.text, scene):
        raise Overrule("owner", "it only repeats what the book holds")
    copies = scene.copies_behind(edit)
    rivals = (entry for entry in scene.entries() if entry not in copies and not _is_elsewhere(entry, edit, scene))
    twin = next((entry for entry in rivals if near_duplicate(entry.text, new.text)), None)
    if twin is None:
        return edit
    if twin.archived and new.said:
        back = twin._replace(archived=False, imp=new.imp, tags=twin.tags or new.tags)
        return Edit(Kind.KEEP, edit.by, (twin,), back, edit.place)
    raise Overrule("owner", f"it duplicates {twin.id}")


def _is_elsewhere(entry: Entry, edit: Edit, scene: Scene) -> bool:
    """Two projects may both use Postgres."""
    key = scene.draft.projects.get((entry.category, entry.section))
    section = edit.place.section if edit.place else ""
    is_apart = bool(section) and section.casefold() != entry.section.casefold()
    return bool(key) and key != scene.request.project.key and is_apart


def _is_echo(text: str, scene: Scene) -> bool:
    """Injected memory that the assistant repeats must not come back as a new entry."""
    wanted = key_words(text)
    known = frozenset().union(*(key_words(entry.text) for entry in scene.found.values()))
    return shared(wanted, known) >= _ECHO * len(wanted)


def _remains(source: Entry, match: Match, spoken_of: frozenset[str]) -> bool:
    if match.line.mark == "archive":
        return False
    if match.line.mark or len(match.sources) > 1:
        about = key_words(f"{match.line.text} {match.quote.sentence if match.quote else ''}")
        # "That one is cancelled" names nothing, but the talk around it does.
        subject = key_words(source.section) | names(f"x {source.text}") if match.quote else frozenset()
        return shared(key_words(source.text), about) + shared(subject, about | spoken_of) > 0
    return True


def _worth(entry: Entry) -> tuple[int, int, str]:
    kind = "auto" if AUTO_TAG in entry.tags and entry.conf != "low" else entry.conf
    return ("low", "auto", "med", "high").index(kind), entry.imp, entry.at
