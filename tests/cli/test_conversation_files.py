import json

import pytest
from helpers import assistant, user

from memoir import InvalidInput

TALK = [user("I'm vegan.", timestamp="2026-10-09T12:00:00Z"), assistant("Noted.", timestamp="2026-10-09T12:00:05Z")]
LINES = "".join(json.dumps(message) + "\n" for message in TALK)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.rstrip(),
        LINES.replace('"role": "user"', '"Role": "User"'),
        LINES.replace("2026-10-09T12:00:00Z", "9 Oct 2026 12:00"),
        LINES.replace("2026-10-09T12:00:00Z", "2026/10/09"),
        LINES.replace('"2026-10-09T12:00:00Z"', "1791547200000"),
        LINES.replace('"I\'m vegan."', '[{"type": "image_url"}, {"type": "text", "text": "I\'m vegan."}]'),
        json.dumps([{"role": "system", "content": "I'm a bot."}, *TALK], indent=2),
        json.dumps({"model": "x", "messages": TALK}),
    ],
    ids=range(10),
)
def test_a_conversation_as_people_save_it_gives_the_same_book(memory, tmp_path, content):
    (tmp_path / "talk").write_bytes(content.encode())
    memory.ingest(tmp_path / "talk")
    assert [(entry.text, entry.at) for entry in memory.list()] == [("I'm vegan.", "2026-10-09")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            LINES.replace("2026-10-09T12:00:05Z", "09/10/2026").encode(),
            "line 2: the date '09/10/2026' can be read in two",
        ),
        (LINES.encode("utf-16"), "not UTF-8"),
        (b'{"role": "user", "content": "cut\n' + LINES.encode(), "line 1: not JSON"),
        (json.dumps(TALK).encode()[:-9], "not JSON"),
        (b"[" * 100_000, "nested too deep"),
        (LINES.replace("assistant", "narrator").encode(), "line 2: unknown role 'narrator'"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_is_refused_whole(memory, tmp_path, book, content, cause):
    (tmp_path / "talk").write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        memory.ingest(tmp_path / "talk")
    assert not book.exists()
