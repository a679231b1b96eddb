"""Project pages and the book's limits on two machines."""

import time

import pytest
from helpers import git, texts
from hypothesis import given
from hypothesis import strategies as st

from memoir import Memoir, StorageError
from memoir.book.model import Entry, derive_id
from memoir.store.forgetting import Tombstone
from memoir.sync.books import entries_of, merge_books, read_pages
from memoir.sync.naming import page_keys
from memoir.sync.weave import common_lines


def page(keys, *lines, title="api"):
    key = f"<!-- memoir project={keys} -->\n" if keys else ""
    return f"# {title}\n{key}\n" + "".join(f"\n{line}\n\n" if line[0] == "#" else f"- {line}\n" for line in lines)


def merged(base, ours, theirs):
    """The files, and where each entry has ended up."""
    files = merge_books({"x.md": ""} | base, {"x.md": ""} | ours, {"x.md": ""} | theirs, {}, {})
    entries = entries_of(read_pages(files, set(files))).values()
    return files, sorted((entry.text, entry.category, entry.project) for entry in entries)


def test_two_pages_for_one_project_become_one_whatever_their_names_and_keys():
    ours = {"api-acme.md": page("c0ffee,h/acme/api", "## Traps", "A", "## Tests", "B", title="api (acme)")}
    files, places = merged({}, ours, {"api.md": page("c0ffee", "## Tests", "C", "B", "## Traps", "D")})
    assert places == [(text, "api", "h/acme/api") for text in "ABCD"]
    assert [files["api.md"].count(line) for line in ("# api", "project=", "## Traps", "## Tests", "Also")] == [
        1
    ] * 4 + [0]


@pytest.mark.parametrize("other", ["h/b/api", ""])
def test_pages_of_one_name_stay_apart_with_their_archives_and_their_equal_lines(other):
    ours = {"api.md": page("h/a/api", "A", "Same"), "archive/api.md": page("h/a/api", "Old A"), ".order": "api\n"}
    theirs = {"api.md": page(other, "B", "Same"), "archive/api.md": page(other, "Old B"), ".order": "api\n"}
    files, places = merged({}, ours, theirs)
    expected = [(text, "api-a", "h/a/api") for text in ("A", "Same", "Old A")]
    assert places == sorted(expected + [(text, "api", other) for text in ("B", "Same", "Old B")])
    assert files["api-a.md"].startswith("# api (a)\n") and files[".order"] == "api\napi-a\n"
    # The first machine has added to its page meanwhile, and follows the new name.
    later = theirs | {"api.md": page(other, "B", "Same", "New")}
    assert merged(theirs, later, files)[1] == sorted([*places, ("New", "api", other)])


def test_an_addition_follows_a_renamed_page_and_keeps_its_project_on_a_deleted_one():
    base, ours = {"api.md": page("k", "A")}, {"api.md": page("k", "A", "B")}
    assert merged(base, ours, {"backend.md": page("k", "A")})[1] == [("A", "backend", "k"), ("B", "backend", "k")]
    assert merged(base, ours, {})[1] == [("B", "api", "k")]
    assert merged(base, ours, {"api.md": page("", "C")})[1] == [("B", "api-k", "k"), ("C", "api", "")]


def test_keys_that_each_side_gave_a_page_are_joined_and_a_key_typed_by_hand_holds():
    files, _ = merged({"api.md": page("k", "A")}, {"api.md": page("k,one", "A")}, {"api.md": page("k,two", "A")})
    assert files["api.md"] == page("one,k,two", "A")
    keyed = merged({"api.md": page("", "A")}, {"api.md": page("k", "A")}, {"api.md": page("", "A", "B")})
    assert keyed[1] == [("A", "api", "k"), ("B", "api", "k")]


@given(st.lists(st.integers(0, 60), max_size=40), st.lists(st.integers(0, 60), max_size=40), st.integers(1, 8))
def test_long_texts_are_matched_in_order_and_an_unchanged_start_and_end_in_full(one, two, times):
    frame = [f"line {number % 70}" for number in range(120)]
    one, two = [*frame, *one * times, *frame], [*frame, *two * times, *frame]
    pairs = common_lines(one, two)
    assert all(one[i] == two[j] for i, j in pairs) and len(pairs) >= 2 * len(frame)
    assert all(sorted(set(side)) == list(side) for side in zip(*pairs, strict=True))


