"""The conf guard's work on findings: entries that rest on a passage of the assistant's, and not on the user's words."""

from dataclasses import replace

from memoir.book.model import Entry
from memoir.rewrite import review_list
from memoir.rewrite.edit import AGENT, Edit, Kind, Overrule, Place, Scene, rests_on_user
from memoir.rewrite.evidence import Quote, grounded, invents
from memoir.rewrite.stance import has_words_for, opposes
from memoir.text.compare import names, numbers, reverses, shared
from memoir.text.words import key_words, script_of

_FREE_WORDS = 0.2  # of a text's key words may be new, and it still says nothing new


def weigh_finding(edit: Edit, scene: Scene) -> Edit:
    """A new or reworded entry that rests on the passage. It is `med` at most, and goes on this project's page."""
    passage, text = _passage(edit, scene), edit.entry.text
    own = key_words(text)
    old = frozenset().union(*(key_words(source.text) for source in edit.sources))
    gained = frozenset(word for word in own if not shared({word}, old)) or own
    around = key_words(f"{passage.message.text}\n{edit.quote.message.text if edit.quote else ''}")
    is_supported = grounded(gained, around) and shared(own, key_words(passage.sentence)) > 0
    if not is_supported and script_of(text) == script_of(passage.message.text):
        raise Overrule("conf", "the cited passage does not support it")
    if _restates(passage, own, scene, is_change=bool(edit.sources)):
        raise Overrule("conf", "the cited passage only repeats what memoir gave that session")
    for source in edit.sources:
        if (turned := opposes(source.text, text)) and not has_words_for(passage.message.text, text, turned):
            raise Overrule("conf", "it reverses the entry, and the cited passage does not")
    conf = "low" if edit.asked_conf == "low" or invents(text, scene.all_shown) else "med"
    after = edit.entry._replace(conf=conf, src=AGENT, said="", found=passage.sentence)
    moment = max(quote.message.time for quote in (passage, edit.quote) if quote)
    edit = replace(edit, after=after, moment=moment, quote=None)
    if not edit.sources and (rival := _contradicted(text, scene)):
        edit = replace(edit, kind=Kind.REWORD, sources=(rival,), after=after._replace(id=rival.id))
    return _on_this_page(_held_if_overturning(edit, scene), scene)


def weigh_retirement_by_finding(edit: Edit, scene: Scene) -> Edit:
    passage = _passage(edit, scene)
    if _restates(passage, key_words(passage.words), scene, is_change=True):
        raise Overrule("conf", "the cited passage only repeats what memoir gave that session")
    return _held_if_overturning(edit, scene)


def is_tidying(edit: Edit) -> bool:
    """Whether the edit only shortens or merges findings. They are not the user's words, so it may be freer."""
    if not all(source.found for source in edit.sources):
        return False
    text, old = edit.entry.text, "\n".join(source.text for source in edit.sources)
    own, had = key_words(text), key_words(old)
    is_turned = any(opposes(source.text, text) or reverses(source.text, text) for source in edit.sources)
    has_new_name = shared(names(text), had) < len(names(text)) or not numbers(text) <= numbers(old)
    return len(own) - shared(own, had) <= _FREE_WORDS * len(own) and not (is_turned or has_new_name)


def _passage(edit: Edit, scene: Scene) -> Quote:
    if not scene.project:
        raise Overrule("project", "a finding needs a repository, and this conversation had none")
    if edit.passage is None or not key_words(edit.passage.words):
        raise Overrule("conf", "the assistant did not write the cited passage")
    return edit.passage


def _restates(passage: Quote, wanted: frozenset[str], scene: Scene, is_change: bool) -> bool:
    """Whether all that the key words take from the passage is in one thing that memoir had given the assistant."""
    taken = frozenset(word for word in wanted if shared({word}, key_words(passage.sentence)))
    special = names(passage.sentence) | numbers(passage.sentence)
    # A change may turn on a single word.
    spare = 0 if is_change else _FREE_WORDS * len(taken)
    for given in [*(entry.text for entry in scene.request.entries), *scene.request.given]:
        words = key_words(given)
        new = {word for word in taken if not shared({word}, words)}
        if len(taken) > 1 and len(new) <= spare and not new & special and not opposes(given, passage.words):
            return True
    return False


def _contradicted(text: str, scene: Scene) -> Entry | None:
    """The user's statement on this project that the text repeats with a negation or with another figure."""
    theirs = (e for e in scene.request.book if e.project == scene.project and rests_on_user(e) and scene.current(e.id))
    rival = next((e for e in theirs if opposes(e.text, text, overlap=0.8) or _differs_in_figures(e.text, text)), None)
    if rival and rival.pin:
        raise Overrule("pin", f"it contradicts {rival.id}, which is pinned")
    return rival


def _differs_in_figures(one: str, other: str) -> bool:
    """As "Uses Postgres 15" and "Uses Postgres 17" do."""
    figures = numbers(one) | numbers(other)
    is_alike = key_words(one) - figures == key_words(other) - figures
    return is_alike and bool(numbers(one) and numbers(other)) and numbers(one) != numbers(other)


def _held_if_overturning(edit: Edit, scene: Scene) -> Edit:
    if any(map(rests_on_user, edit.sources)):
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
