"""The work of the conf guard: how much the conversation supports each kind of edit."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from memoir.book.model import CAPTURED, REWRITE, TYPED, WEIGHTS, Entry
from memoir.rewrite.edit import Edit, Kind, Overrule, Scene
from memoir.rewrite.evidence import (
    GROUNDED,
    Quote,
    answers_yes,
    asks_to_forget,
    grounded,
    has_substance,
    is_about,
    may_be_about,
    quoted_confidence,
    shares_topic,
    stated_words,
    takes_up,
)
from memoir.rewrite.findings import is_tidying, says_nothing_new, weigh_finding, weigh_retirement_by_finding
from memoir.store.review_list import OVERTURNS, UNRELATED
from memoir.text.compare import alters, loses_part, numbers, shared, turns_around
from memoir.text.sentences import without_pasted
from memoir.text.words import fold, key_words

_USERS_OWN = 0.8  # of the key words of a text that cites both speakers
_ENDED = (
    r"\b(?:cancel|abandon|shut|scrap|dead|over\b|dropped|dropping|killed|gave up|no longer|sold)|取消|不做|砍|停|弃"
)
_LEAST_KEPT = 1 / 3  # of an entry's key words, when it is shortened or merged without a quote


class _Support(NamedTuple):
    conf: str
    moment: float | None = None  # when it was said; None if the text says nothing new
    said: str = ""


def is_protected(entry: Entry) -> bool:
    """Whether it is the user's own statement, and more than a copy that the rules made."""
    return entry.conf == "high" and entry.src != CAPTURED


def weigh_new(edit: Edit, scene: Scene) -> Edit:
    text = edit.entry.text
    if _is_finding(edit, key_words(text), scene):
        return weigh_finding(edit, scene)
    conf, moment, said = _support_for(edit, edit.quote, key_words(text), scene)
    return replace(edit, after=edit.entry._replace(conf=conf, said=said), moment=moment, because=said)


def weigh_change(edit: Edit, scene: Scene) -> Edit:
    text, sources = edit.entry.text, edit.sources
    old_words = frozenset().union(*(key_words(source.text) for source in sources))
    gained = frozenset(word for word in key_words(text) if not shared({word}, old_words))
    if is_tidying(edit, scene) and not (edit.quote or edit.passage):
        return _with_own_end(edit, scene)
    if _is_finding(edit, gained or key_words(text), scene):
        try:
            return weigh_finding(edit, scene)
        except Overrule:
            if is_tidying(edit, scene):  # it needed no passage
                return replace(edit, quote=None, passage=None)
            raise
    conf, moment, said = _support_for_change(edit, gained, scene)
    if any(source.found for source in sources) and not said:
        if is_tidying(edit, scene):
            return edit
        raise Overrule("conf", "a finding changes only on a cited passage, or on the user's words")
    stays_typed = conf == "high" and any(source.src == TYPED for source in sources)
    after = edit.entry._replace(conf=conf, src=TYPED if stays_typed else REWRITE, found="")
    if moment is not None:
        after = after._replace(said=said)
    edit = replace(edit, after=after, moment=moment, because=said, passage=None)
    if conf == "low" and moment is not None and any(source.said and source.conf != "low" for source in sources):
        return replace(edit, held=OVERTURNS)
    return replace(edit, held=UNRELATED) if _changes_unasked(edit) else _with_own_end(edit, scene)


def weigh_translation(edit: Edit, scene: Scene) -> Edit:
    figures = {number for number in numbers(edit.sources[0].text) if number[0].isdigit()}
    if not figures <= numbers(edit.entry.text):
        raise Overrule("conf", "the translation loses a number")
    return edit


def weigh_kept(edit: Edit, scene: Scene) -> Edit:
    """The user's words can raise an entry's confidence, or make a finding their own; a model alone cannot."""
    edit = _with_own_end(edit, scene)
    entry, quote = edit.entry, edit.quote
    if entry.src == CAPTURED:
        return replace(edit, after=entry._replace(src=REWRITE))
    is_raised = edit.asked_conf == "high" != entry.conf
    is_said = quote and quoted_confidence(entry.text, key_words(entry.text), quote) == "high"
    if entry.found and quote:
        is_said = grounded(key_words(entry.text), stated_words(quote)) or answers_yes(quote, entry.text)
    if is_raised and quote and is_said:
        src = REWRITE if entry.found else entry.src
        return replace(edit, after=entry._replace(conf="high", said=quote.sentence, found="", src=src))
    return edit


def weigh_archiving(edit: Edit, scene: Scene) -> Edit:
    """While there is room, a model may put away only what rests on nobody's words."""
    entry = edit.entry
    if edit.by != REWRITE:
        return edit  # an agent that nothing records may archive in place of forgetting
    if entry.src == TYPED:
        raise Overrule("room", "the owner typed this line")
    is_backed = entry.src != CAPTURED and (is_protected(entry) or entry.said or entry.found)
    if is_backed and entry.project not in scene.request.overgrown:
        raise Overrule("room", "nothing is archived while there is room")
    return edit


