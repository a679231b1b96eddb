"""Matching a cue against a shell line, a command's output or a file's path.

A cue is plain text, so no match can run long. The tool hook's quick path loads this, so it imports nothing.
"""

KEPT_OUTPUT_CHARS = 500_000  # at each end of a longer output
_MAX_READ_CHARS = 20_000  # of a shell line, here-documents apart
_MAX_ALTERNATIVES = 64
# What may stand before a command without being it.
_KEYWORDS = ("if", "then", "elif", "else", "do", "while", "until", "!", "{")
_WRAPPERS = ("sudo", "env", "time", "timeout", "nohup", "nice", "exec", "xargs", "command")
WRITES = ">"  # the program of a made-up command that stands for a redirection, with the file as its argument
_SHELLS = ("sh", "bash", "zsh")


def commands_of(line: str) -> list[list[str]]:
    """The words of each command that a shell would run for this line. Unbalanced quotes run to its end."""
    commands: list[list[str]] = []
    waiting = _Splitter(line).commands()[::-1]
    while waiting and len(commands) < _MAX_READ_CHARS:
        if words := _without_prefix(waiting.pop()):
            commands.append(words)
            waiting += _run_by(words)
    return commands


def matches_command(cue: str, line: str | list[list[str]]) -> bool:
    """Whether one command starts with the cue's first word and has its others in order. `line` may be split already."""
    first, *others = (next(iter(_Splitter(cue).commands()), []) if '"' in cue or "'" in cue else cue.split()) or [""]
    for program, *arguments in commands_of(line) if isinstance(line, str) else line:
        if any(_is_like(first, name) for name in (program, program.rpartition("/")[2], _unversioned(program))):
            remaining = iter(arguments)
            if all(any(_is_like(word, argument) for argument in remaining) for word in others):
                return True
    return False


def plain_output(output: str) -> str:
    """The text in which an `error` cue is looked for: without colour codes, or the middle of a huge output."""
    if len(output) > 2 * KEPT_OUTPUT_CHARS:
        output = f"{output[:KEPT_OUTPUT_CHARS]}\n{output[-KEPT_OUTPUT_CHARS:]}"
    first, *coded = output.split("\x1b[")
    return first + "".join([piece.lstrip("0123456789;:?")[1:] for piece in coded])


def matches_path(glob: str, path: str) -> bool:
    """Whether the glob names the path, or a folder that holds it. Both start at the repository's root.

    `*` stays within a name, `**` spans folders, and `{a,b}` is either. A lone `*.py` is meant for every folder.
    """
    names = path.split("/")
    for parts in map(_parts_of, _alternatives(glob)):
        reached = {0}  # how many of the names the parts so far can cover
        for part in parts:
            if part == "**":
                reached = set(range(min(reached), len(names) + 1))
            else:
                reached = {at + 1 for at in reached if at < len(names) and _is_like(part, names[at])}
            if not reached:
                break
        if reached and parts:
            return True
    return False


def is_within(glob: str, folder: str) -> bool:
    """Whether the glob names this subfolder of a repository, or only files in it."""
    inside = any("/".join(_parts_of(one)).startswith(f"{folder}/") for one in _alternatives(glob))
    return bool(folder) and (inside or matches_path(glob, folder))


def _parts_of(glob: str) -> list[str]:
    parts = [part for part in glob.replace("\\", "/").split("/") if part not in ("", ".")]
    return ["**", glob] if parts == [glob] and "*" in glob else parts


def _alternatives(glob: str) -> list[str]:
    first, *pieces = glob.split("{")
    globs = [first]
    for piece in pieces:
        choices, closed, rest = piece.partition("}")
        ends = [choice.strip() + rest for choice in choices.split(",")] if closed else ["{" + piece]
        globs = [start + end for start in globs for end in ends][:_MAX_ALTERNATIVES]
    return globs


def _is_like(pattern: str, word: str) -> bool:
    """`*` stands for any characters."""
    if "*" not in pattern:
        return pattern == word
    first, *middle, last = pattern.split("*")
    at = len(first)
    for piece in middle:
        if (at := word.find(piece, at)) < 0:
            return False
        at += len(piece)
    return word.startswith(first) and word.endswith(last) and at <= len(word) - len(last)


def _unversioned(program: str) -> str:
    """`pip` for `.venv/bin/pip3.11`."""
    return program.rpartition("/")[2].rstrip("0123456789.")


