"""Keeping what the agent did, its stumbles and its subagents' reports, to a small share of a request."""

from collections.abc import Iterator
from dataclasses import replace

from memoir.rewrite.evidence import SPEAKERS
from memoir.rewrite.request import Request, instructions, render
from memoir.store.view import View
from memoir.text.message import CLIP_MARK, Message
from memoir.text.stumbles import Outcome, read_stumbles, write_stumbles
from memoir.text.words import count_tokens

SHARE = 0.13  # of the tokens of the rest. The promise is 15%, and commands have more tokens than their length suggests.
_SHORTEST_REPORT = 100  # tokens
# Ever tighter: a failure's lines of output, the commands after it, and the characters of a command.
_CUTS = ((3, 2, 140), (2, 1, 100))

_Episode = list[Outcome]  # a failure, and the commands that passed after it


def within_budget(request: Request, view: View) -> list[Message]:
    """The request's messages, with stumbles and reports cut as far as need be. Stumbles have the first claim."""
    talk = [message for message in request.messages if message.role in SPEAKERS]
    if len(talk) == len(request.messages):
        return talk
    room = int(SHARE * count_tokens(instructions() + render(replace(request, messages=talk), view)))
    stumbles = [message for message in request.messages if message.role == "tool"]
    known = [cue for entry in request.entries for cue in entry.error]
    texts = next(texts for texts in _ever_shorter(stumbles, known) if sum(map(count_tokens, texts)) <= room)
    cut = {message.key: text for message, text in zip(stumbles, texts, strict=True)}
    reports = [message for message in request.messages if message.role == "report"]
    for report in reports:
        cut[report.key] = _clipped(report.text, (room - sum(map(count_tokens, texts))) // len(reports))
    return [message._replace(text=cut.get(message.key, message.text)) for message in request.messages]


def _ever_shorter(stumbles: list[Message], known: list[str]) -> Iterator[list[str]]:
    """The messages' texts: whole, then cut, then with fewer and fewer failures, and last empty."""
    yield [message.text for message in stumbles]
    episodes = [(at, episode) for at, message in enumerate(stumbles) for episode in _episodes(message.text)]

    def written(kept: list[tuple[int, _Episode]], cut: tuple[int, int, int]) -> list[str]:
        chosen = ([step for at, one in kept if at == own for step in _cut(one, *cut)] for own in range(len(stumbles)))
        return list(map(write_stumbles, chosen))

    # First to go is what a cue answers already or what was shown before, then what nothing followed.
    outputs = [episode[0].output for _, episode in episodes]
    stale = {n for n, output in enumerate(outputs) if output in outputs[:n] or any(cue in output for cue in known)}
    order = sorted(range(len(episodes)), key=lambda n: (n in stale, len(episodes[n][1]) == 1))
    for count in reversed(range(len(order) + 1)):
        kept = [episodes[n] for n in sorted(order[:count])]
        if count >= len(order) - len(stale):
            yield written(kept, _CUTS[0])
        if count <= len(order) - len(stale):
            yield written(kept, _CUTS[1])


def _episodes(text: str) -> list[_Episode]:
    episodes: list[_Episode] = []
    for outcome in read_stumbles(text):
        if outcome.failed:
            episodes.append([outcome])
        elif episodes:
            episodes[-1].append(outcome)
    return episodes


def _cut(episode: _Episode, lines: int, commands: int, characters: int) -> Iterator[Outcome]:
    for command, failed, output in episode[: 1 + commands]:
        shortened = command if len(command) <= characters else f"{command[:characters]} …"
        yield Outcome(shortened, failed, "\n".join(output.split("\n")[:lines]))


def _clipped(text: str, tokens: int) -> str:
    """Both ends of it, or nothing if too little would be left."""
    size = count_tokens(text)
    if size <= tokens:
        return text
    half = len(text) * tokens // size // 2
    return text[:half] + CLIP_MARK + text[-half:] if tokens >= _SHORTEST_REPORT else ""