def weigh_retirement(edit: Edit, scene: Scene) -> Edit:
    """Nothing is retired without evidence, and the user's statement only on words of theirs that are about it."""
    entry, quote = edit.entry, edit.quote if edit.quote and has_substance(edit.quote) else None
    # A copy is its own evidence: it has the very sentence that the rules misread.
    if edit.by == REWRITE and (entry.src == CAPTURED or (entry.found and entry.id in scene.request.outdated)):
        return edit
    is_withdrawn = quote and (grounded(key_words(entry.text), stated_words(quote)) or answers_yes(quote, entry.text))
    if edit.claims_finding and not is_withdrawn and (edit.passage or not quote):
        return weigh_retirement_by_finding(replace(edit, because=""), scene)
    if quote is None:
        if edit.by == REWRITE or entry.conf == "high":
            raise Overrule("conf", "nothing is retired without words for that")
        return edit  # an agent may withdraw what is not the user's own statement
    # "Atlas is cancelled" is about all that stands under that name.
    page = scene.draft.categories.get(entry.category) if entry.project else None
    is_ended = re.search(_ENDED, fold(quote.sentence)) or asks_to_forget(quote.sentence)
    subject = f"{entry.text}\n{entry.section}\n{page.title if page else ''}" if is_ended else entry.text
    if entry.is_users:
        return edit if is_about(quote, subject) else replace(edit, held=UNRELATED)
    if edit.by == REWRITE and not may_be_about(quote, subject):
        raise Overrule("conf", "the quoted words are about something else")
    return edit


def weigh_return(edit: Edit) -> None:
    """An archived entry comes back only as a new one would come: on words about it, and the user's on theirs."""
    for source in edit.sources:
        is_backed = may_be_about(edit.quote, source.text) or (source.found and may_be_about(edit.passage, source.text))
        if source.archived and not is_backed:
            raise Overrule("conf", "it is archived, and no cited words bring it back")


def weigh_note(edit: Edit, scene: Scene) -> Edit:
    """An agent's note is never dropped for lack of evidence, but it earns `high` only with the user's words."""
    text, quote = edit.entry.text, edit.quote
    most = quoted_confidence(text, key_words(text), quote) if quote else None
    if most is None:
        spoken = [key_words(without_pasted(m.text)) for m in scene.request.messages if m.role == "user"]
        # What the user's words do not bear out may come from a web page or a tool result.
        is_foreign = spoken and not any(grounded(key_words(text), words) for words in spoken)
        most = "low" if is_foreign else "med"
    elif quote and most == "high" and _is_borrowed(edit, quote, scene):
        most = "med"
    edit = replace(edit, after=edit.entry._replace(conf=_lowest(most, edit.entry.conf)))
    # No second look comes after a tool, so a correction of the user's statement must itself be in their words.
    is_unasked = edit.sources and edit.sources[0].is_users and (most != "high" or _changes_unasked(edit))
    return replace(edit, held=UNRELATED) if is_unasked else edit


WEIGHERS: dict[Kind, Callable[[Edit, Scene], Edit]] = {
    Kind.ADD: weigh_new,
    Kind.REWORD: weigh_change,
    Kind.TRANSLATE: weigh_translation,
    Kind.KEEP: weigh_kept,
    Kind.ARCHIVE: weigh_archiving,
    Kind.RETIRE: weigh_retirement,
}


def _is_finding(edit: Edit, wanted: frozenset[str], scene: Scene) -> bool:
    """Whether the edit rests on the assistant's words. If it cites both speakers, the user's must be enough alone."""
    quote = edit.quote
    if not (edit.claims_finding and quote):
        return edit.claims_finding
    if answers_yes(quote, edit.entry.text):
        return False
    # A personal entry, or the user's own, cannot become a finding, so there the usual share is enough.
    is_theirs = any(source.is_users for source in edit.sources) or not scene.project_of(edit) or edit.passage is None
    return shared(wanted, stated_words(quote)) < (GROUNDED if is_theirs else _USERS_OWN) * len(wanted)


def _with_own_end(edit: Edit, scene: Scene) -> Edit:
    """An end date removes an entry in time, so it is set or lifted only on words about that entry."""
    source = edit.sources[0]
    is_backed = may_be_about(edit.quote, source.text) and not edit.claims_finding
    if not source.is_users:
        is_backed = may_be_about(edit.quote, source.text) or may_be_about(edit.passage, source.text)
    if is_backed or source.src == CAPTURED or (edit.sources[1:] and not edit.entry.until):
        return edit
    if edit.entry.until != source.until:
        scene.report("conf", edit.entry.text, "its end changes only on words about it")
    return replace(edit, after=edit.entry._replace(until=source.until))


