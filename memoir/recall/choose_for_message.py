"""Which entries an agent is given with a message."""

from collections.abc import Container, Mapping
from typing import Any

from memoir.book.model import Entry
from memoir.book.names import place_of
from memoir.recall.choose_at_start import by_priority
from memoir.recall.injection import HEADER, Block, Given, line_for, version_of
from memoir.recall.query import clipped
from memoir.recall.ranking import Scored, match, rank
from memoir.store.index import Index
from memoir.text.lexicon import STOP_CHARACTERS
from memoir.text.message import Project
from memoir.text.words import count_tokens, is_cjk, key_words

# Hosts cut a hook's output at 10,000 bytes, and the first message may bring the start text with it.
MAX_BLOCK_BYTES = 3300
_WRAPPER_TOKENS = 6
_ON_TOPIC = 0.3  # of the best match's relevance
_IMPORTANT = 4
_MOST_PASSED_OVER = 20


def choose_for_message(
    index: Index,
    settings: Mapping[str, Any],
    project: Project,
    given: Given,
    now: float,
    message: str,
    hits: Container[str],
) -> Block:
    """Corrections to what the context holds, then entries on the topic, then important ones that it lacks."""
    current = index.by_ids(given)
    unreadable = any(info.problem for info in index.files.values())
    gone = [] if unreadable else [id for id in given if id not in current]
    changed = [entry for id, entry in current.items() if given[id] != version_of(entry)]
    # Enough matches that those which the context already holds do not use up the list.
    wanted = settings["maxMemories"] + min(len(given), _MOST_PASSED_OVER)
    on_topic = [scored.entry for scored in _on_topic(index, project, message, wanted, now, hits)]
    important = (e for e in by_priority(index, project, now) if e.pin or e.imp >= _IMPORTANT or index.project_of(e))
    fresh = {e.id: e for e in [*on_topic, *(important if settings["injectIndex"] else ())] if e.id not in given}

    lines = [HEADER]
    chosen: list[Entry] = []

    def fits(line: str) -> bool:
        text = "\n".join([*lines, line])
        if count_tokens(text) + _WRAPPER_TOKENS > settings["budgetTokens"] or len(text.encode()) > MAX_BLOCK_BYTES:
            return False
        lines.append(line)
        return True

    for id in gone:
        if fits(f"- #{id} no longer holds; disregard it."):
            del given[id]
    for entry in changed:
        if len(chosen) < settings["maxMemories"] and fits(line_for(entry, ", replaces what you were told")):
            chosen.append(entry)
        elif fits(f"- #{entry.id} has changed; disregard it."):
            del given[entry.id]
    for entry in fresh.values():
        if len(chosen) < settings["maxMemories"] and fits(line_for(entry)):
            chosen.append(entry)
    given |= {entry.id: version_of(entry) for entry in chosen}
    return Block("\n".join(lines) if lines[1:] else "", chosen, [e.id for e in chosen if e in on_topic])


def _on_topic(
    index: Index, project: Project, message: str, count: int, now: float, hits: Container[str]
) -> list[Scored]:
    # The project's own name does not call up another project that shares it.
    named = key_words(clipped(message)) - key_words(project.name)
    closed = {
        (place_of(path)[0], section)
        for path, info in index.files.items()
        for section, key in info.projects.items()
        if project.key not in ("", key) and not key_words(section) & named
    }
    without = {key for place in closed for key in index.keys_labelled("section", "/".join(place))}

    def is_evidence(scored: Scored) -> bool:
        """A lone shared Chinese character is chance, unless it is most of the message or a cue."""
        words = [word for word in scored.parts if not STOP_CHARACTERS.issuperset(word)]
        lone = [word for word in words if len(word) == 1 and is_cjk(word) and word not in scored.entry.tags]
        return bool(scored.links) or len(lone) < len(words) or 0 < len(named) < len(lone) * 2

    ranked = rank(index, match(index, message, count, without=without), now, hits)
    usable = [s for s in ranked if (s.entry.category, s.entry.section) not in closed and is_evidence(s)]
    return [scored for scored in usable if scored.links or scored.score >= _ON_TOPIC * usable[0].score]
