"""Moving in from each format."""

import json

import pytest
from helpers import git, repository, texts
from outside import outside

from memoir import Memoir
from memoir.book.changes import Cause
from memoir.errors import InvalidInput
from memoir.transfer.importing import import_path

NOTES = """\
# CLAUDE.md

## Tools

- Use pnpm, and
  never npm.
- Tests
  - run in CI
- [ ] Casual tone

Never do this:

1. Push to main.

Build it with:

```
make all
```

```
- one
- two
```

| Service | Port |
|---|---|
| api | 8080 |
"""


@pytest.fixture
def bring(memory, tmp_path):
    def run(content, **options):
        file = tmp_path / "memory.txt"
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return import_path(memory._layout, memory.settings, file, **options)

    return run


@pytest.mark.parametrize("saved", [NOTES, "\ufeff" + NOTES.replace("\n", "\r\n"), NOTES.replace("\n- ", "\n* ")])
def test_markdown(bring, memory, saved):
    report = bring(saved)
    assert texts(memory.list()) == [
        "Use pnpm, and never npm.",
        "Tests\n- run in CI",
        "Never do this: Push to main.",
        "Build it with: `make all`",
        "Service: api; Port: 8080",
    ]
    assert {(e.category, e.section, e.conf) for e in memory.list()} == {("imported", "Tools", "med")}
    assert [one.where for one in report.skipped] == ["memory.txt, line 9", "memory.txt, line 21"]


def test_a_preview_changes_nothing_and_one_undo_takes_an_import_back(cli, tmp_path, book, memory):
    (tmp_path / "CLAUDE.md").write_text(NOTES)
    arguments = ("import", "CLAUDE.md", "--json", "--conf", "high", "--category", "Preferences")
    shown = cli(*arguments, "--dry-run").data
    assert not book.exists()
    assert cli(*arguments).data == shown
    assert shown["added"] == [entry.to_dict() for entry in memory.list()]
    assert {(entry.category, entry.conf) for entry in memory.list()} == {("preferences", "high")}
    memory.history.undo()
    assert memory.list() == []


def test_a_second_import_adds_nothing_that_was_kept_reworded_retired_or_forgotten(bring, memory, book):
    memory.note("Plays cello.")
    memory.forget(memory.note("Owns a boat.").entry.id)
    notes = "- plays cello\n- Owns a boat\n- Uses npm\n- Keeps bees\n- Has a cat\n- Uses npm.\n"
    npm, bees, cat = bring(notes).added
    memory.edit(npm.id, "Uses pnpm")
    memory.forget(cat.id)
    with memory._change("Rewrite") as draft:
        draft.remove(bees.id, Cause("retired"))
    head = git(book, "rev-parse", "HEAD")
    again = bring(notes)
    assert again.added == [] and len(again.skipped) == 6 and git(book, "rev-parse", "HEAD") == head


