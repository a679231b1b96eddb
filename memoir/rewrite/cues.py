"""What code can know of a model's cues, and of the commands that its lessons recommend."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from glob import iglob

from memoir.book.cues import KINDS, MAX_CUES, can_stop, fault_of
from memoir.book.model import CAPTURED, TYPED, Entry, Stop
from memoir.rewrite.edit import Cues, Edit, Kind, Overrule, Scene
from memoir.rewrite.reply import Line
from memoir.rewrite.request import Request
from memoir.text.commands import commands_of, matches_command, matches_path
from memoir.text.compare import alters, shared
from memoir.text.message import Message
from memoir.text.secrets import MASK, holds_secret
from memoir.text.stumbles import Outcome, read_stumbles
from memoir.text.words import fold, key_words, words

SHORTEST_ERROR = 12
_NONE = "none"  # in place of a cue: take those of that kind away
# An error that has no other word could come from any fault.
_GENERIC = frozenset(
    words(
        """a an the is was be of to in on at for with or and not no non such cannot can't could couldn't unable did
        error errors err fatal exception warning fail fails failed failure failing exit exited exiting code status
        returned zero command commands script process task run running build test tests lint check found find file
        files directory module named permission denied traceback most recent call last assertion assertionerror
        expect expected received typeerror syntaxerror valueerror referenceerror syntax type invalid unknown
        unexpected argument option usage something went wrong occurred internal timed out timeout npm make bash sh"""
    )
)
# What a sentence forbids: the words after a negation, up to the end of the clause or to a condition.
_BAN = (
    r"(?:\b(?:never|not|no|avoid|stop|instead of|rather than|leave|only"
    r"|(?:ask|check)\w*(?: \w+){0,2} before)\b|n't\b|不要|不许|不准|不能|不用|别|禁止|勿)"
    r"(?! (?:forget|fail|hesitate|skip|omit|miss)|忘)(?P<after>.+?)"
    r"(?=[,;，。；!?—]|\.(?: |$)|$| (?:in|for|by|here|alone|because|when|unless|until|without|if|but|so|as|-) )"
    r"|(?P<before>[^,;]+) (?:is|are) (?:forbidden|banned|off.limits|not allowed)"
)
_BESIDE_THE_POINT = """use run call edit touch change modify write file folder directory command ever anything directly
    manually please automatically again yourself alone here hand"""
_QUOTED = r"(?s)```.*?```|`[^`\n]+`|\"[^\"\n]+\"|“[^”\n]+”|(?m:^>[^\n]*)"
_TELLS_OF_FAILURE = r"(?i)error|fail|exception|crash|报错|失败"

_RUN = r"(?:\b(?:run|running|rerun|execute|call)|运行|执行)"
_LAUNCHERS = frozenset(
    """npm npx pnpm yarn bun bunx node deno pip pip3 pipx uv uvx python python3 poetry cargo go gem bundle make just
    docker git gh brew apt apt-get sudo sh bash curl wget rm chmod""".split()
)


def proposed_cues(line: Line, sources: Sequence[Entry], request: Request) -> tuple[Cues, list[str]]:
    """The line's cues that are new and that code can bear out, and what is wrong with each of the others."""
    sound: dict[str, list[str]] = {kind: [] for kind in KINDS}
    faults = []
    cleared = tuple(kind for kind in KINDS if _NONE in line.cues.get(kind, ()))
    for kind in KINDS:
        had = () if kind in cleared else [cue for source in sources for cue in getattr(source, kind)]
        for cue in dict.fromkeys(line.cues.get(kind, ())):
            if cue == _NONE or cue in had:
                continue
            if fault := own_fault(kind, cue, request) or _unseen(kind, cue, request) or _delays(kind, sources):
                faults.append(f"the {kind} cue {cue!r} {fault}")
            else:
                sound[kind].append(cue)
    return Cues(tuple(sound["run"]), tuple(sound["error"]), tuple(sound["path"]), line.stop, cleared), faults


