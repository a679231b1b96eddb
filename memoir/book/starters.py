"""The categories that a new book begins with."""

import re

from memoir.book.model import Category
from memoir.text.words import fold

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


def starters(language: str) -> list[Category]:
    """In the language given by code or by name; in English for any other."""
    wanted = fold(language).replace("_", "-")
    code = next((code for code, names in _LANGUAGE_NAMES.items() if re.search(names, wanted)), "en")
    hint, *lines = _STARTERS[code]
    parts = (line.split(": ") for line in lines)
    return [Category(n, title, f"{about} · {hint}") for n, (title, about) in zip(_NAMES, parts, strict=True)]