def _run_by(words: list[str]) -> list[list[str]]:
    """What a shell or a wrapper such as sudo would run in its turn."""
    if words[0] in _SHELLS:
        options = (at for at, word in enumerate(words[:-1]) if word[:1] == "-" and word[1:2] != "-" and word[-1] == "c")
        return _Splitter(words[at + 1]).commands() if (at := next(options, 0)) else []
    if _unversioned(words[0]) == "python" and words[1:2] == ["-m"]:
        return [words[2:]]
    if words[0] not in _WRAPPERS or words[:2] == ["command", "-v"]:
        return []
    at = 1
    while at < len(words) and (words[at][:1] == "-" or words[at][:1].isdigit()):
        at += 2 if words[at] in ("-u", "-g", "-C", "-I") else 1  # those that take a value
    return [words[at:]]


def _without_prefix(words: list[str]) -> list[str]:
    for at, word in enumerate(words):
        if word not in _KEYWORDS and not ("=" in word and word.partition("=")[0].isidentifier()):
            return words[at:]
    return []


class _Splitter:
    """shlex would do, but it loads `re`, refuses unbalanced quotes, and knows neither `$(…)` nor here-documents."""

    def __init__(self, line: str) -> None:
        self._line, self._at = line, 0
        self._found: list[list[str]] = []
        self._words: list[str] = []
        self._word: str | None = None
        self._quote = ""
        self._is_target = False  # whether the next word is a file that is written to
        self._outer: list[tuple[list[str], str | None, str, str]] = []  # what each open `(` or backtick interrupted
        self._documents: list[str] = []  # the last lines of the here-documents that begin on the next line

    def commands(self) -> list[list[str]]:
        for _ in range(_MAX_READ_CHARS):
            if not (character := self._take()):
                break
            self._read(character)
        while self._outer:
            self._close()
        self._end_command()
        return self._found

    def _read(self, character: str) -> None:
        if character == self._quote:
            self._quote = ""
        elif self._quote == "'":
            self._add(character)
        elif character == "\\":
            if (escaped := self._take()) != "\n":
                self._add(escaped)
        elif self._outer and character == self._outer[-1][3] and not self._quote:
            self._close()
        elif character == "$" and self._skip("(("):  # arithmetic, in which << begins no here-document
            self._at = max(self._at, self._line.find("))", self._at) + 2)
        elif character == "`" or (character == "$" and self._skip("(")) or (character == "(" and not self._quote):
            self._outer.append((self._words, self._word, self._quote, "`" if character == "`" else ")"))
            self._words, self._word, self._quote = [], None, ""
        elif self._quote:
            self._add(character)
        elif character in "'\"":
            self._quote = character
            self._add("")
        elif character == "#" and self._word is None:
            self._at = self._end_of_line()
        elif character == "<" and self._skip("<"):
            self._note_document()
        elif character in "<>":
            self._end_word()
            self._is_target = not self._skip("&") and character == ">"  # 2>&1 ends no command, and names no file
        elif character in ";&|)\n":
            self._end_command()
            if character == "\n":
                self._skip_documents()
        elif character.isspace():
            self._end_word()
        else:
            self._add(character)

    def _note_document(self) -> None:
        self._end_word()
        if not self._skip("<") and (words := self._line[self._at : self._at + 80].lstrip("- ").split()):
            last = words[0].translate({ord(mark): " " for mark in ");&|<>"} | dict.fromkeys(b"'\"\\")).split()
            self._documents += last[:1]

    def _skip_documents(self) -> None:
        for last in self._documents:
            while self._at < len(self._line):
                start, self._at = self._at, self._end_of_line() + 1
                if self._line[start : self._at].strip().rstrip(')"') == last:
                    self._at = self._line.index(last, start) + len(last)
                    break
        self._documents = []

    def _take(self) -> str:
        self._at += 1
        return self._line[self._at - 1 : self._at]

    def _skip(self, wanted: str) -> bool:
        is_next = self._line.startswith(wanted, self._at)
        self._at += is_next
        return is_next

    def _end_of_line(self) -> int:
        end = self._line.find("\n", self._at)
        return len(self._line) if end < 0 else end

    def _add(self, text: str) -> None:
        self._word = (self._word or "") + text

    def _end_word(self) -> None:
        if self._word is not None:
            if self._is_target:
                self._found.append([WRITES, self._word])
            else:
                self._words.append(self._word)
            self._is_target = False
        self._word = None

    def _end_command(self) -> None:
        self._end_word()
        if self._words:
            self._found.append(self._words)
        self._words = []

    def _close(self) -> None:
        self._end_command()
        self._words, self._word, self._quote, _ = self._outer.pop()
