"""What a book is made of."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from memoir.errors import InvalidInput
from memoir.text.message import digest
from memoir.text.plain_data import fields_of
from memoir.text.secrets import holds_secret
from memoir.text.sentences import encodable, one_line
from memoir.text.times import DAY, read_day, start_of

MAX_ENTRY_CHARS = 400
MAX_PROCEDURE_CHARS = 2000
MAX_LABEL_CHARS = 80
MAX_TAGS = 12
MAX_PINS = 5  # of one category, before the owner is warned
_CONTROL = r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]"
WEIGHTS = {"high": 1.0, "med": 0.5, "low": 0.3}

# The values of `src` that memoir acts on.
TYPED = "hand"  # the owner typed the line into a file
CAPTURED = "rules"  # the rules copied it, and no rewrite has kept it yet
REWRITE = "rewrite"
AUTO_TAG = "auto"
CONFLICT_TAG = "conflict"  # changed on two machines, and left for the owner to settle

PUBLIC_FIELDS = (
    *"id text category section conf imp pin at src said tags archived project found until".split(),
    *"run error path stop branch".split(),
)
LIST_FIELDS = ("run", "error", "path", "replaces", "about")  # in a comment, such a key stands once for each value

Stop = bool | Literal["unasked"]

HALF_LIFE = 30 * DAY
FAINTEST = 0.05


class Link(NamedTuple):
    target: str
    kind: str = ""
    strength: float = 1.0
    at: str = ""

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Entry(NamedTuple):
    """One memory. Read it by attribute: later releases may add fields."""

    id: str
    text: str
    category: str
    section: str = ""
    conf: str = "med"
    imp: int = 3
    pin: bool = False
    at: str = ""
    src: str = ""
    said: str = ""
    tags: tuple[str, ...] = ()
    archived: bool = False
    links: tuple[Link, ...] = ()
    extra: tuple[str, ...] = ()  # metadata that memoir does not know, as it was written
    project: str = ""  # the key of the project that its place belongs to; empty if it is personal
    found: str = ""  # for a finding, the passage of an assistant's message that it rests on
    until: str = ""  # the last day on which it holds
    # Its cues: it is given when the agent runs such a command, meets such an error or touches such a file.
    run: tuple[str, ...] = ()
    error: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    stop: Stop = False  # whether it holds a matching call back once
    branch: str = ""  # `name@commit`, while it holds only on a branch that is not merged
    replaces: tuple[str, ...] = ()  # the entries that hold in its place on other branches
    about: tuple[str, ...] = ()  # the repository's files whose change may outdate it

    def has_ended(self, day: str) -> bool:
        return bool(self.until) and self.until < day

    @property
    def is_users(self) -> bool:
        """Whether the user said, typed or noted it, as against an agent's finding or a model's guess."""
        return not self.found and bool(self.said or self.conf == "high" or self.src in (TYPED, "user"))

    def as_typed(self, text: str) -> "Entry":
        """The entry in the owner's own words, without the evidence that its old text rested on."""
        tags = tuple(tag for tag in self.tags if tag != AUTO_TAG)
        return self._replace(text=text, conf="high", src=TYPED, said="", found="", tags=tags)

    def to_dict(self) -> dict[str, Any]:
        """The entry as `--json` prints it."""
        fields = ((field, getattr(self, field)) for field in PUBLIC_FIELDS)
        return {field: list(value) if isinstance(value, tuple) else value for field, value in fields}

    @classmethod
    def from_json(cls, values: list[Any]) -> "Entry":
        """From all its fields in order, as JSON gives them back: with lists for tuples."""
        for at in _SEQUENCES:
            values[at] = tuple(values[at])
        entry = cls._make(values)
        return entry._replace(links=tuple(map(Link._make, entry.links))) if entry.links else entry


_SEQUENCES = [Entry._fields.index(field) for field in ("tags", "links", "extra", *LIST_FIELDS)]


class Category(NamedTuple):
    name: str  # the file name without ".md"
    title: str
    description: str = ""


Entries = dict[str, Entry]


def is_same(one: Entry | None, other: Entry | None) -> bool:
    """Equal but for `project`, which follows from the place and changes with the project's key."""
    return one == other or (one is not None and other is not None and one._replace(project=other.project) == other)


def derive_id(*parts: object) -> str:
    return digest(*(normalize("NFC", str(part)).replace("\xa0", " ") for part in parts), size=4)


def steps_in(text: str) -> int:
    """How many steps are nested under the first line. With any, the entry is a procedure."""
    return len(re.findall(r"\n[ \t]*(?:[-*+]|\d{1,3}[.)]) ", text)) if "\n" in text else 0