def own_fault(kind: str, cue: str, request: Request) -> str:
    """Why a model may not give this cue, whatever was said. Empty if it may."""
    if MASK in cue or holds_secret(cue):
        return "holds a secret"
    if fault := fault_of(kind, cue):
        return fault
    if cue.endswith("…"):
        return "ends where a line was cut"
    if kind == "error" and len(cue) < SHORTEST_ERROR:
        return f"has under {SHORTEST_ERROR} characters"
    if kind == "error" and all(word in _GENERIC or word.isdigit() for word in words(cue)):
        return "is printed by many other faults too"
    if kind != "path":
        return ""
    if files := request.repository.tracked_files:
        return "" if any(matches_path(cue, file) for file in files) else "matches no tracked file"
    root = request.project.root  # a folder without git
    return "" if root and any(iglob(cue.lstrip("/"), root_dir=root)) else "matches no file"


def cue(edit: Edit, scene: Scene) -> Edit:
    """The guard. An entry keeps its parts' cues and gains the new ones, and stops only what the user forbade."""
    new, sources = edit.cues, edit.sources
    if edit.after is None or edit.by == CAPTURED or (new == Cues() and edit.kind is not Kind.REWORD):
        return edit
    may_clear = edit.because or all(source.found for source in sources)

    def joined(kind: str) -> tuple[str, ...]:
        had = [] if may_clear and kind in new.cleared else [one for source in sources for one in getattr(source, kind)]
        return tuple(dict.fromkeys([*had, *getattr(new, kind)]))[-MAX_CUES:]

    entry = edit.after._replace(run=joined("run"), error=joined("error"), path=joined("path"), stop=_kept_stop(edit))
    if not (entry.run or entry.path):
        entry = entry._replace(stop=False)
    elif entry.stop and not _forbids(edit, (*new.run, *new.path)):
        scene.report("cue", entry.text, "the user's words do not forbid that very command or file")
        entry = entry._replace(run=sources[0].run, path=sources[0].path)
    if new.stop and not entry.stop:
        if can_stop(entry) and (entry.run or entry.path) and _forbids(edit, (*entry.run, *entry.path)):
            entry = entry._replace(stop=new.stop)
        else:
            scene.report("cue", entry.text, "only words of the user's that forbid that very command or file stop it")
    return replace(edit, after=entry)


def untried_commands(edit: Edit, scene: Scene) -> list[str]:
    """The commands in a lesson from a failure that were not seen to pass there, nor come from the user or the book.

    It may also name one that failed, as long as it does not say to run that.
    """
    outcomes, entry = _outcomes(scene.request.messages), edit.entry
    printed = "\n".join(outcome.output for outcome in outcomes)
    cited = (edit.passage.parts or (edit.passage,)) if edit.passage else ()
    cites_failure = any(part.message.role == "tool" and not part.sentence.startswith("passed: ") for part in cited)
    is_lesson = cites_failure or any(cue in printed for cue in entry.error)
    programs = _LAUNCHERS | {command[0] for outcome in outcomes for command in commands_of(outcome.command)}
    untried = []
    for command, is_ordered in _commands_in(entry.text, programs, printed):
        tried = [outcome.command for outcome in outcomes if not (outcome.failed and is_ordered)]
        is_known = any(command in text for text in scene.trusted_texts) or _was_run(command, tried)
        is_the_error = not is_ordered and any(cue in command and "error" in command.lower() for cue in entry.error)
        if (is_lesson or command in printed) and not (is_known or is_the_error):
            untried.append(command)
    return untried


def _kept_stop(edit: Edit) -> Stop:
    """The `stop` that the entry had, unless the ban may have been lifted. No merge or rewording loses it otherwise."""
    stops = {source.stop for source in edit.sources if source.run or source.path}
    if not any(stops):
        return False
    old = "\n".join(source.text for source in edit.sources)
    if edit.kind is Kind.REWORD and (edit.because or edit.held) and alters(old, edit.entry.text):
        return False
    if len(stops) > 1 or not can_stop(edit.entry):
        raise Overrule("cue", "the entry would no longer stop the calls that it does, and only those")
    return stops.pop()


def _delays(kind: str, sources: Sequence[Entry]) -> str:
    """With a path, an entry that the owner wrote waits for its file. Only they may take it out of the start."""
    is_owners = any(source.is_users and source.src in (TYPED, "user", "import") for source in sources)
    return "would take the owner's entry out of a session's start" if kind == "path" and is_owners else ""


