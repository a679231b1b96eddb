"""`.settings.json`: what can be set, to what, and where each value comes from."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from memoir.errors import InvalidInput, Refused
from memoir.store.files import read_bytes, replace, storage_errors
from memoir.store.layout import Layout
from memoir.text.secrets import holds_secret


class Spec(NamedTuple):
    default: Any
    about: str
    bounds: tuple[int, int] = (0, 0)
    choices: tuple[str, ...] = ()


LOCALES = ("en", "fr", "de", "ja", "zh")
EFFORTS = ("off", "none", "minimal", "low", "medium", "high", "max")
SPECS = {
    "enabled": Spec(True, "the master switch"),
    "model": Spec("", "a litellm model string, or host/HOST; empty for the rules alone"),
    "apiBase": Spec("", "the address of the model's server"),
    "locale": Spec("", "the language of the page and of starter categories", choices=LOCALES),
    "memoryLanguage": Spec("", "the language that the model writes in; empty for the user's"),
    "injectIndex": Spec(True, "inject an index of the book at session start"),
    "maxInjectEntries": Spec(100, "entries in that index", (0, 200)),
    "maxMemories": Spec(5, "entries injected with a message", (0, 50)),
    "budgetTokens": Spec(400, "tokens injected with a message", (120, 2000)),
    "snapshot": Spec(True, "tell a new session what the last one was about"),
    "reminders": Spec(True, "give an entry when its cue comes up during a turn, and let `stop` hold a call back"),
    "learnFromWork": Spec(False, "record failed commands and what mended them, and show the model changed code"),
    "keepConversations": Spec(False, "keep each conversation as a file that can be searched"),
    "conversationDays": Spec(0, "days for which a conversation is kept; 0 for good", (0, 36_500)),
    "semantic": Spec(False, "search by meaning too"),
    "semanticModel": Spec("", "the embedding model: a hub name or a folder; empty for the default"),
    "semanticReranker": Spec("", "the cross-encoder: a hub name, a folder or none; empty for the default"),
    "autoDistill": Spec(True, "rewrite in the background after turns"),
    "approve": Spec(False, "hold all that a model or the rules propose for `memoir review`"),
    "distillDebounceMs": Spec(20_000, "quiet time before a rewrite", (0, 3_600_000)),
    "distillMinChars": Spec(400, "new text needed for a background rewrite", (0, 1_000_000)),
    "distillMaxItems": Spec(60, "personal entries above which code archives", (1, 1000)),
    "distillMaxTokens": Spec(8000, "the least output budget of a rewrite", (16, 1_000_000)),
    "distillReasoningEffort": Spec("off", "how much the model reasons; none sends no such parameter", choices=EFFORTS),
    "distillTimeoutMs": Spec(180_000, "how long a model may take", (100, 3_600_000)),
    "distillChunkChars": Spec(24_000, "conversation sent in one call", (500, 1_000_000)),
    "pageEntryLimit": Spec(12, "entries in a personal category above which the model must tidy", (1, 1000)),
    "bookEntryLimit": Spec(40, "personal entries above which the model must tidy", (1, 1000)),
    "projectEntryLimit": Spec(80, "entries of one project above which the model must tidy", (1, 1000)),
    "maxRewritesPerDay": Spec(100, "background rewrites a day", (0, 100_000)),
    "autoExtract": Spec(True, "let the rules copy the user's statements"),
    "autoExtractMax": Spec(120, "entries from the rules that the book holds", (1, 1000)),
    "excludeProjects": Spec([], "repositories in which memoir is off, by folder, name or remote; * is a wildcard"),
    "autoSync": Spec(False, "sync at session start and after each rewrite"),
    "pet": Spec(False, "the companion's voices"),
    "drawModel": Spec("", "a litellm image model; empty for no drawing"),
    "drawSize": Spec("1024x1024", "the size of a drawing"),
}
# What decides the book's size and language travels with `sync`, or each machine would reshape it in its own way.
BOOK_SHAPING = (
    "memoryLanguage",
    "distillMaxItems",
    "pageEntryLimit",
    "bookEntryLimit",
    "projectEntryLimit",
    "autoExtractMax",
)
SWITCHED_OFF = "memoir is switched off"
_OVERRIDES = {"model": "MEMOIR_MODEL", "apiBase": "MEMOIR_API_BASE"}
_BOOLEANS = dict.fromkeys(("true", "on", "yes", "1"), True) | dict.fromkeys(("false", "off", "no", "0"), False)
_SHAPES = {
    "apiBase": (r"https?://\S+", "an http or https address"),
    "drawSize": (r"\d+x\d+|auto", "like 1024x1024"),
}


class Settings(Mapping[str, Any]):
    """A book's settings. Each look-up reads the file, so a change holds at once."""

    def __init__(self, layout: Layout, arguments: Mapping[str, Any] | None = None) -> None:
        self._layout = layout
        self._arguments = {key: checked(key, value) for key, value in (arguments or {}).items() if value}

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(SPECS)

    def __len__(self) -> int:
        return len(SPECS)

    def to_dict(self) -> dict[str, Any]:
        """Every value, from one reading of the file."""
        return {key: value for key, (value, _) in self._resolved().items()}

    def describe(self) -> list[dict[str, Any]]:
        """Each setting with its value, its origin and what it is for."""
        return [
            {"key": key, "value": value, "origin": origin, "about": SPECS[key].about}
            for key, (value, origin) in self._resolved().items()
        ]

    def set(self, key: str, value: Any) -> None:
        """Validate and store a value; None goes back to the default."""
        self.update({key: value})

    def update(self, values: Mapping[str, Any]) -> None:
        """Set several values, all or none."""
        from memoir.store.exclusions import as_stored
        from memoir.store.locks import locked

        changes = {known_key(key): value for key, value in values.items()}
        if isinstance(patterns := _items(changes.get("excludeProjects")), list):
            changes["excludeProjects"] = [as_stored(one) if isinstance(one, str) else one for one in patterns]
        changes = {key: None if value is None else checked(key, value) for key, value in changes.items()}
        with storage_errors(), locked(self._layout):
            stored = {k: v for k, v in (self._stored() | changes).items() if v is not None or k not in changes}
            replace(self._layout.settings, json.dumps(stored, indent=2, ensure_ascii=False).encode() + b"\n")

    def _stored(self) -> dict[str, Any]:
        path = self._layout.settings
        try:
            with storage_errors():
                content = read_bytes(path)
            stored = {} if content is None else json.loads(content)
        except json.JSONDecodeError as error:
            raise InvalidInput(
                f"{path}, line {error.lineno}: {error.msg}; mend or delete the file",
                "bad-settings-file",
                file=str(path),
            ) from None
        except (ValueError, RecursionError):
            raise InvalidInput(
                f"{path} is not JSON in UTF-8; mend or delete the file", "bad-settings-file", file=str(path)
            ) from None
        if not isinstance(stored, dict):
            raise InvalidInput(
                f"{path} must hold a JSON object; mend or delete the file", "bad-settings-file", file=str(path)
            )
        return stored

    def _resolved(self) -> dict[str, tuple[Any, str]]:
        resolved = {key: (spec.default, "default") for key, spec in SPECS.items()}
        resolved["locale"] = (_system_locale(), "system")
        for key, value in self._stored().items():
            if key in SPECS and value is not None and (value != "" or not SPECS[key].choices):
                try:
                    resolved[key] = (checked(key, value), "file")
                except InvalidInput as error:
                    raise InvalidInput(f"{self._layout.settings}: {error}") from None
        for key, variable in _OVERRIDES.items():
            if value := os.environ.get(variable):
                resolved[key] = (checked(key, value), variable)
        if _BOOLEANS.get(os.environ.get("MEMOIR_OFF", "").lower()):
            resolved["enabled"] = (False, "MEMOIR_OFF")
        return resolved | {key: (value, "argument") for key, value in self._arguments.items()}


