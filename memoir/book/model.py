"""What a book is made of."""

from typing import Any, NamedTuple
from unicodedata import normalize

from memoir.errors import InvalidInput
from memoir.text.message import digest
from memoir.text.secrets import holds_secret
from memoir.text.sentences import encodable, one_line

MAX_ENTRY_CHARS = 400
MAX_LABEL_CHARS = 80
MAX_TAGS = 12
WEIGHTS = {"high": 1.0, "med": 0.5, "low": 0.3}

# The values of `src` that memoir acts on.
TYPED = "hand"  # the owner typed the line into a file
CAPTURED = "rules"  # the rules copied it, and no rewrite has kept it yet
REWRITE = "rewrite"
AUTO_TAG = "auto"
CONFLICT_TAG = "conflict"  # changed on two machines, and left for the owner to settle

PUBLIC_FIELDS = tuple("id text category section conf imp pin at src said tags archived".split())


class Link(NamedTuple):
    target: str
    kind: str = ""
    strength: float = 1.0
    at: str = ""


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

    def to_dict(self) -> dict[str, Any]:
        """The entry as `--json` prints it."""
        return {field: getattr(self, field) for field in PUBLIC_FIELDS} | {"tags": list(self.tags)}


class Category(NamedTuple):
    name: str  # the file name without ".md"
    title: str
    description: str = ""


Entries = dict[str, Entry]


def derive_id(*parts: object) -> str:
    return digest(*(normalize("NFC", str(part)).replace("\xa0", " ") for part in parts), size=4)


def checked_text(text: str) -> str:
    """An entry's text in its stored form, or the reason why it cannot be one."""
    if len(text) > 100 * MAX_ENTRY_CHARS:
        raise InvalidInput(f"the text has {len(text)} characters; the limit is {MAX_ENTRY_CHARS}")
    text = "\n".join(filter(None, map(one_line, encodable(text).splitlines())))
    if not text:
        raise InvalidInput("the text is empty")
    if len(text) > MAX_ENTRY_CHARS:
        raise InvalidInput(f"the text has {len(text)} characters; the limit is {MAX_ENTRY_CHARS}")
    if holds_secret(text):
        raise InvalidInput("the text holds a secret or <private> text, which memoir does not store")
    return text


def checked_label(label: str, what: str) -> str:
    """A title, section, tag or link kind in its stored form."""
    label = one_line(encodable(label))
    if len(label) > MAX_LABEL_CHARS:
        raise InvalidInput(f"the {what} has {len(label)} characters; the limit is {MAX_LABEL_CHARS}")
    if holds_secret(label):
        raise InvalidInput(f"the {what} holds a secret, which memoir does not store")
    return label


def checked_tags(tags: list[str]) -> tuple[str, ...]:
    parts = (checked_label(part, "tag") for tag in tags for part in tag.replace("，", ",").split(","))
    found = tuple(dict.fromkeys(filter(None, parts)))
    if len(found) > MAX_TAGS:
        raise InvalidInput(f"{len(found)} tags were given; the limit is {MAX_TAGS}")
    return found


def checked_importance(imp: int) -> int:
    if isinstance(imp, bool) or imp not in range(1, 6):
        raise InvalidInput(f"importance is a whole number from 1 to 5, not {imp!r}")
    return int(imp)


def checked_confidence(conf: str) -> str:
    if conf.lower() not in WEIGHTS:
        raise InvalidInput(f"confidence is high, med or low, not {conf!r}")
    return conf.lower()