def test_lines_that_differ_in_a_letter_or_a_sign_are_two_entries_now_and_in_a_later_import(bring, memory):
    pairs = [
        ("Delete with `git branch -d`", "Delete with `git branch -D`"),
        ("Pin react to ^18.3", "Pin react to ~18.3"),
        ("The limit is 100 Mb", "The limit is 100 MB"),
    ]
    first = bring("".join(f"- {one}\n" for one, _ in pairs)).added
    both = "".join(f"- {other}\n- {one}\n" for one, other in pairs) + "- the  limit is 100 MB.\n"
    assert texts(bring(both).added) == [other for _, other in pairs]
    memory.edit(first[0].id, "Delete merged branches only.")
    again = bring(both)
    assert again.added == again.outdated == [] and len(memory.list()) == 6


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ("## Release\n1. Bump it.\n1. Tag it:\n   - sign\n", ["Release\n1. Bump it.\n2. Tag it:\n   - sign"]),
        ("To ship:\n\n1. Build:\n```sh\nmake\n```\n2. Upload.\n", ["To ship:\n1. Build: `make`\n2. Upload."]),
        ("Follow these steps:\n- Pull.\n- Test.\n", ["Follow these steps:\n- Pull.\n- Test."]),
        (f"- To ship:\n  1. {'Wait. ' * 80}\n  2. Go.\n", [f"To ship:\n1. {'Wait. ' * 80}"[:-1] + "\n2. Go."]),
        ("## Rules\n1. Small commits are best.\n2. Tabs win.\n", ["Small commits are best.", "Tabs win."]),
        ("## Git\n1. Never force a push.\n2. Rebase often.\n", ["Never force a push.", "Rebase often."]),
        ("## Go\n1. Start.\n2. <private>Call Ana.</private>\n", ["Start."]),
        ("## Style\n- Double quotes\n- Use tabs\n- Likes tea\n", ["Style: Double quotes", "Use tabs", "Likes tea"]),
        ("**Relative imports**\n\n- Only in tests.\n", ["**Relative imports**: Only in tests."]),
        ("**Relative imports**\n\nOnly in tests.\n", ["**Relative imports**: Only in tests."]),
        ("Imports\n\nSort them by name.\n\nExample:\n", ["Imports: Sort them by name."]),
        ("Real database only\n\n**Why:** mocks lie.\n", ["Real database only Why: mocks lie."]),
        ("Relative imports\n```py\nfrom . import a\nfrom . import b\n```\n", []),
        ("- Relative imports\n  ```py\n  from . import a\n  from . import b\n  ```\n", []),
    ],
    ids=range(14),
)
def test_steps_are_one_procedure_and_a_label_is_no_entry_of_its_own(bring, memory, notes, expected):
    assert texts(bring(notes).added) == texts(memory.list()) == expected


def test_secrets_private_text_and_long_text_are_listed_and_not_stored(bring, memory):
    report = bring(
        f"- My wifi password is plum-4417\n- Fine\n\n{'long ' * 90}\n\n<private>\n\nplum tree\n\n</private>\n"
    )
    assert texts(memory.list()) == ["Fine"]
    assert "plum" not in json.dumps(report.to_dict())
    assert "secret" in report.skipped[0].reason and "449 characters" in report.skipped[1].reason


def test_what_does_not_fit_goes_to_the_archive_and_displaces_nothing(bring, memory):
    memory.settings.set("bookEntryLimit", 3)
    memory.note("Plays cello.", conf="low")
    sources = ("derived", "model", "user")
    pet = [{"id": s, "text": f"From {s}", "tags": [s], "source": s, "createdAt": 1718452800000} for s in sources]
    assert bring({"version": 1, "memories": pet, "snapshot": {"text": "x"}}).format == "dsh-memory-pet"
    assert [(e.text, e.conf) for e in memory.list()[1:]] == [("From model", "med"), ("From user", "high")]
    [archived] = memory.list(archive=True)
    assert (archived.conf, archived.tags, archived.at[:7]) == ("low", ("derived",), "2024-06")


@pytest.mark.parametrize(
    "wrap",
    [lambda records: {"results": records}, list, lambda records: f"// mem0\n```json\n{json.dumps(records)}\n```\n"],
)
def test_mem0(bring, memory, wrap):
    dates = {"created_at": "2024-01-15T12:00:00-07:00", "updated_at": "2025-03-15T12:00:00Z"}
    records = [
        {"id": "a", "memory": "Is vegan", "categories": ["food"], "metadata": None, **dates},
        {"memory": None},
        7,
    ]
    assert len(bring(wrap(records)).skipped) == 2
    assert [(e.text, e.tags, e.at[:7], e.src) for e in memory.list()] == [
        ("Is vegan", ("food",), "2025-03", "import:mem0")
    ]


def test_mem0_keeps_several_people_apart(bring):
    report = bring([{"memory": "Is vegan", "user_id": name} for name in ("ana", "bo")])
    assert texts(report.added) == ["ana: Is vegan", "bo: Is vegan"]