def _changes_unasked(edit: Edit) -> bool:
    """Whether a rewording reverses a statement of the user's, or puts another in its place, on no words about it."""
    text, quote = edit.entry.text, edit.quote
    old = "\n".join(source.text for source in edit.sources)

    def is_spoken_of(source: Entry) -> bool:
        # "We switched to Vite" is about "Uses webpack" by way of "Uses Vite", which takes its place.
        has_same_verb = (
            text.split()[0] == source.text.split()[0]
            and re.match(r"[A-Z][a-z]+s ", text)
            and not text.startswith("Always")
        )
        is_alike = has_same_verb or shares_topic(text, " ".join([source.text, *source.tags]))
        return is_about(quote, source.text) or bool(is_alike and is_about(quote, text))

    if all(is_spoken_of(source) for source in edit.sources if source.is_users):
        return False
    return alters(old, text) if quote else turns_around(old, text)


def _support_for(edit: Edit, quote: Quote | None, wanted: frozenset[str], scene: Scene) -> _Support:
    """What the conversation allows for the edit's text, of which the key words `wanted` are tested."""
    text = edit.entry.text
    most = quoted_confidence(text, wanted, quote) if quote and wanted else None
    if quote and most:
        if most == "med" and scene.conversation.is_assistants(wanted):
            most = "low"
        if most == "low" and _is_asked_repeatedly(quote, wanted):
            most = "med"
        if most == "high" and (scene.vocabulary.lacks(text) or _is_borrowed(edit, quote, scene)):
            most = "med"
        moment, said = quote.message.time, quote.sentence
    elif message := scene.conversation.grounding(wanted):
        most, moment, said = "low", message.time, ""
    else:
        raise Overrule("conf", "nothing in the conversation supports it")
    if edit.asked_conf and WEIGHTS[edit.asked_conf] > WEIGHTS[most]:
        scene.report("conf", text, f"written as {most}: the user's words do not support {edit.asked_conf}")
    return _Support(_lowest(most, edit.asked_conf or most), moment, said)


def _is_borrowed(edit: Edit, quote: Quote, scene: Scene) -> bool:
    """What the user agreed to or answered is theirs, as are the entries that the edit rewords."""
    text, known = edit.entry.text, [scene.request.project.name, *(source.text for source in edit.sources)]
    for one in quote.parts or (quote,):
        if one.previous and (takes_up(one.sentence, text) or re.search("[?？]", one.previous.text[-300:])):
            known.append(one.previous.text)
    return scene.conversation.is_borrowed(text, "\n".join(known))


def _is_asked_repeatedly(quote: Quote, wanted: frozenset[str]) -> bool:
    """A habit is put in general words that no one request has, so several that bear on it count together."""
    bearing = {part.message.key for part in quote.parts if shared(wanted, key_words(part.message.text))}
    return len(bearing) > 1


def _support_for_change(edit: Edit, gained: frozenset[str], scene: Scene) -> _Support:
    """`gained` are the key words of the edit's text that its sources do not have."""
    text, sources = edit.entry.text, edit.sources
    quote = edit.quote if edit.quote and has_substance(edit.quote) else None
    fault, had = _loss(text, sources), _lowest(*(source.conf for source in sources))
    if fault is None and (quote is None or any(scene.is_newer(source, quote.message.time) for source in sources)):
        return _Support(had)
    protected = any(map(is_protected, sources))
    if protected and quote is None:
        raise Overrule("conf", f"it {fault}, and no words of the user's support that")
    if protected and quote and _drops_steps(text, sources, quote):
        raise Overrule("conf", "it drops the steps under the entry")
    # Putting a copied sentence into book style is as good as adding the fact.
    is_new = all(source.src == CAPTURED for source in sources)
    support = _support_for(edit, quote, key_words(text) if is_new or not gained else gained, scene)
    if fault and protected and support.conf == "low":
        raise Overrule("conf", "the quoted words do not support the new text")
    return support if fault or WEIGHTS[support.conf] > WEIGHTS[had] else support._replace(conf=had)


def _lowest(*confs: str) -> str:
    return min(confs, key=WEIGHTS.__getitem__)


def _drops_steps(text: str, sources: Sequence[Entry], quote: Quote) -> bool:
    """Whether a nested line is gone, of which the user's message says nothing."""
    steps = re.findall(r"\n\s*(?:[-*+]|\d+[.)]) (.+)", "\n".join(source.text for source in sources))
    return not all(grounded(key_words(step), key_words(f"{text}\n{quote.message.text}")) for step in steps)


def _loss(text: str, sources: Sequence[Entry]) -> str | None:
    """Why the text is more than a shortening or a merge of its sources, if it is."""
    if not says_nothing_new(text, "\n".join(source.text for source in sources)):
        return "adds words"
    if len(sources) > 1 and len({source.conf == "high" for source in sources}) > 1:
        return "mixes the user's statement with a distilled one"
    for source in sources:
        # A typed line, and each step of a procedure, is there on purpose.
        if loses_part(source.text, text, 1.0 if source.src == TYPED or "\n" in source.text else _LEAST_KEPT):
            return "drops a part of an entry"
    return None
