"""Which entries an agent is given with a message."""

from collections.abc import Container, Mapping
from typing import Any

from memoir.book.model import Entry
from memoir.recall.audience import Audience
from memoir.recall.injection import Block, Changes, Lines
from memoir.recall.ranking import Match, clipped, is_chance, match, projects_in_view, rank
from memoir.store.index import Index
from memoir.store.sessions import Given
from memoir.text.words import key_words

_ON_TOPIC = 0.3  # of the best match's score
_MOST_PASSED_OVER = 20
_WORDS_FOR_ONE = 6  # one shared word is enough in a message of so many key words, two in four times as many
_PART_OF_ENTRY = 0.3


def choose_for_message(
    index: Index,
    settings: Mapping[str, Any],
    audience: Audience,
    given: Given,
    changes: Changes,
    message: str,
    hits: Container[str],
    room: int,
) -> Block:
    """Corrections to what the context holds, the user's new rules, and entries on the topic.

    What is withdrawn is taken out of `given`.
    """
    # Enough matches that those which the context already holds do not use up the list.
    wanted = settings["maxMemories"] + min(len(given), _MOST_PASSED_OVER)
    on_topic = _on_topic(index, audience, message, wanted, hits)
    fresh = [entry for entry in on_topic if given.get(entry.id, "…").endswith("…") and audience.needs(entry)]
    lines = Lines(audience, settings["budgetTokens"], room)

    def add(entry: Entry, remark: str = "") -> bool:
        is_wanted = len(lines.entries) < settings["maxMemories"] and entry not in lines.entries
        return is_wanted and lines.add_entry(entry, _topic(index, audience, entry), remark)

    for id, reason in changes.gone:
        if lines.add(f"- #{id} no longer holds{reason and f' ({reason})'}; disregard it."):
            del given[id]
    for entry in changes.changed:
        in_short = f"- #{entry.id} {audience.view.caveat(entry) or 'has changed; disregard it'}."
        if not add(entry, ", replaces what you were told") and lines.add(in_short):
            del given[entry.id]
    for entry in [*fresh[:1], *changes.news, *fresh[1:]]:
        add(entry)
    return Block(lines.text, lines.entries, [entry.id for entry in fresh if entry in lines.entries])


def _on_topic(whole: Index, audience: Audience, message: str, count: int, hits: Container[str]) -> list[Entry]:
    """The best matches among the personal entries, this project's, and those of a project that the message names."""
    projects = ["", *projects_in_view(whole, audience.view, message)]
    index = whole.seen_from(projects)
    message_words = len(key_words(clipped(message)))
    matches = [found for found in match(index, message, count) if _bears_on(found, message_words)]
    usable = [scored for scored in rank(index, matches, audience.now, hits) if scored.entry.project in projects]
    return [scored.entry for scored in usable if scored.links or scored.score >= _ON_TOPIC * usable[0].score]


def _bears_on(found: Match, message_words: int) -> bool:
    """A long message shares a word or two with almost any entry, so the longer it is, the more they must share.

    Fewer will do if one is a tag of the entry, or if they are a good part of all that the entry says.
    """
    if is_chance(found, message_words):
        return False
    shared = len(found.parts)
    if _WORDS_FOR_ONE * shared**2 >= message_words or _PART_OF_ENTRY * len(key_words(found.entry.text)) <= shared:
        return True
    return not key_words(" ".join(found.entry.tags)).isdisjoint(key_words(" ".join(found.parts)))


def _topic(index: Index, audience: Audience, entry: Entry) -> str:
    """Another project's entry says whose it is, so that the agent does not take it for this one's."""
    if entry.project in ("", index.project_key(audience.project.key)):
        return entry.section
    return next((project.name for project in index.known_projects() if project.key == entry.project), entry.category)