def test_the_mcp_servers_graph_with_a_torn_last_line(bring):
    records = [
        {"type": "entity", "name": "Ana", "entityType": "person", "observations": ["Plays cello", "Ana is tall"]},
        {"type": "entity", "name": "Bo", "entityType": "person", "observations": ["Plays cello"]},
        {"type": "relation", "from": "Ana", "to": "Oxlade", "relationType": "works_at"},
    ]
    report = bring("\n".join(map(json.dumps, records)) + '\n{"type": "ent')
    assert texts(report.added) == ["Ana: Plays cello", "Ana is tall", "Bo: Plays cello", "Ana works at Oxlade"]
    assert [one.where for one in report.skipped] == ["memory.txt, line 4"]


def test_a_basic_memory_note(bring):
    report = bring(
        "---\ntitle: Coffee\ntags:\n- drinks\n---\n## Observations\n- [method] Pour-over is best #brewing\n"
        "## Relations\n- pairs_with [[Cake]]\n"
    )
    assert [(e.text, e.section, e.tags) for e in report.added] == [
        ("Pour-over is best", "Coffee", ("method", "brewing", "drinks")),
        ("Coffee pairs with Cake", "Coffee", ("drinks",)),
    ]


def test_claude_codes_memory_folder(memory, tmp_path):
    folder = tmp_path / "memory"
    folder.mkdir()
    (folder / "MEMORY.md").write_text("# Memory Index\n\n- [Testing](testing.md) — no mocks\n- Lives in Graz\n")
    (folder / "testing.md").write_text("---\nname: Testing\ntype: feedback\n---\nUse a real database.\n")
    (folder / "old.md").write_bytes(b"- caf\xe9\n")
    report = import_path(memory._layout, memory.settings, folder)
    assert [(e.category, e.section, e.text) for e in memory.list()] == [
        ("preferences", "Testing", "Use a real database."),
        ("imported", "", "Lives in Graz"),
    ]
    assert [one.where for one in report.skipped] == ["MEMORY.md, line 3", "old.md"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("- café".encode("latin-1"), "line 1: not UTF-8"),
        ("\n", "is empty"),
        ("- tea".encode("utf-16-le"), "UTF-16"),
        ('{"results": [\n{"memory": "a"', "line 2: not valid JSON"),
        ('{"name": "package"}', "is JSON, but not"),
        ('{"memoir": 3, "entries": []}', "another version"),
        ('{"memoir": 1, "entries": 3}', "lists of objects"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("".join(" " * 2 * depth + "- x\n" for depth in range(60)), "nested too deeply"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(bring, book, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        bring(content)
    assert not book.exists()


def test_real_memory_files_import_once_and_read_back_as_shown(tmp_path):
    files = sorted(outside("data/memory-files").iterdir())
    memory = Memoir(tmp_path / "all")
    added = []
    for file in files:
        report = import_path(memory._layout, memory.settings, file)
        assert report.added
        assert import_path(memory._layout, memory.settings, file, dry_run=True).added == []
        added += report.added
    assert sorted(memory.list() + memory.list(archive=True)) == sorted(added)
    assert len(memory.list()) == memory.settings["bookEntryLimit"]


def test_a_repositorys_instructions_stay_with_it_and_a_forbidding_heading_with_its_items(memory, cli, tmp_path):
    atlas = repository(tmp_path / "atlas")
    (atlas / "CLAUDE.md").write_text("- Build with pnpm.\n\n## Don't\n\n- Commit to main\n")
    cli("import", atlas / "CLAUDE.md")
    here, elsewhere = (memory.session(str(p), project=p) for p in (atlas, repository(tmp_path / "other")))
    assert [entry.text for entry in here.context().entries] == ["Build with pnpm.", "Don't: Commit to main"]
    assert elsewhere.context("Should I commit to main?").entries == ()
    assert (
        cli("--dir", "second", "import", atlas / "CLAUDE.md", "--everywhere", "--json").data["added"][0]["section"]
        == ""
    )