def test_pages_and_limits_reach_the_other_machine_and_a_clone(laptop, desktop, converge, atlas, tmp_path):
    laptop.settings.update({"bookEntryLimit": 200, "memoryLanguage": "German", "maxMemories": 3})
    desktop.settings.update({"bookEntryLimit": 90, "projectEntryLimit": 120})
    laptop.note("Tests need make db.", project=atlas, until="2999-01-01")
    desktop.note("Ships on Fridays.", project=atlas)
    converge()
    assert [(project.category, project.entries) for project in desktop.projects()] == [("atlas", 2)]
    assert desktop.recall("make db")[0].until == "2999-01-01"

    git(tmp_path, "clone", "-q", laptop.remote, "clone")
    clone = Memoir(tmp_path / "clone")
    shaping = {"bookEntryLimit": 200, "projectEntryLimit": 120, "memoryLanguage": "German"}
    assert clone.sync().settings == shaping and clone.list() == laptop.list()
    assert shaping.items() <= desktop.settings.to_dict().items() and desktop.settings["maxMemories"] == 5

    desktop.settings.update({"bookEntryLimit": 50, "memoryLanguage": None})
    desktop.sync()
    assert laptop.sync().settings == {"bookEntryLimit": 50, "memoryLanguage": ""}


@pytest.mark.parametrize("branch", ["main", "trunk"])
def test_a_clone_of_a_new_remote_is_a_working_book(laptop, remote, atlas, tmp_path, branch):
    git(remote, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    laptop.note("Ships on Fridays.", project=atlas)
    laptop.sync()
    git(tmp_path, "clone", "-q", remote, "clone")
    assert git(remote, "branch", "--format=%(refname:short)") == branch
    assert Memoir(tmp_path / "clone").list() == laptop.list() != []


def test_a_key_that_was_deleted_on_the_remote_is_put_back(laptop, atlas, tmp_path):
    entry = laptop.note("Ships on Fridays.", project=atlas).entry
    laptop.sync()
    git(tmp_path, "clone", "-q", laptop.remote, "clone")
    file = tmp_path / "clone/atlas.md"
    file.write_text(file.read_text().replace(f"<!-- memoir project={entry.project} -->", "") + "- Has two owners.\n")
    git(file.parent, "commit", "-qam", "Tidy")
    git(file.parent, "push", "-q")
    laptop.sync()
    assert [one.project for one in laptop.list()] == [entry.project] * 2 and laptop.sync().files == []


def test_an_old_checkout_is_not_synced_and_a_file_in_a_subfolder_is_not_forgotten(laptop, desktop, converge):
    laptop.note("Plays cello.")
    laptop.note("Keeps bees.", category="garden")
    converge()
    git(laptop.path, "checkout", "-q", "HEAD~1")
    with pytest.raises(StorageError, match="not on a branch"):
        laptop.sync()
    git(laptop.path, "checkout", "-q", "-")

    (laptop.path / "old").mkdir()
    (laptop.path / "garden.md").rename(laptop.path / "old/garden.md")
    desktop.note("Grows kale.", category="garden")
    desktop.sync()
    report = laptop.sync()
    assert report.sent == [] and "old/garden.md" in report.problems[0]
    assert desktop.sync().received == []
    (laptop.path / "old/garden.md").rename(laptop.path / "garden.md")
    converge()
    assert texts(laptop.list()) == ["Plays cello.", "Keeps bees.", "Grows kale."]


def test_a_tombstone_from_a_clock_that_ran_ahead_removes_its_entry_and_nothing_said_since():
    ahead = [Tombstone.of(Entry(derive_id(text), text, ""), time.time() + 3e7) for text in ("Owns a boat", "Uses npm")]
    base = {"user.md": page("", "Owns a boat")}
    theirs = {"user.md": page(""), ".forgotten": "".join(f"{tombstone.to_line()}\n" for tombstone in ahead)}
    assert merged(base, {"user.md": page("", "Owns a boat", "Uses npm")}, theirs)[1] == [("Uses npm", "user", "")]


owners = st.sampled_from(["", "h/a/api", "h/b/api"])
names = st.sampled_from(["api", "api-a", "web"])
additions = st.lists(st.tuples(names, owners, st.booleans()), max_size=4)


@given(additions, additions, additions)
def test_whatever_pages_two_machines_make_each_entry_stays_once_and_with_its_owner(start, our_steps, their_steps):
    expected = []

    def grown(files, steps, side):
        files = dict(files)
        for number, (name, owner, is_archived) in enumerate(steps):
            files.setdefault(f"{name}.md", page(owner))
            owner = "".join(page_keys(f"{name}.md", files[f"{name}.md"]))
            path = f"archive/{name}.md" if is_archived else f"{name}.md"
            files[path] = files.get(path, page(owner)) + f"- {side} {number}\n"
            expected.append((f"{side} {number}", owner))
        return files

    base = grown({}, start, "base")
    _, places = merged(base, grown(base, our_steps, "ours"), grown(base, their_steps, "theirs"))
    assert [(text, project) for text, _, project in places] == sorted(expected)
