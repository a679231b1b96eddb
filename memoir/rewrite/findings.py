"""The conf guard's work on findings: entries that rest on an agent's words or work, and not on the user's words."""

from dataclasses import replace

from memoir.book.model import Entry
from memoir.rewrite.edit import AGENT, Edit, Kind, Overrule, Place, Scene
from memoir.rewrite.evidence import Quote, may_be_about
from memoir.store import review_list
from memoir.text.compare import names, numbers, shared, turns_around
from memoir.text.words import key_words, script_of

_FREE_WORDS = 0.2  # of a text's key words may be new, and it still says nothing new
_FREE_IN_TIDYING = 0.4


def weigh_finding(edit: Edit, scene: Scene) -> Edit:
    """A new or reworded entry that rests on the passage. It is `med` at most, and goes on this project's page."""
    passage, text = _passage(edit, scene), edit.entry.text
    own = key_words(text)
    cited = "\n".join(quote.sentence for quote in (passage, edit.quote) if quote)
    if not shared(own, key_words(" ".join([cited, *edit.cues.error]))) and script_of(text) == script_of(cited):
        raise Overrule("conf", "the cited passage is about something else")
    if _restates(passage, own, scene, is_change=bool(edit.sources)):
        raise Overrule("conf", "the cited passage only repeats what memoir gave that session")
    conf = "low" if edit.asked_conf == "low" or scene.vocabulary.lacks(text) else "med"
    after = edit.entry._replace(conf=conf, src=AGENT, said="", found=passage.sentence)
    moment = max(quote.message.time for quote in (passage, edit.quote) if quote)
    edit = replace(edit, after=after, moment=moment, quote=None)
    if not edit.sources and (rival := _contradicted(text, scene)):
        edit = replace(edit, kind=Kind.REWORD, sources=(rival,), after=after._replace(id=rival.id))
    return _on_this_page(_held_if_overturning(edit, scene), scene)


def weigh_retirement_by_finding(edit: Edit, scene: Scene) -> Edit:
    passage = _passage(edit, scene)
    if not may_be_about(passage, edit.entry.text):
        raise Overrule("conf", "the cited passage is about something else")
    if _restates(passage, key_words(passage.words), scene, is_change=True):
        raise Overrule("conf", "the cited passage only repeats what memoir gave that session")
    return _held_if_overturning(edit, scene)


def is_tidying(edit: Edit, scene: Scene) -> bool:
    """Whether the edit only shortens or merges findings, or mends them as the code's change suggests."""
    if not all(source.found for source in edit.sources):
        return False
    old = "\n".join(f"{source.text} {scene.request.outdated.get(source.id, '')}" for source in edit.sources)
    return says_nothing_new(edit.entry.text, old, _FREE_IN_TIDYING)


def says_nothing_new(text: str, old: str, free_words: float = _FREE_WORDS) -> bool:
    """Whether the text has no name or number that the old one lacks, and few other new words."""
    own, had = key_words(text), key_words(old)
    has_new_name = shared(names(text), had) < len(names(text)) or not numbers(text) <= numbers(old)
    return len(own) - shared(own, had) <= free_words * len(own) and not has_new_name


def _passage(edit: Edit, scene: Scene) -> Quote:
    if not scene.project:
        raise Overrule("project", "a finding needs a repository, and this conversation had none")
    if edit.passage is None or not key_words(edit.passage.words):
        raise Overrule("conf", "the cited passage is not in the conversation")
    return edit.passage


def _restates(passage: Quote, wanted: frozenset[str], scene: Scene, is_change: bool) -> bool:
    """Whether all that the key words take from the passage is in one thing that memoir had given the assistant."""
    if any(part.message.role == "tool" for part in passage.parts or (passage,)):
        return False  # a command's outcome is no echo
    taken = frozenset(word for word in wanted if shared({word}, key_words(passage.sentence)))
    special = names(passage.sentence) | numbers(passage.sentence)
    # A change may turn on a single word.
    spare = 0 if is_change else _FREE_WORDS * len(taken)
    for given in [*(entry.text for entry in scene.request.entries), *scene.request.given]:
        words = key_words(given)
        new = {word for word in taken if not shared({word}, words)}
        if len(taken) > 1 and len(new) <= spare and not new & special and not turns_around(given, passage.words):
            return True
    return False


def _contradicted(text: str, scene: Scene) -> Entry | None:
    """The user's statement on this project that the text repeats with a negation or with another figure."""
    theirs = (e for e in scene.request.book if e.project == scene.project and e.is_users and scene.current(e.id))
    rival = next((e for e in theirs if _denies(e.text, text) or _differs_in_figures(e.text, text)), None)
    if rival and rival.pin:
        raise Overrule("pin", f"it contradicts {rival.id}, which is pinned")
    return rival


def _denies(old: str, new: str) -> bool:
    own, had = key_words(new), key_words(old)
    return shared(own, had) >= (1 - _FREE_WORDS) * max(len(own), len(had)) and turns_around(old, new)


def _differs_in_figures(one: str, other: str) -> bool:
    """As "Uses Postgres 15" and "Uses Postgres 17" do."""
    figures = numbers(one) | numbers(other)
    is_alike = key_words(one) - figures == key_words(other) - figures
    return is_alike and bool(numbers(one) and numbers(other)) and numbers(one) != numbers(other)


def _held_if_overturning(edit: Edit, scene: Scene) -> Edit:
    if any(source.is_users for source in edit.sources):
        return replace(edit, held=review_list.OVERTURNS)
    if any(source.project != scene.project for source in edit.sources):
        raise Overrule("project", "a finding changes only this project's page")
    return edit


def _on_this_page(edit: Edit, scene: Scene) -> Edit:
    """Under a personal heading it was only misfiled. Under another project's it may well be about that one."""
    target = scene.project_of(edit)
    if target == scene.project:
        return edit
    if edit.sources and edit.sources[0].project != scene.project:
        # If the owner accepts it, it is their entry in new words, and no finding.
        return replace(edit, after=edit.entry._replace(found=""), place=None)
    if target:
        raise Overrule("project", "a finding goes only on this project's page")
    return replace(edit, place=None if edit.sources else Place(project=scene.request.project))
