"""The files, scripts and names that an entry gives, and finding them in a repository's files."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from memoir.repository.git import Repository

FILE, SCRIPT, WORD = "file", "script", "word"

_TOKEN = re.compile(r"[\w@./À-ɏ-]+", re.ASCII)  # Latin letters only, as Chinese has no space before a name
_QUOTED = re.compile(r"`([^`\n]+)`")
# Outside backticks, only what could be no ordinary word.
_CODE_SHAPED = re.compile(r"\w_\w|^[a-z]{2,}[A-Z]|^--\w|\w{2}\.[a-z]{1,5}$|\w/.*\w/|^\.\w")
_SCRIPT_CALL = re.compile(
    r"\b(?:(?:npm|pnpm|yarn|bun) run|deno task|composer run|make|just|npm(?= test| start)"
    r"|(?:bun(?! test| build)|pnpm|yarn)(?! (?:install|add|update|publish|pack|version|audit|link)(?![\w:.-])))"
    r" +(\w[\w:.-]*\w)"
)
_MANIFEST = re.compile(r"(?i)(?:^|/)(?:(?:package|deno|composer)\.json|(?:gnu)?makefile|\.?justfile|[^/]+\.mk)$")
_TARGETS = re.compile(r"(?m)^@?(\w[^:#\n]*):(?!=)")
# These keep a name long after the code has dropped it.
_CHRONICLE = re.compile(
    r"(?i)(?:^|/)(?:(?:change(?:log|s)|history|news|release[-_]?notes)(?:\.(?:md|rst|txt))?$|\.changeset/.*\.md$"
    r"|[^/]*[.-]lock(?:\.json|\.yaml)?$|go\.sum$)"
)
_PROSE = re.compile(r"(?i)\.(?:mdx?|rst|txt|adoc)$")
_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI|QWEN|copilot-instructions)\.md$|\.(?:claude|cursor)/rules/|\.cursorrules$)"
)
# "Use bun, not `vitest`" is not outdated when that name goes.
_REJECTS_NEXT = re.compile(
    r"(?i)(?:(?:\b(?:not|never|no|instead of|rather than|formerly|previously|old|former|legacy|replac\w+"
    r"|avoid|nicht|statt|pas)|n't)(?: (?:use|used|using|run|call|the|an?|from|more))*"
    r"|(?:moved|migrated|switched|renamed)[^.;]* from|(?:不要|不再|别|不)使?用?)[ :]*$"
)
# Nor is a clause that tells of a removal, up to where it names a successor.
_REMOVAL = re.compile(
    r"(?i)(?<!never )(?<!not )(?<!not be )(?<!never be )\b(?:deleted|removed|dropped|gone|renamed|replaced|moved"
    r"|retired|deprecated|superseded|obsolete|entfernt|gelöscht|supprimée?s?)\b"
    r"|\b(?:no longer|any ?more|removal of|rid of|(?:ripped|taken|took|phased) out|(?:merged|folded|inlined) into)\b"
    r"|(?:\bnot|\bnever|n't) (?:\w+ )?(?:exist|re-?(?:add|introduc|creat|stor)|resurrect|(?:bring|brought|come|add|put)"
    r"\b.*\bback\b)|[已被](?:删除|移除)|(?:删除|移除)了|削除"
)
_SUCCESSOR = re.compile(
    r"(?i)\b(?:(?:renamed|moved)\b.*? to|(?:replaced|superseded)\b.*? (?:by|with)|into|in favou?r of) |ed by "
)
_CLAUSE_END = re.compile(r"(?i)[.;!?](?:\s|$)|[\n。；]| [—–] |,? (?:because|but)\b|, (?:so|since|as|and (?!_))\b")
_SPACED = re.sub(rb"\W", b" ", bytes(range(256)))
_COMMON = b"etaoinsrl" + re.sub(rb"[^\W_]", b"", bytes(range(256)))
_SHORTEST = 3
_FEW = 60


class Name(NamedTuple):
    kind: str
    text: str


def names_in(text: str) -> list[Name]:
    """Those that the text speaks of as existing, files first. A word that may be a file is also listed as one."""
    found: list[Name] = []
    removals = list(_removals_in(text))
    for part in re.finditer(rf"{_QUOTED.pattern}|{_TOKEN.pattern}", text, re.ASCII):
        at = part.start()
        if _REJECTS_NEXT.search(text[max(at - 80, 0) : at]) or any(at in stretch for stretch in removals):
            continue
        if part[1]:
            found += [Name(SCRIPT, script) for script in _SCRIPT_CALL.findall(part[1])]
            found += [Name(FILE, _trimmed(part[1])), *_names_of(_TOKEN.findall(part[1]), is_alone=" " not in part[1])]
        elif _CODE_SHAPED.search(part[0].rstrip(".")):
            found += _names_of([part[0]], is_alone=False)
    found = [name for name in dict.fromkeys(found) if len(name.text) >= _SHORTEST and re.search("[^\\W\\d]", name.text)]
    return sorted(found, key=lambda name: (FILE, SCRIPT, WORD).index(name.kind))


def files_in(text: str) -> set[str]:
    """All that has the form of a file's name, whether the text says that it exists or that it is gone."""
    return {name for name in map(_trimmed, _TOKEN.findall(text)) if "." in name or "/" in name}


