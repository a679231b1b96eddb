"""JSON and JSON Lines: the MCP reference server's graph, mem0, OpenMemory, dsh-memory-pet, and our own export."""

import json
import re
from contextlib import suppress
from typing import Any

from memoir.book.model import checked_until
from memoir.errors import InvalidInput
from memoir.text.times import day_of
from memoir.transfer.formats.own import read_export
from memoir.transfer.formats.source import Source

_PET_CONFIDENCE = {"user": "high", "model": "med", "derived": "low"}
_KNOWN = "an export of memoir, mem0 or OpenMemory, the MCP memory server's memory.jsonl, or dsh-memory-pet's store.json"


def json_in(text: str) -> str:
    """The JSON that the text is, without comment lines above it or a code fence around it; else nothing."""
    lead = re.match(r"(?>(?:\s*//.*\n)*)(\s*```\w*[ \t\r]*\n)?", text)
    assert lead is not None
    body = text[lead.end() :].rstrip()
    if lead[1]:
        body, _, after = body.partition("\n```")
        if after:
            return ""
    # Markdown can begin with a bracket too: a link, a badge, a template.
    is_json = re.match(r"""\s*(?:\{\s*["'}]|\[\s*(?:\{|\]\Z))""", body)
    return "\n" * lead[0].count("\n") + body if is_json else ""


def read_json(source: Source, name: str, text: str) -> None:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        lines = _json_lines(name, text)
        _refuse_conversations(name, [record for _, record in lines])
        if not any(_is_graph(record) or _is_openmemory(record) or "memory" in record for _, record in lines):
            raise InvalidInput(f"{name}, line {error.lineno}: not valid JSON ({error.msg})") from None
        _read_records(source, name, lines)
        return
    except (RecursionError, ValueError):
        raise InvalidInput(f"{name}: the JSON is nested too deeply, or holds a number that is too long") from None
    if isinstance(document, list):
        _read_records(source, name, _numbered(name, document))
    elif "memoir" in document and "entries" in document:
        read_export(source, name, document)
    elif isinstance(document.get("entities"), list):
        graph = (("entity", document["entities"]), ("relation", _list(document.get("relations"))))
        records = [{"type": kind} | r if isinstance(r, dict) else r for kind, found in graph for r in found]
        _read_records(source, name, _numbered(name, records))
    else:
        _name_categories(document)
        key = next((key for key in ("results", "memories", "items") if isinstance(document.get(key), list)), "")
        _read_records(source, name, _numbered(name, document[key] if key else [document]))
        if document.get("snapshot"):
            source.skip(f"{name}, snapshot", "", "a summary of the last conversation is not a memory")
        if document.get("relations"):
            source.skip(f"{name}, relations", "", "mem0's graph repeats its memories")


def _refuse_conversations(name: str, records: list[dict[str, Any]]) -> None:
    if any("data_files" in record for record in records):
        remedy = "download the zip of conversations by its `export_url` there, and give that to `memoir ingest`"
        raise InvalidInput(f"{name} only lists an export of claude.ai; {remedy}") from None
    if any(record.keys() & {"role", "messages", "mapping", "chat_messages"} for record in records):
        raise InvalidInput(f"{name} is a conversation; `memoir ingest` reads those") from None


def _json_lines(name: str, text: str) -> list[tuple[str, dict[str, Any]]]:
    """A line that is no JSON object gives an empty record."""
    records = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = {}
            records.append((f"{name}, line {number}", record if isinstance(record, dict) else {}))
    return records


def _numbered(name: str, records: list[Any]) -> list[tuple[str, dict[str, Any]]]:
    return [(f"{name}, record {n}", record if isinstance(record, dict) else {}) for n, record in enumerate(records, 1)]


