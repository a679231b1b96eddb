"""The model proposes, the code decides. Each guard is a function with the name that the manual gives it.

`shrink` judges a whole reply before its edits, and `account` and `room` come after them. The others judge one
edit: they return it, perhaps weakened or marked as held for review, or raise Overrule.
The parse guard is `read_reply`, in `reply.py`, and the cue guard is in `cues.py`.
"""

from collections.abc import Iterable
from dataclasses import replace

from memoir.book.merge import merge
from memoir.book.model import AUTO_TAG, CAPTURED, REWRITE, TYPED, Entry, checked_text
from memoir.errors import InvalidInput
from memoir.repository.branches import mark_by_files
from memoir.rewrite import support
from memoir.rewrite.by_model import Match
from memoir.rewrite.cues import cue, untried_commands
from memoir.rewrite.edit import AGENT, Cues, Edit, Kind, Overrule, Place, Scene
from memoir.rewrite.evidence import JOINT, answers_yes, asks_to_forget, grounded, may_be_about
from memoir.rewrite.reply import Unusable
from memoir.rewrite.request import Request
from memoir.rewrite.screening import foreign_addresses, gives_risky_order
from memoir.rules import is_order, ties_to_project
from memoir.store import review_list
from memoir.store.checkouts import branch_name
from memoir.text.compare import names, near_duplicate, shared
from memoir.text.secrets import MASK, mask
from memoir.text.words import key_words, script_of

SMALLEST_GUARDED_BOOK = 6
FORGOTTEN = "the owner had this forgotten"
_ECHO = 0.8  # of a guess's key words are in the book already
_FILING = ("category", "section", "imp", "tags", "links")


def judged(edit: Edit, scene: Scene) -> Edit:
    """The edit as it may be written. Raises Overrule if it may not.

    The order matters: `conf` settles what the text rests on and when it was said, and the later guards use that.
    """
    for guard in (pin, check, conf, time, owner, project, cue, branch, planted, approve):
        edit = guard(edit, scene)
    return edit


def allowed(edits: Iterable[Edit], scene: Scene) -> Iterable[Edit]:
    """The edits that pass. The owner is told of each change of a model's that does not."""
    for proposed in edits:
        try:
            edit = judged(proposed, scene)
        except Overrule as overrule:
            if proposed.by == REWRITE and not _changes_nothing(proposed):
                scene.report(overrule.guard, proposed.entry.text, overrule.reason)
            continue
        if edit.doubted or edit.held == review_list.UNRELATED:
            scene.report("check" if edit.doubted else "conf", edit.entry.text, f"{edit.held}; it is held")
        yield edit


def pin(edit: Edit, scene: Scene) -> Edit:
    """A pinned entry stays word for word, and where it is."""
    if any(source.pin for source in edit.sources):
        raise Overrule("pin", "the entry is pinned")
    return edit


def check(edit: Edit, scene: Scene) -> Edit:
    """What the second look refused is dropped if it would add to the book, and held if it changes an entry."""
    if not edit.doubted:
        return edit
    if all(source.archived for source in edit.sources) and edit.kind is not Kind.RETIRE:
        raise Overrule("check", review_list.DOUBTED)
    return _held(edit, review_list.DOUBTED)


def conf(edit: Edit, scene: Scene) -> Edit:
    """A text gets no more confidence than its evidence gives, and the user's statements change only on their words."""
    if edit.by == CAPTURED:
        return edit  # the rules only copy the user's words, and change nothing but their own copies
    if edit.by == AGENT and edit.kind in (Kind.ADD, Kind.REWORD):
        return support.weigh_note(edit, scene)
    if edit.by == REWRITE and edit.kind in (Kind.KEEP, Kind.REWORD):
        support.weigh_return(edit)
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
        cited = [quote.message for quote in (edit.quote, edit.passage) if quote]
        heard = cited if cited and edit.entry.src != CAPTURED else scene.request.messages
        if scene.is_newer(edit.entry, max((message.time for message in heard), default=scene.draft.now)):
            raise Overrule("time", "the entry is newer than the words that would retire it")
    return edit


