import json
import os
import time
from pathlib import Path

import pytest

from memoir import StorageError
from memoir.store import state
from memoir.store.faults import clear_fault, faults, log_fault
from memoir.store.files import read_kept_state, replace
from memoir.store.layout import Layout
from memoir.text.times import DAY


@pytest.fixture
def layout(book):
    layout = Layout(book)
    layout.prepare()
    return layout


@pytest.mark.parametrize("kind", state.KINDS, ids=lambda kind: kind.pattern)
def test_no_two_kinds_claim_one_file(kind):
    assert state.kind_of(kind.pattern.replace("*", "x") + "inside" * kind.pattern.endswith("/")) is kind
    assert kind.bound or kind.days or kind.max_bytes


def manual_rows():
    """The table in docs/format.md. The small files that hold no talk share a row."""
    deleting = {state.CACHE: "freely", state.SPARE: "yes", state.KEEP: "no"}
    small = [kind for kind in state.KINDS if kind.bound in ("empty", "one small file") and not kind.talk]
    for kind in (kind for kind in state.KINDS if kind not in small):
        size, days = kind.max_bytes and f"{kind.max_bytes // state.KIB} KiB", kind.days and f"{kind.days} days"
        bound = "; ".join(filter(None, [kind.bound, size, days]))
        yield f"| `{kind.pattern}` | {kind.holds} | {bound} | {'yes' * kind.talk} | {deleting[kind.worth]} |"
    for worth in (state.SPARE, state.KEEP):
        paths = ", ".join(f"`{kind.pattern}`" for kind in small if kind.worth == worth)
        holds = "; ".join(kind.holds for kind in small if kind.worth == worth)
        yield f"| {paths} | {holds} | small |  | {deleting[worth]} |"


def test_the_manual_has_the_table():
    manual = (Path(__file__).parents[2] / "docs/format.md").read_text(encoding="utf-8")
    assert manual.partition("|---|---|---|---|---|\n")[2].splitlines() == list(manual_rows())


def test_a_file_of_no_kind_is_noticed(layout):
    strays = [layout.state / "diary.json", layout.session("one") / "draft"]
    for path in strays:
        replace(path, b"")
    assert state.undeclared(layout) == strays
    for path in strays:
        path.unlink()


def test_pruning_takes_whole_sessions_and_spares_a_strangers_mark(layout):
    marks = {"owner": b'{"channel": "local"}', "stranger": b'{"channel": "telegram"}', "damaged": b"{"}
    files = {state.IDENTITY.path(layout, name): content for name, content in marks.items()}
    files |= {kind.path(layout, name): b"{}" for kind in (state.SESSION, state.BOOKMARK) for name in ("old", "new")}
    for path, content in files.items():
        replace(path, content)
    for path in [*files, layout.state / "sessions/old"]:
        os.utime(path, (0, time.time() - 31 * DAY))
    state.prune(layout, time.time())
    assert [path.stem for path in state.IDENTITY.paths(layout)] == ["damaged", "stranger"]
    assert sorted(path.parent.name for path in layout.state.glob("sessions/*/*")) == ["new", "new"]


def test_each_source_has_its_own_fault(layout):
    log_fault(layout, "sync", StorageError("no such remote", "no-remote", remote="origin"))
    log_fault(layout, "hook", "bad payload")
    assert faults(layout).keys() == {"sync", "hook"}
    clear_fault(layout, "hook")
    assert [(one["code"], one["details"]) for one in faults(layout).values()] == [("no-remote", {"remote": "origin"})]


def test_the_single_fault_that_a_release_stored_is_shown_and_cleared(layout):
    stored = {"time": "2026-01-01T00:00:00Z", "source": "sync", "message": "offline"}
    (layout.state / "fault.json").write_text(json.dumps(stored))
    assert faults(layout) == {"sync": stored}
    clear_fault(layout, "sync")
    assert faults(layout) == {}


@pytest.mark.parametrize("content", [b"", b'{"items": [', b"[]", b"\xff\xfe\x00"])
def test_damaged_state_that_may_not_be_lost_is_named(layout, content):
    assert read_kept_state(state.REVIEW.path(layout)) == {}
    state.REVIEW.path(layout).write_bytes(content)
    with pytest.raises(StorageError, match=r"review\.json is damaged") as caught:
        read_kept_state(state.REVIEW.path(layout))
    assert caught.value.code == "damaged-state"
