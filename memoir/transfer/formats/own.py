"""What memoir wrote: a JSON or Markdown export, or a page of another book. Ids and metadata are kept."""

import re
from typing import Any

from memoir.book.comment import COMMENT, read_fields, write_comment
from memoir.book.cues import KINDS, checked_cues
from memoir.book.model import LIST_FIELDS, Category, Entry, Link, checked_confidence, checked_importance, checked_until
from memoir.book.parser import parse
from memoir.book.projects import keys_of
from memoir.errors import InvalidInput
from memoir.text.secrets import holds_secret, mask
from memoir.text.sentences import encodable, one_line
from memoir.text.times import read_day
from memoir.transfer.formats.source import Found, Source, label, without_codes

VERSION = 2  # 1 had no project pages
ARCHIVE_HEADING = "Archive: "
_FIELDS: dict[str, type] = dict.fromkeys(("id", "text", "category", "section", "conf", "at", "src", "said"), str)
_FIELDS |= dict.fromkeys(("project", "found", "until", "branch"), str) | dict.fromkeys(LIST_FIELDS, list)
_FIELDS |= {"imp": int, "pin": bool, "archived": bool, "tags": list, "links": list, "extra": list, "stop": object}


def read_export(source: Source, name: str, document: dict[str, Any]) -> None:
    if str(document["memoir"]) not in ("1", str(VERSION)):
        raise InvalidInput(f"{name} is an export of another version of memoir; this one reads formats 1 and {VERSION}")
    source.format = "memoir"
    try:
        for about in document.get("categories") or ():
            name_, title, description = (_line(about.get(key) or "") for key in Category._fields)
            source.categories[name_] = Category(name_, title or name_, description)
            for section, keys in (about.get("projects") or {}).items():
                if keys_of(_line(keys)):
                    source.projects[name_, _line(section)] = ",".join(keys_of(_line(keys)))
        records = [dict(record) for record in document["entries"]]
    except (AttributeError, TypeError, ValueError):
        raise InvalidInput(f"{name}: `categories` and `entries` must be lists of objects, as exported") from None
    for number, record in enumerate(records, 1):
        where = f"{name}, entry {number}"
        with source.skipping(where, record.get("text")):
            entry = _entry(record)
            if "project" not in record:  # as exported before entries had one
                place = source.projects.get((entry.category, entry.section), "")
                entry = entry._replace(project=place.rpartition(",")[2])
            _keep(source, where, entry)


def is_own_markdown(text: str) -> bool:
    comments = filter(None, map(COMMENT.search, text.splitlines()))
    return any(re.search(r"(?i)\b(?:id|conf|imp|project)=", comment[1]) for comment in comments)


def read_own_markdown(source: Source, name: str, text: str, stem: str, archived: bool) -> None:
    """A page of a book, or an export, in which each `#` heading starts a category."""
    source.format = source.format or "memoir"
    whole = parse(text, stem)
    starts = [0, *[section.start for section in whole.sections[1:] if not section.title][1:]]
    for start, end in zip(starts, [*starts[1:], len(whole.lines)], strict=True):
        page = parse("".join(whole.lines[start:end]), stem)
        title = page.category.title.removeprefix(ARCHIVE_HEADING)
        category = Category(title if starts[1:] else stem, label(title), _line(page.category.description))
        is_archived = archived or title != page.category.title
        if not is_archived:
            while category.name in source.categories and page.projects.get("") != source.projects.get(
                (category.name, "")
            ):
                category = category._replace(name=f"{category.name}-2")  # two projects' pages may have one title
            source.categories.setdefault(category.name, category)
            source.projects |= {(category.name, section): keys for section, keys in page.projects.items()}
        for item in page.items:
            where = f"{name}, line {start + item.start + 1}"
            with source.skipping(where, item.entry.text):
                entry = item.entry._replace(category=category.name, archived=is_archived)
                if archived and entry.section and not entry.project:  # it left before its section got a key
                    keys = source.projects.get((category.name, entry.section), "")
                    entry = entry._replace(project=keys.rpartition(",")[2])
                _keep(source, where, entry)
        if page.has_prose:
            source.skip(f"{name}, line {start + 1}", title, "the prose between a book's entries is not imported")


