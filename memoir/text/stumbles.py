"""A turn's stumbles: the shell commands that failed, the telling lines of their output, and what was run next.

    failed: make test
      Error: Missing DATABASE_URL
    passed: make verify

An `error=` cue must occur in these lines and in the next failure's output, so they are cut but never reworded.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from memoir.text.commands import plain_output
from memoir.text.message import Cleaned
from memoir.text.secrets import masked_at, secret_spans

MAX_CHARS = 3600  # of a turn
_NEXT_COMMANDS = 3
_TELLING_LINES = 4
_COMMAND_CHARS = _LINE_CHARS = 200
_READ_CHARS = 50_000  # of each end of an output
_CUT = " …"

# Commands that only look around. They mend nothing, and the errors that they print are those of the files they show.
_LOOKS = (
    r"(?:cat|cd|diff|echo|fd|file|find|grep|head|jq|ls|nl|pwd|rg|sed -n|sleep|sort|stat|tail|test|tree|wc|which|\["
    r"|git (?:-C \S+ )?(?:blame|diff|grep|log|ls-files|rev-parse|show|status))(?: |$)"
)
# After these, the exit status is no longer that of the command that matters.
_HIDES_STATUS = r"\||;\s*(?:echo|true)\b"
# What a task runner or a container puts before each line of the program that it runs.
_PREFIX = r"^(?:[@\w][\w@/.-]*[: ][\w:-]+: |[a-z][\w.-]* +\| |#\d+ [\d.]+ )"
_ERROR = (
    r"(?i)(?:error|exception|fatal|panic|错误)(?:\[\w+\]| [A-Z]+\d+)?[:：]|^E {3}|\bERR!|^npm error"
    r"|: (?:command )?not found|: no such file|: permission denied"
)
# How a run sums itself up as failed, without naming a cause.
_FAILED = (
    r"^(?:Traceback \(most|FAIL(?:ED)?\b|make.*: \*\*\*)|exited with (?:code|status) [1-9]"
    r"|\b[1-9]\d* (?:fail(?:ed|ing)?|errors?)\b"
)
# The better a line names a cause, the earlier its pattern.
_SIGNS = (
    rf"{_ERROR}|not found|no such|denied",
    r"(?i)\b(?:error|fail(?:s|ed|ure)?|cannot|can't|could not|couldn't|unable|missing|invalid|unknown|refused|must"
    r"|not (?:set|installed|allowed|recognized)|timed out|requires?|conflict)\b|[✖✗✘×]|失败|找不到|无法",
)
_ASSERTION = r"(?i)expect\(|assert|^\(fail\)|^FAIL"  # mostly an effect of a cause that stands elsewhere
_ADVICE = r"(?i)^(?:hint|help|try|please|did you mean)\b|\b(?:run|try|use|running) [`'\"]"
_SAYS_NOTHING = (
    r"(?i)^(?:\(pass\)|[✓✔]|ok\b|PASS\b|\$ |# |at |throw |raise |File \"|>? ?\d+ +[|│])"  # passes, source and stack
    r"|exit(?:ed)?(?: with)? (?:code|status)|exited \(\d+\)|^make.*: \*\*\* \[|ELIFECYCLE|complete log"  # wrappers
    r"|^Traceback|^\W*\d+ (?:fail|error)\w*$|^Failed: |\bPASSED\b|\b0 (?:fail|error)"  # headings and totals
)


class Outcome(NamedTuple):
    command: str
    failed: bool
    output: str = ""


def write_stumbles(outcomes: Iterable[Outcome]) -> Cleaned:
    """The text for a turn's shell commands, given in order. It is empty if none failed."""
    blocks: list[str] = []
    secrets: list[str] = []

    def masked(text: str) -> str:
        spans = secret_spans(text)
        secrets.extend(text[start:end] for start, end in spans)
        return masked_at(text, spans)

    told: set[str] = set()
    unmended: set[str] = set()
    following = 0  # how many more commands that pass are of interest
    for whole, has_failed, output in outcomes:
        command = masked(_one_line(whole))
        only_looks = all(re.match(_LOOKS, part.strip()) for part in re.split(r"&&|\|\|?|;", _unquoted(command)))
        if only_looks and not (has_failed and re.search(_SIGNS[0], output[:_READ_CHARS])):
            continue
        if has_failed or _hides_failure(command, output):
            # Masking comes first: a line alone may lack the part by which a secret is known.
            lines = _telling_lines(masked(_plain(output)))
            new = [line for line in lines if _gist(line) not in told]
            told.update(map(_gist, new))
            if new or _task(command) not in unmended:
                blocks.append("\n  ".join([f"failed: {_cut(command, _COMMAND_CHARS)}", *(new or lines[:1])]))
            unmended.add(_task(command))
            following = _NEXT_COMMANDS
        elif following or _task(command) in unmended:
            blocks.append(f"passed: {_cut(command, _COMMAND_CHARS)}")
            following = 0 if _task(command) in unmended else following - 1
            unmended.discard(_task(command))
    stumbles = Cleaned("\n".join(_within_limit(blocks)))
    stumbles.secrets = tuple(dict.fromkeys(secrets))
    return stumbles