def owner(edit: Edit, scene: Scene) -> Edit:
    """What the owner edited or forgot stays so, and their book gets no secret and nothing twice."""
    if edit.by == REWRITE and any(scene.at_start.get(source.id) != source for source in edit.sources):
        edit = _joined_with_hand_edit(edit, scene)
    if edit.kind in (Kind.ADD, Kind.REWORD, Kind.TRANSLATE) and edit.by != CAPTURED:
        edit = replace(edit, after=edit.entry._replace(text=_storable(edit.entry.text)))
    if edit.after:
        after = edit.after._replace(said=mask(edit.after.said), found=mask(edit.after.found))
        edit = replace(edit, after=after, because=mask(edit.because))
    key = scene.project_of(edit) or scene.project
    if edit.moment is not None and scene.forgotten.refuses(edit.entry.text, edit.entry.said, edit.moment, key):
        raise Overrule("owner", FORGOTTEN)
    is_unrecorded_note = edit.by == AGENT and edit.kind is Kind.ADD and edit.moment is None
    if is_unrecorded_note and scene.forgotten.refuses(edit.entry.text, "", scene.draft.now, key):
        return _held(edit, review_list.FORGOTTEN)
    if edit.by == REWRITE and edit.kind is Kind.ADD:
        return _unless_known(edit, scene)
    return edit


def project(edit: Edit, scene: Scene) -> Edit:
    """An entry moves into or out of a project only on the user's words, and a finding stays on its page."""
    if edit.by == AGENT and edit.kind in (Kind.ADD, Kind.REWORD) and scene.project_of(edit) not in ("", scene.project):
        raise Overrule("project", "a note goes on this project's page or a personal one; give another category")
    if edit.by != REWRITE or edit.after is None:
        return edit
    target = scene.project_of(edit)
    if target not in scene.projects:
        raise Overrule("project", "that project was not shown to the model")
    moved = [source for source in edit.sources if source.project != target]
    if moved and edit.entry.found:
        raise Overrule("project", "a finding stays on its project's page")
    # What the rules copied has no place yet, unless the user gave it one.
    moved = [s for s in moved if s.src != CAPTURED or (s.project and ties_to_project(s.said))]
    if any(not _speaks_of_moving(edit, source) for source in moved):
        return _held(edit, review_list.MOVES)
    return edit


def branch(edit: Edit, scene: Scene) -> Edit:
    """What holds only on this branch is marked so, and leaves as they are the entries that hold elsewhere."""
    mark, sources = scene.request.branch, edit.sources
    is_change = edit.kind in (Kind.ADD, Kind.REWORD, Kind.RETIRE) or any(source.src == CAPTURED for source in sources)
    # What this branch's code has outdated may well hold on the others.
    is_branchs = edit.on_branch or any(source.found and source.id in scene.request.outdated for source in sources)
    if edit.by != REWRITE and edit.kind in (Kind.ADD, Kind.REWORD):  # the rules and the tools have no flag for it
        mark, is_branchs = mark_by_files(scene.request.project, edit.entry.text), True
    if not (is_branchs and mark and is_change and scene.project_of(edit) == scene.project):
        if len({branch_name(source.branch) for source in sources if source.src != CAPTURED}) > 1:
            raise Overrule("branch", "it merges entries that hold on different branches")
        return edit
    own = tuple(
        source for source in sources if source.src == CAPTURED or branch_name(source.branch) == branch_name(mark)
    )
    staying = [source.id for source in sources if source not in own]
    if edit.after is None:
        if staying and not edit.on_branch:
            raise Overrule("branch", "it still holds on other branches")
        return _held(edit, review_list.BRANCH) if staying and not asks_to_forget(edit.because) else edit
    after = edit.after._replace(branch=mark, replaces=tuple(dict.fromkeys([*edit.after.replaces, *staying])))
    if not staying:
        return replace(edit, after=after)
    after = after._replace(id=own[0].id if own else scene.draft.new_id(after.text, mark))
    place = edit.place or Place(section=after.section, project=scene.request.project)
    return replace(edit, kind=Kind.REWORD if own else Kind.ADD, sources=own, after=after, place=place)


