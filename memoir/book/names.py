"""Categories: their names as file names, safe on every system, and those that a new book begins with."""

import re
import unicodedata
from collections.abc import Iterable

from memoir.book.model import MAX_LABEL_CHARS, Category, checked_label
from memoir.errors import InvalidInput
from memoir.text.sentences import encodable
from memoir.text.words import fold

ARCHIVE = "archive"
_FORBIDDEN = r'[<>:"/\\|?*\x00-\x1f]'
_RESERVED = r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?"
_MAX_NAME_BYTES = 200

_NAMES = ("user", "preferences", "projects", "decisions", "self")
_STARTERS = {
    "en": (
        "edit by hand freely",
        "User: Who the user is",
        "Preferences: How the user likes things, and standing rules",
        "Projects: What is being built and where it stands",
        "Decisions: Which directions were chosen, and why",
        "Self: Who the assistant is to this user",
    ),
    "fr": (
        "modifiable à la main",
        "Utilisateur: Qui est l’utilisateur",
        "Préférences: Ses goûts et ses règles permanentes",
        "Projets: Ce qui se construit et où cela en est",
        "Décisions: Les directions choisies, et pourquoi",
        "Assistant: Qui est l’assistant pour cet utilisateur",
    ),
    "de": (
        "darf von Hand bearbeitet werden",
        "Nutzer: Wer der Nutzer ist",
        "Vorlieben: Wie der Nutzer es mag, und feste Regeln",
        "Projekte: Was gebaut wird und wie es darum steht",
        "Entscheidungen: Welche Richtung gewählt wurde, und warum",
        "Assistent: Wer der Assistent für diesen Nutzer ist",
    ),
    "ja": (
        "自由に手で編集できます",
        "ユーザー: ユーザーがどんな人か",
        "好み: ユーザーの好みと、いつも守るルール",
        "プロジェクト: 作っているものと、その現状",
        "決定事項: 選んだ方針と、その理由",
        "アシスタント: このユーザーにとってのアシスタント像",
    ),
    "zh": (
        "可以随时手动编辑",
        "用户: 用户是谁",
        "偏好: 用户的喜好和长期规矩",
        "项目: 正在做什么，进展到哪里",
        "决定: 选定了哪些方向，以及原因",
        "助手: 助手在这位用户面前是谁",
    ),
}
_LANGUAGE_NAMES = {
    "fr": r"^fr\b|french|francais",
    "de": r"^de\b|german|deutsch",
    "ja": r"^j[ap]\b|japanese|日本",
    "zh": r"^zh\b|chinese|mandarin|中文|汉语|漢語",
}


def is_page(file_name: str) -> bool:
    """Editors keep their locks and backups in hidden files. A name that is not text cannot be a category."""
    if not file_name.lower().endswith(".md") or file_name.startswith("."):
        return False
    return file_name.isascii() or encodable(file_name) == file_name


def place_of(path: str) -> tuple[str, bool]:
    """A file's category, and whether it is in the archive. `archive/user~2.md` continues `archive/user.md`."""
    folder, _, file_name = path.rpartition("/")
    return (re.sub(r"~\d+$", "", file_name[:-3]), True) if folder else (file_name[:-3], False)


def name_key(name: str) -> str:
    """Equal for names that some file system takes for the same file."""
    return unicodedata.normalize("NFC", name).casefold()


def find_category(wanted: str, categories: Iterable[Category]) -> Category | None:
    """By its exact name or title, then by either in any letter case."""
    key = name_key(wanted.strip().removesuffix(".md"))
    matches = [c for c in categories if key in (name_key(c.name), name_key(c.title))]
    return min(matches, key=lambda c: (c.name != wanted, c.title != wanted, name_key(c.name) != key), default=None)


def checked_name(name: str) -> str:
    """A category name that the owner chose. One that cannot be a file name is refused rather than altered."""
    name = checked_label(name, "category").removesuffix(".md")
    if not name:
        raise InvalidInput("the category is empty", "empty")
    if re.search(rf"{_FORBIDDEN}|^\.|\.$|~\d+$", name) or re.fullmatch(_RESERVED, name):
        raise InvalidInput(
            f"{name!r} cannot be a category: it must be a plain file name, "
            'with none of < > : " / \\ | ? *, no dot at either end, and not a device name such as con'
        )
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise InvalidInput(f"the category takes {len(name.encode())} bytes; the limit is {_MAX_NAME_BYTES}")
    return name


def name_for(title: str, taken: Iterable[str]) -> str:
    """A safe, unused name for a title that a model or an import chose."""
    stem = re.sub(r"\W+", "-", name_key(title)).strip("-")[: MAX_LABEL_CHARS // 2] or "notes"
    # Agents load these files as instructions, which a model's memory must never become.
    if re.fullmatch(f"{_RESERVED}|agents|claude|gemini", stem):
        stem += "-notes"
    used = {name_key(name) for name in taken}
    candidates = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(used) + 2))
    return next(name for name in candidates if name not in used)


def starters(language: str) -> list[Category]:
    """In the language given by code or by name; in English for any other."""
    wanted = fold(language).replace("_", "-")
    code = next((code for code, names in _LANGUAGE_NAMES.items() if re.search(names, wanted)), "en")
    hint, *lines = _STARTERS[code]
    parts = (line.split(": ") for line in lines)
    return [Category(n, title, f"{about} · {hint}") for n, (title, about) in zip(_NAMES, parts, strict=True)]