def read_stumbles(text: str) -> list[Outcome]:
    """The commands of such a text. The output of each is its telling lines."""
    found = re.findall(r"(?m)^(failed|passed): (.*)((?:\n  .*)*)", text)
    return [Outcome(command, word == "failed", lines.replace("\n  ", "\n")[1:]) for word, command, lines in found]


def ends_of(output: str) -> str:
    """As much of an output as is looked at."""
    if len(output) <= 2 * _READ_CHARS:
        return output
    return output[:_READ_CHARS].rpartition("\n")[0] + "\n" + output[-_READ_CHARS:].partition("\n")[2]


def _one_line(command: str) -> str:
    """Without the bodies of here-documents, which are files' contents."""
    lines: list[str] = []
    ends: list[str] = []
    for line in command.replace("\\\n", " ").splitlines():
        if not ends:
            lines.append(line[:_READ_CHARS])
            ends = re.findall(r"(?<!<)<<-? *['\"\\]?([A-Za-z_][\w.-]*)", line)
        elif line.strip() == ends[0]:
            del ends[0]
    return "; ".join(" ".join(line.split()) for line in lines if line.strip() and not line.lstrip().startswith("#"))


def _unquoted(command: str) -> str:
    return re.sub(r"'[^']*'|\"[^\"]*\"", "''", command)


def _task(command: str) -> str:
    """What is the same when a command is tried again with its output sent elsewhere."""
    return re.split(r" \d?>| \|", command)[0]


def _hides_failure(command: str, output: str) -> bool:
    if not re.search(_HIDES_STATUS, _unquoted(command)):
        return False
    lines = map(_own_part, _lines(_plain(output)))
    return any(
        re.search(_FAILED, line) or (re.search(_ERROR, line) and not re.search(_SAYS_NOTHING, line)) for line in lines
    )


def _telling_lines(output: str) -> list[str]:
    """Those that best name the cause, with the program's own advice. Failing any, the first and the last ones."""
    distinct = {_gist(line): line for line in reversed(list(map(_own_part, _lines(output))))}
    every = [line for gist, line in reversed(distinct.items()) if gist]
    lines = [line for line in every if not re.search(_SAYS_NOTHING, line)] or every
    causes = list(dict.fromkeys(line for sign in _SIGNS for line in lines if re.search(sign, line)))
    causes.sort(key=lambda line: bool(re.search(_ASSERTION, line)))
    advice = islice((line for line in lines if re.search(_ADVICE, line)), 1)
    chosen = {*(causes[:_TELLING_LINES] or lines[:1] + lines[-2:]), *advice}
    # A line that ends in a colon only announces the next one.
    announced = {after for line, after in pairwise(lines) if line in chosen and line.endswith(":")}
    return [_around_cause(line) for line in lines if line in chosen or line in announced]


def _plain(output: str) -> str:
    """Without colour codes, and without what memoir itself added to it."""
    return re.sub(r"(?s)(?:<|&lt;)memoir\b.*?(?:/memoir(?:>|&gt;)|\Z)", "", plain_output(ends_of(output)))


def _lines(output: str) -> Iterator[str]:
    return (line for line in map(str.strip, output.splitlines()) if line.replace("\t", "").isprintable())


def _own_part(line: str) -> str:
    """Without a prefix, which would differ the next time, unless that is what names the fault."""
    prefix = re.match(_PREFIX, line + " ")
    if not prefix or any(re.search(sign, prefix[0]) for sign in _SIGNS):
        return line
    return line[prefix.end() :].strip()


def _gist(line: str) -> str:
    """What two lines share that say the same of different places. It is empty for a rule or a row of numbers."""
    return re.sub(r"[^\s'\"]*/[^\s'\"]*|[\W\d_]", "", line[: 4 * _LINE_CHARS])


def _around_cause(line: str) -> str:
    cause = re.search(_SIGNS[0], line)
    start = line.rfind(" ", 0, cause.start()) + 1 if cause and cause.end() > _LINE_CHARS // 2 else 0
    return _cut(line[start:] if len(line) > _LINE_CHARS else line, _LINE_CHARS)


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - len(_CUT)] + _CUT


def _within_limit(blocks: list[str]) -> list[str]:
    """The middle goes: what is wrong with the set-up shows first, and what worked comes last."""
    size = sum(len(block) + 1 for block in blocks)
    while size > MAX_CHARS:
        size -= len(blocks.pop(len(blocks) // 2)) + 1
    return blocks