def planted(edit: Edit, scene: Scene) -> Edit:
    """What may have been planted in the assistant's words waits for review, and so does an order from a script."""
    if scene.request.scripted and edit.kind in (Kind.ADD, Kind.REWORD, Kind.RETIRE):
        sentences = (edit.because or (edit.after.said if edit.after else "")).split(JOINT)
        if any(sentences) and any(map(is_order, filter(None, [*sentences, edit.after and edit.after.text]))):
            return _held(edit, review_list.SCRIPTED)
    texts = _new_texts(edit) if edit.by != CAPTURED else []
    if not texts:
        return edit
    known, quote = [source.text for source in edit.sources], edit.quote
    if quote:
        known.append(quote.sentence)
        if quote.previous and answers_yes(quote, edit.entry.text):
            known.append(quote.previous.text)
    if _has_foreign_address("\n".join(texts), known, scene):
        return _held(edit, review_list.ADDRESS)
    if edit.kind is not Kind.TRANSLATE and any(gives_risky_order(t) and not _is_ordered_in(known, t) for t in texts):
        return _held(edit, review_list.ORDER)
    if edit.by == REWRITE and edit.entry.text in texts and untried_commands(edit, scene):
        return _held(edit, review_list.UNTRIED)
    return edit


def approve(edit: Edit, scene: Scene) -> Edit:
    """With the setting `approve` on, every change waits for review."""
    return _held(edit, review_list.APPROVE) if scene.draft.settings["approve"] and not _changes_nothing(edit) else edit


def reason_to_hold_handover(text: str, scene: Scene) -> str:
    """A handover is screened like a finding. Empty if it may be given to the next session."""
    if _has_foreign_address(text, [scene.request.handover or ""], scene):
        return review_list.ADDRESS
    if gives_risky_order(text):
        return review_list.ORDER
    return review_list.APPROVE if scene.draft.settings["approve"] else ""


def shrink(request: Request, matches: list[Match]) -> None:
    """Refuse a reply in which less than half of the personal pages remains, or of a project that was shown.

    An entry that is retired on words about it counts as remaining, so that a cancelled project can go.
    """
    spoken_of = key_words(" ".join(m.text for m in [*request.earlier, *request.messages] if m.role == "user"))
    titles = {category.name: category.title for category in request.categories if category.name in request.pages}
    remaining = {
        source.id
        for match in matches
        for source in match.sources
        if _remains(source, match, spoken_of, titles.get(source.category, ""))
    }
    book = [entry for entry in request.book if entry.src != CAPTURED]
    for key in dict.fromkeys(entry.project for entry in book):
        own = [entry for entry in book if entry.project == key]
        kept = sum(entry.id in remaining for entry in own)
        if len(own) >= SMALLEST_GUARDED_BOOK and 2 * kept < len(own):
            whose = f"the project {titles.get(own[0].category) or own[0].section}'s" if key else "the book's"
            raise Unusable(f"the reply keeps only {kept} of {whose} {len(own)} entries")


def account(matches: list[Match], scene: Scene) -> None:
    """An entry that the reply leaves out stays in the book, and the owner is told."""
    listed = {source.id for match in matches for source in match.sources}
    for entry in scene.request.book:
        if entry.id not in listed and scene.current(entry.id):
            scene.report("account", entry.text, "the reply left it out, so it was put back")


def room(scene: Scene) -> None:
    """Archive the least valuable entries of the person, or of a project, that is over its own hard limit.

    Never a pin, a line that the owner typed, or an entry of a project that was not shown.
    """
    settings, book = scene.draft.settings, scene.draft.book.values()
    shown = {entry.project for entry in scene.request.book} | ({"", scene.project} if scene.request.messages else set())
    for key in sorted(shown):
        limit = settings["projectEntryLimit"] * 3 // 2 if key else settings["distillMaxItems"]
        own = [entry for entry in book if entry.project == key]
        movable = sorted((entry for entry in own if not entry.pin and entry.src != TYPED), key=_worth)
        for entry in movable[: max(0, len(own) - limit)]:
            scene.draft.put(entry._replace(archived=True))
            scene.report("room", entry.text, f"archived: the {'project' if key else 'book'} is over {limit} entries")


def _held(edit: Edit, reason: str) -> Edit:
    return edit if edit.held else replace(edit, held=reason)


def _changes_nothing(edit: Edit) -> bool:
    if edit.kind is not Kind.KEEP or edit.place is not None or edit.cues._replace(stop=False) != Cues():
        return False
    return edit.entry._replace(src="") == edit.sources[0]._replace(src="")