def has_layout(text: str) -> bool:
    """Whether its lines mean something, as in a list, YAML or code, and are not just prose that was wrapped."""
    return "\n" in text and bool(steps_in(text) or re.search(r":\n|\n(?:[ \t]|```|~~~)", text))


def checked_text(text: str, old: str = "") -> str:
    """An entry's text in its stored form, or the reason why it cannot be one. Its lines keep their indentation.

    `old` is the text that the owner is editing. If they typed that past the limit, it may stay so long.
    """
    limit = MAX_PROCEDURE_CHARS if steps_in(text[:MAX_PROCEDURE_CHARS]) else MAX_ENTRY_CHARS
    limit += len(old) if len(old) > limit else 0
    if len(text) < 100 * limit:
        lines, known = re.split(r"\r\n|\r|\n", encodable(text).strip()), set(old.split("\n"))
        lines = [line if line in known else re.sub(_CONTROL, " ", line).rstrip() for line in lines]
        text = "\n".join(filter(None, lines)).strip() if lines[1:] or old else one_line(lines[0])
    if not text:
        raise InvalidInput("the text is empty", "empty")
    if len(text) > limit:
        raise InvalidInput(
            f"the text has {len(text)} characters; the limit is {limit}", "too-long", size=len(text), limit=limit
        )
    if holds_secret(text):
        raise InvalidInput("the text holds a secret or <private> text, which memoir does not store", "secret")
    return text


def checked_until(day: str) -> str:
    """The last day of an entry in ISO form, or "" for none."""
    try:
        until = read_day(day.strip()) if day.strip() else ""
    except InvalidInput as error:
        raise InvalidInput(f"until: {error}", "bad-date") from None
    if until and start_of(until) is None:
        raise InvalidInput(f"until: {day!r} is not a date; write it as YYYY-MM-DD, like 2026-10-09", "bad-date")
    return until


def checked_label(label: str, what: str) -> str:
    """A title, section, tag or link kind in its stored form."""
    label = one_line(encodable(label))
    if len(label) > MAX_LABEL_CHARS:
        raise InvalidInput(
            f"the {what} has {len(label)} characters; the limit is {MAX_LABEL_CHARS}",
            "label-too-long",
            size=len(label),
            limit=MAX_LABEL_CHARS,
        )
    if holds_secret(label):
        raise InvalidInput(f"the {what} holds a secret, which memoir does not store", "secret")
    return label


def checked_tags(tags: str | Iterable[str]) -> tuple[str, ...]:
    tags = [tags] if isinstance(tags, str) else tags
    parts = (checked_label(part, "tag") for tag in tags for part in tag.replace("，", ",").split(","))
    found = tuple(dict.fromkeys(filter(None, parts)))
    if len(found) > MAX_TAGS:
        raise InvalidInput(f"{len(found)} tags were given; the limit is {MAX_TAGS}", "too-many-tags", limit=MAX_TAGS)
    return found


def checked_importance(imp: int) -> int:
    if isinstance(imp, bool) or imp not in range(1, 6):
        raise InvalidInput(f"importance is a whole number from 1 to 5, not {imp!r}")
    return int(imp)


def checked_confidence(conf: str) -> str:
    if conf.lower() not in WEIGHTS:
        raise InvalidInput(f"confidence is high, med or low, not {conf!r}")
    return conf.lower()


def strength(link: Link, now: float) -> float:
    """What is left of the link, or 0 once it is too faint to count. One without a date does not fade."""
    age = max(0.0, now - (start_of(link.at) or now))
    left: float = link.strength * 0.5 ** (age // DAY * DAY / HALF_LIFE)
    return left if left >= FAINTEST else 0.0


def pruned(links: tuple[Link, ...], source: str, exists: Callable[[str], bool], now: float) -> tuple[Link, ...]:
    """The newest link to each target, without faded, dangling and self-links."""
    alive = (link for link in links if link.target != source and strength(link, now) and exists(link.target))
    return tuple({link.target: link for link in alive}.values())


def pin_warnings(pinned_categories: list[str]) -> list[str]:
    crowded = ((name, count) for name, count in Counter(pinned_categories).items() if count > MAX_PINS)
    return [f"{name} has {count} pins; more than {MAX_PINS} crowd the rest out of the index" for name, count in crowded]


def most_shown(book: list[Entry]) -> int:
    """The most entries that one rewrite is shown: the personal ones, and those of the largest project."""
    sizes = Counter(entry.project for entry in book)
    return sizes.pop("", 0) + max(sizes.values(), default=0)