def _removals_in(text: str) -> Iterator[range]:
    """The stretches that tell of what is gone."""
    prose = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)
    for start, end in pairwise([0, *(found.end() for found in _CLAUSE_END.finditer(prose)), len(prose)]):
        if removal := _REMOVAL.search(prose, start, end):
            successor = _SUCCESSOR.search(prose, removal.start(), end)
            yield range(start, successor.end() if successor else end)


def _names_of(tokens: list[str], is_alone: bool) -> Iterator[Name]:
    for token in map(_trimmed, tokens):
        if is_alone or "/" in token or "." in token:
            yield Name(FILE, token)
        if "/" in token.rstrip("/"):
            yield Name(WORD, token)
        elif "/" not in token:
            yield from (Name(WORD, word) for word in token.split("."))


def _trimmed(token: str) -> str:
    return token.rstrip(".-").removeprefix("./").lstrip("/")


class Paths:
    """Files and their folders, found by the end of their path: `config.ts` names `src/config.ts`."""

    def __init__(self, files: Iterable[str]) -> None:
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for path in files:
            while path:
                folder, _, name = path.rpartition("/")
                if path in self._by_name[name]:
                    break
                self._by_name[name].add(path)
                path = folder

    def named(self, name: str) -> list[str]:
        name = name.rstrip("/")
        paths = self._by_name.get(name.rpartition("/")[2], ())
        return [name] if name in paths else sorted(path for path in paths if path.endswith(f"/{name}"))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path)) and not is_instructions(path)


def is_instructions(path: str) -> bool:
    """Whether agents are given this file."""
    return bool(_INSTRUCTIONS.search(path))


def is_chronicle(path: str) -> bool:
    return bool(_CHRONICLE.search(path))


def find_names(repository: Repository, names: Collection[Name], files: Iterable[tuple[str, str]]) -> dict[Name, str]:
    """For each script and word, the first of these files that has it. Each is given as its path and content id."""
    scripts = {name for name in names if name.kind == SCRIPT}
    words = _Words(name for name in names if name.kind == WORD)
    if not (words or scripts):
        return {}
    paths = {id: path for path, id in files if (words or _MANIFEST.search(path)) and not is_chronicle(path)}
    found: dict[Name, str] = {}
    for id, content in repository.contents(paths):
        here = scripts & _scripts_in(paths[id], content) if scripts and _MANIFEST.search(paths[id]) else set()
        scripts -= here
        found |= dict.fromkeys([*here, *words.take_from(content)], paths[id])
        if not (words or scripts):
            break
    return found


class _Words:
    """The words that are still sought. Every file of a large repository may be searched, so a quick test comes first.

    A few words are looked for in the file without its commonest letters, which is a third as long. For many, the
    file is split into words once.
    """

    def __init__(self, names: Iterable[Name]) -> None:
        names = list(names)
        self._are_few = len(names) <= _FEW
        self._by_sign: dict[bytes, set[Name]] = defaultdict(set)
        for name in names:
            word = name.text.encode()
            sign = word.translate(None, _COMMON) if self._are_few else max(word.translate(_SPACED).split(), key=len)
            self._by_sign[sign].add(name)
        self._signs = set(self._by_sign)

    def __bool__(self) -> bool:
        return bool(self._signs)

    def take_from(self, content: bytes) -> set[Name]:
        if self._are_few:
            short = content.translate(None, _COMMON)
            signs = {sign for sign in self._signs if sign in short}
        else:
            signs = self._signs.intersection(content.translate(_SPACED).split())
        found = {name for sign in signs for name in self._by_sign[sign] if has_word(content, name.text.encode())}
        for sign in signs:
            self._by_sign[sign] -= found
        self._signs -= {sign for sign in signs if not self._by_sign[sign]}
        return found


def has_word(content: bytes, word: bytes) -> bool:
    """A flag counts without its dashes too, as many programs declare it."""
    word = word.lstrip(b"-")
    return (
        word in content and re.search(rb"%s(?<!\w%s)(?!\w)" % (re.escape(word), re.escape(word)), content) is not None
    )


def _scripts_in(path: str, content: bytes) -> set[Name]:
    scripts = []
    if path.endswith(".json"):
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            manifest = json.loads(content)
            scripts = [*manifest.get("scripts", ()), *manifest.get("tasks", ())]
    else:
        scripts = " ".join(_TARGETS.findall(content.decode(errors="replace"))).split()
    return {Name(SCRIPT, str(script)) for script in scripts}