def _keep(source: Source, where: str, entry: Entry) -> None:
    """Take an entry that holds no secret. Its length is not checked, since the owner may type any amount."""
    texts = (entry.text, entry.section, entry.project, entry.src, entry.branch)
    if any(map(holds_secret, (*texts, *entry.tags, *entry.extra, *entry.replaces, *entry.about))):
        raise InvalidInput("it holds a secret or <private> text, which memoir does not store", "secret")
    if holds_secret(entry.said) or holds_secret(entry.found):
        source.skip(where, entry.text, "a secret in its quote; the entry is taken without it")
        entry = entry._replace(said=mask(entry.said), found=mask(entry.found))
    source.found.append(Found(_with_sound_cues(source, where, entry), where))


def _with_sound_cues(source: Source, where: str, entry: Entry) -> Entry:
    """A cue that was typed wrongly is listed as skipped, and does not take its entry with it."""
    sound = entry._replace(run=(), error=(), path=(), stop=False)
    for kind in KINDS:
        for cue in getattr(entry, kind):
            with source.skipping(where, entry.text):
                longer: dict[str, Any] = {kind: (*getattr(sound, kind), cue)}
                sound = checked_cues(sound._replace(**longer))
    with source.skipping(where, entry.text):
        return checked_cues(sound._replace(stop=entry.stop))
    return sound


def _entry(record: dict[str, Any]) -> Entry:
    fields = {key: value for key, value in record.items() if key in _FIELDS and value is not None}
    if wrong := [key for key, value in fields.items() if not isinstance(value, _FIELDS[key])]:
        raise InvalidInput(f"its `{wrong[0]}` is of the wrong type")
    lines = re.split(r"\r\n|\r|\n", _text(fields.get("text", "")))
    if not (text := "\n".join(line.rstrip() for line in lines if line.strip()).strip()):
        raise InvalidInput("it has no text")
    try:
        links = tuple(_link(**link) for link in fields.get("links", ()))
    except (TypeError, ValueError):
        raise InvalidInput("its `links` are not as exported") from None
    entry = Entry(
        id=_line(fields.get("id", "")),
        category=_line(fields.get("category", "")),
        section=_line(fields.get("section", "")),
        text=text,
        conf=checked_confidence(fields.get("conf", "med").strip()),
        imp=checked_importance(fields.get("imp", 3)),
        pin=fields.get("pin", False),
        at=read_day(fields["at"].strip()) if fields.get("at") else "",
        src=_text(fields.get("src", "")),
        said=_text(fields.get("said", "")),
        found=_text(fields.get("found", "")),
        until=checked_until(fields.get("until", "")),
        project="".join(keys_of(_line(fields.get("project", "")))[-1:]),
        tags=tuple(_line(tag) for tag in fields.get("tags", ())),
        archived=fields.get("archived", False),
        links=links,
        extra=tuple(_line(part) for part in fields.get("extra", ())),
        branch=_line(fields.get("branch", "")),
        replaces=tuple(_line(id).lower() for id in fields.get("replaces", ())),
        about=tuple(_line(file) for file in fields.get("about", ())),
    )
    # Ids, links and unknown keys are written unescaped, so they must read back as what they are.
    comment = COMMENT.fullmatch(write_comment(entry))
    again = read_fields(comment[1])[0] if comment and "-->" not in comment[1] else {}
    if (again.get("id", ""), again.get("extra"), again.get("links", ())) != (entry.id.lower(), entry.extra, links):
        raise InvalidInput("its `id`, `links` or `extra` cannot be written into a page")
    cues: dict[str, Any] = {kind: tuple(fields.get(kind, ())) for kind in KINDS}  # `_keep` checks these
    return entry._replace(id=entry.id.lower(), stop=fields.get("stop", False), **cues)


def _link(target: object, kind: object = "", strength: float = 1.0, at: object = "") -> Link:
    return Link(_line(target), _line(kind), float(f"{float(strength):g}"), _line(at))


def _line(value: object) -> str:
    return one_line(_text(str(value)))


def _text(value: str) -> str:
    return without_codes(encodable(value))