def _read_records(source: Source, name: str, records: list[tuple[str, dict[str, Any]]]) -> None:
    found = [record for _, record in records]
    if any(map(_is_graph, found)):
        source.format, read = "mcp-memory", _read_graph
    elif any("memory" in record for record in found):
        source.format, read = "mem0", _read_mem0
    elif any(map(_is_openmemory, found)):
        source.format, read = "openmemory", _read_openmemory
    elif any({"text", "category", "conf"} <= record.keys() for record in found):
        read_export(source, name, {"memoir": 1, "entries": found})
        return
    elif any("text" in record and record.keys() & {"source", "createdAt", "weight"} for record in found):
        source.format, read = "dsh-memory-pet", _read_pet
    elif found:
        _refuse_conversations(name, found)
        raise InvalidInput(f"{name} is JSON, but not {_KNOWN}")
    else:
        source.format = "json"
        return
    people = {str(record["user_id"]) for record in found if record.get("user_id")}
    for where, record in records:
        if record:
            # With several people in one store, each one's memories stay apart.
            read(source, where, record if len(people) > 1 else record | {"user_id": ""})
        else:
            source.skip(where, "", "it is not a JSON object with a memory in it")


def _is_graph(record: dict[str, Any]) -> bool:
    return _word(record.get("type")) in ("entity", "relation")


def _read_graph(source: Source, where: str, record: dict[str, Any]) -> None:
    name, kind = (str(record.get(key) or "").strip() for key in ("name", "entityType"))
    ends = [str(record.get(key) or "").strip() for key in ("from", "relationType", "to")]
    if _word(record.get("type")) == "relation" and all(ends):
        source.add(where, f"{ends[0]} {ends[1].replace('_', ' ')} {ends[2]}", section=ends[0])
    elif _word(record.get("type")) == "entity" and name:
        for text in _list(record.get("observations")) or [kind]:
            source.add(where, _about(name, text), section=name, tags=[kind])
    else:
        source.skip(where, "", "it is neither an entity with a name nor a relation with two ends")


def _read_mem0(source: Source, where: str, record: dict[str, Any]) -> None:
    person, when = str(record.get("user_id") or ""), record.get("updated_at") or record.get("created_at")
    text = _about(person, record.get("memory"))
    metadata, until = record.get("metadata"), ""
    expiry = record.get("expiration_date") or (metadata.get("expiration_date") if isinstance(metadata, dict) else "")
    with suppress(InvalidInput):  # mem0 too takes a date that it cannot read for none
        until = checked_until(str(expiry or ""))
    if until and until < day_of(source.now):
        source.skip(where, text, f"it expired on {until}")
    else:
        source.add(where, text, section=person, tags=_list(record.get("categories")), when=when, until=until)


def _is_openmemory(record: dict[str, Any]) -> bool:
    return "content" in record and _word(record.get("state")) in ("active", "paused", "archived", "deleted")


def _read_openmemory(source: Source, where: str, record: dict[str, Any]) -> None:
    state, when = _word(record.get("state")), record.get("updated_at") or record.get("created_at")
    if state == "deleted":
        source.skip(where, "", "it was deleted")
    else:
        tags = _list(record.get("categories"))
        source.add(where, record.get("content"), tags=tags, when=when, archived=state in ("paused", "archived"))


def _name_categories(document: dict[str, Any]) -> None:
    """OpenMemory's `memories.json` gives each memory's categories by id, and lists their names apart."""
    names = {str(one.get("id")): one.get("name") for one in _list(document.get("categories")) if isinstance(one, dict)}
    for record in _list(document.get("memories")):
        if isinstance(record, dict) and "category_ids" in record:
            record["categories"] = [names.get(str(id)) for id in _list(record["category_ids"])]


def _read_pet(source: Source, where: str, record: dict[str, Any]) -> None:
    conf = _PET_CONFIDENCE.get(_word(record.get("source")), "med")
    source.add(where, record.get("text"), conf=conf, tags=_list(record.get("tags")), when=record.get("createdAt"))


def _about(subject: str, text: object) -> object:
    """The text, led by its subject unless it names it: an entry is recalled alone, and must say whom it is about."""
    if not subject or not isinstance(text, str) or not text.strip():
        return text
    name, words = (" ".join(re.findall(r"[^\W_]+", part.casefold())) for part in (subject, text))
    return text if f" {name} " in f" {words} " else f"{subject}: {text.strip()}"


def _word(value: object) -> str:
    return str(value).strip().lower()


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
