"""The data exports of ChatGPT and claude.ai, in the shapes that public parsers of them describe."""

import io
import json
import tracemalloc
import zipfile

import pytest

from memoir import InvalidInput
from memoir.conversations import exports


def node(parent, role, *parts, kind="text", **fields):
    content = {"content_type": kind, "parts": list(parts)}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, "create_time": None, **fields}}


def turn(uuid, parent, sender, minute, *blocks, text=""):
    when = f"2026-03-05T10:0{minute}:00.000000Z"
    return {
        "uuid": uuid,
        "parent_message_uuid": parent,
        "sender": sender,
        "created_at": when,
        "text": text,
        "content": blocks,
    }


CHATGPT = {
    "title": "Rail",
    "create_time": 1772445600.5,
    "mapping": {
        "root": {"parent": None, "message": None},
        "about": node("root", "user", "Custom instructions.", metadata={"is_visually_hidden_from_conversation": True}),
        "q": node("about", "user", {"asset_pointer": "file-1"}, "Which train is this?", kind="multimodal_text"),
        "think": node("q", "assistant", "Reasoning.", kind="thoughts"),
        "call": node("think", "assistant", "search(trains)", recipient="web"),
        "result": node("call", "tool", "A page."),
        "kept": node("result", "assistant", "The night train.\ue200cite\ue202turn0search1\ue201"),
        "voice": node(
            "kept", "user", {"content_type": "audio_transcription", "text": "Book it."}, kind="multimodal_text"
        ),
        "discarded": node("q", "assistant", "A tram.", create_time=1772445700),
    },
    "current_node": "voice",
    "conversation_id": "c1",
}
ROOT = "00000000-0000-4000-8000-000000000000"
CLAUDE = {
    "uuid": "c2",
    "created_at": "2026-03-05T10:00:00Z",
    "chat_messages": [
        turn("q1", ROOT, "human", 1, text="Plan a trip to Rome."),
        turn("a1", "q1", "assistant", 2, text="Rome it is."),
        turn("q2", ROOT, "human", 3, text="Plan a trip to Bern."),
        turn(
            "a2",
            "q2",
            "assistant",
            4,
            {"type": "thinking", "thinking": "Hm."},
            {"type": "text", "text": "Go by rail."},
            text="Hm. Go by rail.",
        ),
    ],
}
OLD_CLAUDE = {"uuid": "c3", "chat_messages": [{"uuid": n, "sender": "human", "text": f"Note {n}."} for n in "ab"]}
SAID = ["Which train is this?", "The night train.", "Book it.", "Plan a trip to Bern.", "Go by rail."]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_only_the_kept_branch_is_read_and_only_once_in_whatever_form(memory, tmp_path, kept, cli):
    plain = tmp_path / "conversations.json"
    plain.write_text(json.dumps([CHATGPT, CLAUDE], indent=1), encoding="utf-8-sig")
    memory.ingest(plain)
    assert kept() == SAID and memory.conversations()[1].start == 1772445600
    parts = {"x/conversations-000.json": json.dumps([CHATGPT]), "x/conversations-001.json": json.dumps([OLD_CLAUDE])}
    memory.ingest(zipped(tmp_path / "export.zip", parts | {"user.json": "{}"}))
    memory.ingest(io.BytesIO(plain.read_bytes()))
    cli("ingest", "-", input=json.dumps([CLAUDE]))
    assert kept() == [*SAID, "Note a.", "Note b."]


def test_a_damaged_or_oversized_export_is_refused_by_name(memory, tmp_path, monkeypatch):
    whole = json.dumps([CHATGPT, CLAUDE])
    (tmp_path / "cut.json").write_text(whole[:-50])
    (tmp_path / "odd.json").write_text(json.dumps([CHATGPT, 7]))
    (tmp_path / "cut.zip").write_bytes(zipped(tmp_path / "a.zip", {"conversations.json": whole}).read_bytes()[:-40])
    zipped(tmp_path / "photos.zip", {"a.jpg": ""})
    zipped(tmp_path / "bomb.zip", {"conversations.json": " " * 20_000})
    (tmp_path / "big.json").write_text(whole + " " * 20_000)
    monkeypatch.setattr(exports, "MAX_EXPORT_BYTES", 10_000)
    causes = {
        "cut.json": "conversation 2: not JSON",
        "odd.json": "conversation 2: not as ChatGPT or claude.ai",
        "cut.zip": "cannot be unpacked",
        "photos.zip": "holds no conversations.json",
        "bomb.zip": "unpacked, has 20,000 bytes; the limit",
        "big.json": "the limit for an export",
    }
    for name, cause in causes.items():
        with pytest.raises(InvalidInput, match=f"{name}.*{cause}"):
            memory.ingest(tmp_path / name)
    assert memory.conversations() == []


@pytest.mark.parametrize("start", ["", '[{"mapping": {}, "extra": '])
@pytest.mark.parametrize("opening", ["[", '{"a": '])
def test_deep_nesting_is_refused_in_little_memory(memory, start, opening):
    def refuse(depth):
        # Newer Pythons read a plain file this deep, and then find that it is cut off.
        with pytest.raises(InvalidInput, match="nested" if start else "nested|not JSON"):
            memory.ingest(io.BytesIO(f"{start}{opening * depth}\n".encode()))

    refuse(2000)  # loads the code
    tracemalloc.start()
    try:
        refuse(10_000)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