def require_enabled(settings: Mapping[str, Any]) -> None:
    if not settings["enabled"]:
        by_variable = _BOOLEANS.get(os.environ.get("MEMOIR_OFF", "").lower())
        remedy = "unset MEMOIR_OFF" if by_variable else "run `memoir config set enabled true`"
        raise Refused(f"{SWITCHED_OFF}; to switch it on, {remedy}", "switched-off")


def known_key(key: str) -> str:
    found = next((name for name in SPECS if name.lower() == key.lower()), None)
    if found is None:
        from difflib import get_close_matches

        hint = "".join(f"; did you mean {name}?" for name in get_close_matches(key, SPECS, n=1))
        raise InvalidInput(f"there is no setting {key!r}{hint}")
    return found


def checked(key: str, value: Any) -> Any:
    """The value in its setting's type. Text is read as the command line would read it."""
    spec = SPECS[key]
    spelling = str(value).strip()
    if isinstance(spec.default, bool):
        if spelling.lower() in _BOOLEANS:
            return _BOOLEANS[spelling.lower()]
        expected = "true or false"
    elif isinstance(spec.default, int):
        if _is_whole(value) and spec.bounds[0] <= int(value) <= spec.bounds[1]:
            return int(value)
        least, most = spec.bounds
        message = f"{key} must be a whole number from {least} to {most}, in plain digits, not {value!r}"
        raise InvalidInput(message, "bad-number", least=least, most=most)
    elif isinstance(spec.default, list):
        items = _items(value)
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            from memoir.store.exclusions import checked_pattern

            return [checked_pattern(item.strip()) for item in items if item.strip()]
        expected = "a list of texts"
    elif spec.choices:
        if spelling.lower() in spec.choices:
            return spelling.lower()
        expected = "one of " + ", ".join(spec.choices)
    else:
        if isinstance(value, str) and holds_secret(value):
            raise InvalidInput(f"{key} must not hold a key or password; keys belong in the environment", "secret")
        shape, expected = _SHAPES.get(key, (r".{1,500}", "one line of text"))
        if isinstance(value, str) and (not spelling or re.fullmatch(shape, spelling)):
            return spelling
    raise InvalidInput(f"{key} must be {expected}, not {value!r}", "bad-address" if key == "apiBase" else "")


def _items(value: Any) -> Any:
    """A list as it is typed: with commas or on several lines, perhaps in the brackets and quotes of JSON."""
    if not isinstance(value, str):
        return value
    spelling = value.strip()
    if re.fullmatch(r"(?s)\[[^][]*\]|\[\s*[\"'].*\]", spelling):
        spelling = spelling[1:-1]
    return [item.strip().strip("\"'") for item in re.split(r"[,，\n]", spelling)]


def _is_whole(value: Any) -> bool:
    """Typed, it must be plain digits: "1.000" is one to some people and a thousand to others."""
    if isinstance(value, str):
        return re.fullmatch(r"[0-9]{1,12}", value.strip()) is not None
    return type(value) is int


def _system_locale() -> str:
    names = (os.environ.get(variable, "") for variable in ("LC_ALL", "LC_MESSAGES", "LANG"))
    language = next(filter(None, names), "")[:2].lower()
    return language if language in LOCALES else "en"
