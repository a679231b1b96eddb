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


@pytest.mark.parametrize(
    ("span", "shown"),
    [
        ('entity|["city","Lisbon","capital of Portugal"]', "Lisbon"),
        ('product_entity|["turn0product1","Kindle \\"Scribe\\""]', 'Kindle "Scribe"'),
        ("entity|Porto", "Porto"),
        ("url|Porto|https://example.org/porto", "[Porto](https://example.org/porto)"),
        ("url|Porto|turn0search1", "Porto"),
        ('genui|{"math_block_widget_always_prefetch_v2": {"content": "\\\\sqrt{2}"}}', "\\sqrt{2}"),
        ("filecite|turn0file0|L1-L9", ""),
        ("image_group|" + json.dumps({"query": ["Lisbon"] * 500}), ""),
    ],
    ids=range(8),
)
def test_what_chatgpt_showed_of_a_span_stays_in_the_sentence(memory, kept, span, shown):
    text = "Try (\ue200" + span.replace("|", "\ue202") + "\ue201)."
    memory.ingest(io.BytesIO(json.dumps({"id": "c", "mapping": {"a": node(None, "assistant", text)}}).encode()))
    assert kept() == [f"Try ({shown})."]


def test_conversations_outside_a_list_and_in_a_zip_inside_a_zip(memory, tmp_path, kept):
    inner = zipped(tmp_path / "inner.zip", {"conversations-000.json": json.dumps([CHATGPT]), "chat.html": ""})
    members = {"report.html": "", "User Online Activity/Conversations__7f-chatgpt-0001.zip": inner.read_bytes()}
    memory.ingest(zipped(tmp_path / "portal.zip", members | {"User Online Activity/Files__7f-files-0001.zip": "x"}))
    memory.ingest(io.BytesIO(f"{json.dumps(CLAUDE, indent=1)}\n{json.dumps(OLD_CLAUDE)}\n".encode()))
    assert kept() == [*SAID, "Note a.", "Note b."]


def test_claudes_manifest_says_which_file_to_give_and_not_its_link(memory):
    files = [
        {"category": kind, "filename": f"{kind}-000.zip", "export_url": "https://example.invalid/once"}
        for kind in ("projects", "conversations")
    ]
    with pytest.raises(InvalidInput, match=r"download conversations-000\.zip by") as refused:
        memory.ingest(io.BytesIO(json.dumps({"instructions": "Download each.", "data_files": files}).encode()))
    assert "example.invalid" not in str(refused.value)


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