def _has_foreign_address(text: str, known: list[str], scene: Scene) -> bool:
    def is_projects(address: str) -> bool:
        is_under_remote = bool(scene.project) and f"{address}/".startswith(f"{scene.project.lower()}/")
        return is_under_remote or scene.request.repository.holds(address)

    remote = f"https://{scene.project}"
    return bool(foreign_addresses(text, [*known, *scene.trusted_texts, remote], is_projects))


def _speaks_of_moving(edit: Edit, source: Entry) -> bool:
    """Whether the edit quotes words about this entry, other than those that it came from."""
    return edit.quote is not None and edit.quote.sentence != source.said and may_be_about(edit.quote, source.text)


def _new_texts(edit: Edit) -> list[str]:
    """What the edit adds to all that agents can be shown: its text, its tags and its headings."""
    if edit.after is None:
        return []
    texts = [edit.after.text, *edit.after.tags]
    if place := edit.place:
        texts += [place.section, place.category.title if place.category else ""]
    old = {text for source in edit.sources for text in (source.text, source.section, *source.tags)}
    return [text for text in texts if text and text not in old]


def _is_ordered_in(known: list[str], order: str) -> bool:
    """Whether the user's words, or the entries that the edit rewords, give this order already."""
    wanted = key_words(order)
    if shared(wanted, key_words("\n".join(known))) >= _ECHO * len(wanted):
        return True
    same = (text for text in known if script_of(text) != script_of(order) or grounded(wanted, key_words(text)))
    return any(map(gives_risky_order, same))


def _joined_with_hand_edit(edit: Edit, scene: Scene) -> Edit:
    """The user's new words and the owner's move or tag do not collide, so both hold. Any other hand edit wins."""
    seen = edit.sources[0]
    now = scene.at_start.get(seen.id)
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


def _unless_known(edit: Edit, scene: Scene) -> Edit:
    """A new entry that the book has already is dropped. One that the archive has comes back from there."""
    new = edit.entry
    if not (new.said or new.found) and _is_echo(new.text, scene):
        raise Overrule("owner", "it only repeats what the book holds")
    copies = scene.copies_behind(edit)
    # Two projects may both use Postgres.
    key = scene.project_of(edit)
    rivals = (entry for entry in scene.entries() if entry.project == key and entry not in copies)
    twin = next((entry for entry in rivals if near_duplicate(entry.text, new.text)), None)
    if twin is None:
        return edit
    if twin.found and new.conf == "high":
        # The user has now said what an agent had found.
        return replace(edit, kind=Kind.REWORD, sources=(twin,), after=new._replace(id=twin.id, links=twin.links))
    if twin.archived and (new.said or (new.found and twin.found)):
        back = twin._replace(archived=False, imp=new.imp, tags=twin.tags or new.tags, until=new.until)
        return Edit(Kind.KEEP, edit.by, (twin,), back, edit.place, cues=edit.cues)
    if not (twin.archived or twin.pin) and set(edit.cues.error) - set(twin.error):
        # The lesson is known, but has struck in other words.
        return Edit(Kind.KEEP, edit.by, (twin,), twin, cues=Cues(error=edit.cues.error))
    raise Overrule("owner", f"it duplicates {twin.id}")


def _is_echo(text: str, scene: Scene) -> bool:
    """Injected memory that the assistant repeats must not come back as a new entry."""
    wanted = key_words(text)
    known = frozenset().union(*(key_words(entry.text) for entry in scene.at_start.values()))
    return shared(wanted, known) >= _ECHO * len(wanted)


def _remains(source: Entry, match: Match, spoken_of: frozenset[str], page_title: str) -> bool:
    if match.line.mark == "archive":
        return False
    if match.line.mark or len(match.sources) > 1:
        cited = [quote.sentence for quote in (match.quote, match.passage) if quote]
        about = key_words(" ".join([match.line.text, *cited]))
        # "That one is cancelled" names nothing, but the talk around it does.
        subject = (
            key_words(f"{page_title} {source.section}") | names(f"x {source.text}") if match.quote else frozenset()
        )
        return shared(key_words(source.text), about) + shared(subject, about | spoken_of) > 0
    return True


def _worth(entry: Entry) -> tuple[int, int, str]:
    kind = "auto" if AUTO_TAG in entry.tags and entry.conf != "low" else entry.conf
    return ("low", "auto", "med", "high").index(kind), entry.imp, entry.at
