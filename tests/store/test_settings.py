import json

import pytest

from memoir import InvalidInput, Memoir


def test_values_come_with_their_origin_and_unknown_keys_are_kept(memory, book, monkeypatch):
    book.mkdir()
    (book / ".settings.json").write_bytes(b'\xef\xbb\xbf{"future": [1], "model": "a/b",\r\n"locale": "ZH"}')
    memory.settings.set("budgettokens", "300")
    monkeypatch.setenv("MEMOIR_MODEL", "c/d")
    rows = {row["key"]: (row["value"], row["origin"]) for row in memory.settings.describe()}
    assert rows["budgetTokens"] == (300, "file") and rows["locale"] == ("zh", "file")
    assert rows["model"] == ("c/d", "MEMOIR_MODEL") and rows["maxMemories"] == (5, "default")
    assert Memoir(book, model="e/f").settings["model"] == "e/f"
    assert json.loads((book / ".settings.json").read_text())["future"] == [1]


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("budgetTokens", 119, "120 to 2000"),
        ("budgetTokens", True, "whole number"),
        ("enabled", "maybe", "true or false"),
        ("locale", "xx", "en, fr, de, ja, zh"),
        ("apiBase", "localhost:8080", "http"),
        ("apiBase", "https://me:hunter22@example.org", "key or password"),
        ("modle", "x", "did you mean model"),
    ],
)
def test_a_bad_value_is_refused(memory, book, key, value, cause):
    with pytest.raises(InvalidInput, match=cause):
        memory.settings.set(key, value)
    assert not book.exists()


@pytest.mark.parametrize("content", ['{"enabled": false,\n}', "[]", "", '{"enabled": "perhaps"}'])
def test_a_broken_file_is_reported_and_never_overwritten_or_taken_as_enabled(memory, book, content):
    memory.note("Likes tea.")
    (book / ".settings.json").write_text(content)
    for action in (lambda: memory.note("Has a cat."), lambda: memory.session("s").context("tea")):
        with pytest.raises(InvalidInput, match=r"\.settings\.json"):
            action()
    assert not memory.status()["enabled"] and len(memory.list()) == 1
    if "perhaps" not in content:
        with pytest.raises(InvalidInput):
            memory.settings.set("enabled", True)
        assert (book / ".settings.json").read_text() == content