def _unseen(kind: str, cue: str, request: Request) -> str:
    messages = [*request.earlier, *request.messages]
    if kind == "error" and not any(cue in failure for failure in _failures(messages)):
        return "occurs in no failure that was shown"
    program = rf"(?i)(?<![a-z0-9]){re.escape(cue.split()[0].strip('*'))}(?![a-z0-9])"
    # "Never commit without asking" names no program, and means one.
    is_named = cue.startswith("git ") or any(re.search(program, message.text) for message in messages)
    return "starts with a program that the conversation does not name" if kind == "run" and not is_named else ""


def _failures(messages: Sequence[Message]) -> Iterator[str]:
    """Where a failure's own words may stand: in its output, in the user's paste, or where the assistant tells of it."""
    yield from (outcome.output for outcome in _outcomes(messages))
    for message in messages:
        if message.role == "user":
            yield message.text
        elif message.role != "tool":
            yield from re.findall(_QUOTED, message.text)
            yield from (line for line in message.text.split("\n") if re.search(_TELLS_OF_FAILURE, line))


def _outcomes(messages: Sequence[Message]) -> list[Outcome]:
    return [outcome for message in messages if message.role == "tool" for outcome in read_stumbles(message.text)]


def _forbids(edit: Edit, cues: Sequence[str]) -> bool:
    """Whether the user's words forbid each of these commands and files, and not just some of their uses."""
    entry = edit.entry
    said = edit.quote.sentence if edit.quote else entry.text if entry.src == TYPED else entry.said or entry.text
    clauses = (ban["after"] or ban["before"] for ban in re.finditer(_BAN, fold(said).replace("’", "'")))
    things = [thing for clause in clauses for thing in re.split(r" (?:or|and|nor) |[或和、]", clause)]
    named = [_parts(re.sub(r"[^\0-\x7f]", " ", thing)) - key_words(_BESIDE_THE_POINT) for thing in things]
    # A ban in another script that names no command is left to the second look.
    if any(not thing.isascii() and not banned for thing, banned in zip(things, named, strict=True)):
        return True
    return all(any(banned and _covers(cue, banned) for banned in named) for cue in cues)


def _covers(cue: str, banned: frozenset[str]) -> bool:
    """Whether the cue has each of these words. `-f` stands for "force"."""
    letters = "".join(re.findall(r" -([a-z]+)", cue))
    return all(shared({word}, _parts(cue)) or word[0] in letters for word in banned)


def _parts(text: str) -> frozenset[str]:
    return key_words(re.sub(r"[\W_]+", " ", text))


def _commands_in(text: str, programs: frozenset[str], printed: str) -> Iterator[tuple[str, bool]]:
    """Whatever may be a command, in backticks or not, and whether the text says outright to run it."""
    unquoted = rf"(?<![\w`/.-])(?:{'|'.join(map(re.escape, sorted(programs)))}|\./\S+)(?: [\w@./:=-]*[\w/])(?!\w)"
    for found in re.finditer(rf"`([^`\n]+)`|{unquoted}", text):
        command, before = (found[1] or found[0]).strip(), text[: found.start()]
        program, *arguments = next(iter(commands_of(command)), [""])
        is_ordered = re.search(rf"(?i){_RUN}:? ?$", before) is not None
        # In prose a program's name is as often a word, as in "make sure", so there the output must have the phrase.
        is_printed = bool(arguments) and command in printed and not {program, arguments[0]} <= _GENERIC
        if found[1]:
            is_call = (program in programs and arguments) or program.startswith("./")
            if (
                is_ordered
                or is_call
                or (is_printed and re.fullmatch(r"[a-z][\w.-]*", program) and program not in _GENERIC)
            ):
                yield command, is_ordered
        elif is_ordered or is_printed:
            rest = re.match(
                r"(?: (?!(?:first|to|and|or|before|when|if|in|for|is)\b)[\w@./:=-]*[\w/])*", text[found.end() :]
            )
            whole = command + (rest[0] if rest else "")
            yield (whole if is_ordered or whole in printed else command), is_ordered


def _was_run(command: str, lines: list[str]) -> bool:
    """Whether each of its parts was among these shell lines, with whatever in the place of a <placeholder>."""
    ran = [words for line in lines for words in commands_of(line)]
    settings = re.findall(r"\b\w+=(?![<…])\S*", command)  # which `commands_of` leaves out
    parts = commands_of(re.sub(r"<[^<>]*>|…|\.\.\.", "*", command))
    return all(matches_command(" ".join(part), ran) for part in parts) and all(
        any(setting in line for line in lines) for setting in settings
    )
