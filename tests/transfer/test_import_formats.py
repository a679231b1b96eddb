"""Other programs' memories as those programs write them, and importing one again after it has changed."""

import gzip
import json
import re
import zipfile

import pytest
from helpers import git, repository, texts

from memoir import InvalidInput, Refused

KEY = "example.org/team/atlas"


@pytest.fixture
def shown(memory, tmp_path):
    """What importing a file would do."""

    def run(content, name="notes.md"):
        file = tmp_path / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return memory.import_(file, dry_run=True)

    return run


def note(folder, name, kind, body, description=""):
    folder.mkdir(parents=True, exist_ok=True)
    head = f"name: {name}\ndescription: {description}\nmetadata:\n  type: {kind}"
    (folder / f"{name}.md").write_text(f"---\n{head}\n---\n\n{body}\n")


def claude_folder(home, project):
    return home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project)) / "memory"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_hermes_entries_are_parted_by_their_sign_and_a_long_one_between_sentences(shown, newline):
    long = "Runs a lab at home. " + " ".join(f"Server {number} stands in the cellar." for number in range(15))
    entries = [
        "Prefers tea.",
        "# not a heading\nbut one entry",
        long,
        "<private>Owes Ana",
        "money</private>",
        "Cycles.",
    ]
    report = shown("\n§\n".join(entries).replace("\n", newline), "USER.md")
    first, second, start, rest, last = report.added
    assert texts([first, second, last]) == [*entries[:2], "Cycles."] and report.format == "hermes"
    assert rest.text.startswith("Runs a lab at home") and [link.target for link in start.links] == [rest.id]
    assert all(f"Server {number} stands" in start.text + rest.text for number in range(15))
    assert {entry.category for entry in report.added} == {"user"}
    assert [one.where for one in report.skipped] == ["USER.md, line 8", "USER.md, line 10"]


def test_cursor_rules_go_to_their_project_and_keep_the_files_that_they_are_for(memory, atlas):
    rules = atlas / ".cursor/rules"
    rules.mkdir(parents=True)
    (rules / "a.mdc").write_text(
        "---\ndescription:\nglobs: *.ts,*.{js,jsx}\nalwaysApply: false\n---\n# Never\n- Use any\n"
    )
    (rules / "b.mdc").write_text("---\ndescription: Core\nglobs: *.py\nalwaysApply: true\n---\n- Keep diffs small.\n")
    assert [(entry.text, entry.path, entry.project) for entry in memory.import_(rules).added] == [
        ("For `*.ts`, `*.{js,jsx}`: Never: Use any", ("*.ts", "*.{js,jsx}"), KEY),
        ("Keep diffs small.", (), KEY),
    ]


@pytest.mark.parametrize(
    ("head", "paths"),
    [
        ('paths:\n  - "src/api/**/*.ts"\n  - lib/*.{c,h}', ("src/api/**/*.ts", "lib/*.{c,h}")),
        ("paths:\n  - **/*.ts\n  - docs/**", ("**/*.ts", "docs/**")),
        ('globs: ["src/**", "!src/old/**"]', ("src/**",)),
        ("applyTo: 'a.py, b.py'", ("a.py", "b.py")),
        ("globs: *.ts, **/*", ()),
        ("paths: [src/**, ../other/**]", ()),
    ],
)
def test_a_rules_files_become_its_cues_unless_some_cannot(shown, head, paths):
    assert [entry.path for entry in shown(f"---\n{head}\n---\n- Check the input.\n").added] == [paths]


def test_a_rule_from_an_import_without_cues_gains_them(memory, tmp_path):
    (tmp_path / "rule.md").write_text("---\npaths: src/**\n---\n- Check the input.\n")
    [rule] = memory.import_(tmp_path / "rule.md").added
    page = memory.path / "imported.md"
    page.write_text(page.read_text().replace(" | path=src/**", ""))
    assert memory.list()[0].path == ()
    assert memory.import_(tmp_path / "rule.md").added == [] and memory.list() == [rule]


CODEX_GROUP = """\
# Task Group: Work on {name}

scope: Use it for {name}.
applies_to: cwd={folders}; reuse_rule=safe in /this/checkout

## Task 1: Mend the tests, success

### rollout_summary_files

- rollout_summaries/a.md (cwd=/elsewhere, rollout_path=/b.jsonl, updated_at=2026-05-24T23:09:30+00:00, thread_id=1)

### keywords

- pytest, {name}

## Reusable knowledge
- The tests of {name} need
  `make db` first. [Task 1][Task 2]
- Related skill: skills/test/SKILL.md

"""
CODEX_SUMMARY = """\
v1

## User Profile

Is a data engineer.

## User preferences

- Wants short answers.

## What's in Memory

### atlas

- Tests: pytest, atlas
  - desc: how to run them
"""


def test_codexs_lessons_go_to_their_projects_and_its_bookkeeping_nowhere(memory, home, atlas, tmp_path):
    folder, client = home / ".codex/memories", repository(tmp_path / "my client")
    (folder / "rollout_summaries").mkdir(parents=True)
    places = {"atlas": f"/gone/tree and cwd=`{atlas}`", "client": client, "lost": "/gone/lark", "home": "$HOME/"}
    groups = (CODEX_GROUP.format(name=name, folders=folders) for name, folders in places.items())
    (folder / "MEMORY.md").write_text("".join(groups))
    (folder / "memory_summary.md").write_text(CODEX_SUMMARY)
    for name in ("raw_memories.md", "rollout_summaries/a.md"):
        (folder / name).write_text("- Ran the tests of atlas again.\n")
    memory.settings.set("excludeProjects", [str(client)])
    report = memory.import_(folder)
    assert [(e.text, e.category, e.project) for e in report.added] == [
        ("The tests of atlas need `make db` first.", "atlas", KEY),
        ("The tests of home need `make db` first.", "imported", ""),
        ("Is a data engineer.", "user", ""),
        ("Wants short answers.", "preferences", ""),
    ]
    assert (report.format, report.added[0].section, report.added[0].at) == ("codex", "Work on atlas", "2026-05-24")
    assert len(report.skipped) == 4 and "/gone/lark is unknown here" in report.skipped[-1].reason
    assert "client" not in json.dumps(report.to_dict())
    [lost] = memory.import_(folder, project=repository(tmp_path / "lark")).added
    assert (lost.text, lost.category) == ("The tests of lost need `make db` first.", "lark")


def test_a_codex_lesson_for_a_deleted_subfolder_goes_to_the_repository_above_it(shown, atlas, tmp_path):
    places = {"atlas": atlas / "src/sub", "lost": tmp_path / "gone/sub"}
    report = shown("".join(CODEX_GROUP.format(name=name, folders=folder) for name, folder in places.items()))
    assert [entry.project for entry in report.added] == [KEY] and len(report.skipped) == 1


@pytest.mark.parametrize("member", ["conversations.json", "a/conversations-001.json", "a/Conversations__u-0001.zip"])
def test_a_zip_of_conversations_of_any_size_is_sent_to_ingest(memory, tmp_path, monkeypatch, member):
    monkeypatch.setattr("memoir.transfer.formats.MAX_PAGE_BYTES", 100)
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr(member, "[]" * 100)
    with pytest.raises(InvalidInput, match="memoir ingest"):
        memory.import_(tmp_path / "export.zip")


@pytest.mark.parametrize("document", [{"data_files": []}, [{"mapping": {}}], {"chat_messages": []}, [{"role": "user"}]])
def test_conversations_and_their_manifest_are_sent_to_ingest(shown, document):
    with pytest.raises(InvalidInput, match="memoir ingest"):
        shown(json.dumps(document), "export.json")


def test_claude_codes_notes_keep_their_reasons_and_each_kind_gets_its_own_room(memory, home, atlas):
    memory.settings.update({"bookEntryLimit": 2, "projectEntryLimit": 3})
    folder = claude_folder(home, atlas)
    note(folder, "profile", "user", "Is a data engineer.")
    note(folder, "mocks", "feedback", "Use a real database.\n\n**Why:** mocks hid a bug.\n**How to apply:** in tests.")
    note(folder, "terse", "feedback", "Be terse.")
    why = "it " + "really " * 52 + "broke."
    note(folder, "freeze", "project", f"No deploys on Fridays.\n\n**Why:** it broke.\n\n**How to apply:** {why[:330]}.")
    note(
        folder,
        "wiki",
        "reference",
        f"Runbooks live in the wiki, under Operations.\n\n**Why:** {why[:355]}.",
        "Runbooks",
    )
    memory.import_(folder)
    profile, terse, freeze, mocks, wiki = sorted(memory.list(), key=lambda entry: bool(entry.project))
    assert [(e.text, e.category) for e in (profile, terse)] == [
        ("Is a data engineer.", "user"),
        ("Be terse.", "preferences"),
    ]
    assert mocks.text == "Use a real database. Why: mocks hid a bug. How to apply: in tests."
    assert freeze.text.startswith("No deploys on Fridays. Why: it broke. How to apply: it really")
    [reason] = memory.list(archive=True)
    assert reason.text.startswith("Runbooks: Why: it really") and [link.target for link in wiki.links] == [reason.id]
    assert {entry.project for entry in (mocks, freeze, wiki, reason)} == {KEY}

    memory.settings.set("excludeProjects", ["atlas"])
    with pytest.raises(Refused, match="excludeProjects"):
        memory.import_(folder)


def test_a_transcript_tells_the_project_and_with_none_known_the_profile_still_comes_first(memory, home, atlas):
    memory.settings.set("bookEntryLimit", 1)
    folder = home / ".claude/projects/-gone-4f2a/memory"
    note(folder, "z-profile", "user", "Is a data engineer.")
    note(folder, "a-plan", "project", "Moves to Postgres.")
    assert [entry.archived for entry in memory.import_(folder, dry_run=True).added] == [True, False]
    (folder.parent / "s.jsonl").write_text('{"type": "summary"}\n' + json.dumps({"cwd": str(atlas)}) + "\n")
    assert [(e.project, e.archived) for e in memory.import_(folder, dry_run=True).added] == [(KEY, False), ("", False)]


def test_mem0s_expired_records_stay_out_and_the_others_keep_their_end(shown):
    records = [
        {"memory": "Is on a trial", "expiration_date": "2020-01-31"},
        {"memory": "Is in Lisbon", "metadata": {"expiration_date": "2020-01-31"}},
        {"memory": "Has a permit", "expiration_date": "2999-01-31"},
        {"memory": "Is vegan", "expiration_date": "whenever"},
    ]
    report = shown(json.dumps({"results": records}))
    assert [(entry.text, entry.until) for entry in report.added] == [("Has a permit", "2999-01-31"), ("Is vegan", "")]
    assert [one.reason for one in report.skipped] == ["it expired on 2020-01-31"] * 2


def test_openmemorys_export_as_a_zip_and_as_each_of_its_files(shown, tmp_path):
    states = {"Is vegan": "active", "Lived in Tartu": "archived", "Owns a boat": "deleted"}
    common = [
        {"content": text, "state": state, "created_at": "2025-03-15T12:00:00+00:00"} for text, state in states.items()
    ]
    memories = [record | {"user_id": "9f1c", "category_ids": ["c1"]} for record in common]
    document = json.dumps({"user": {}, "categories": [{"id": "c1", "name": "life"}], "memories": memories})
    lines = gzip.compress("".join(json.dumps(record | {"categories": ["life"]}) + "\n" for record in common).encode())
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("memories.json", document)
        archive.writestr("memories.jsonl.gz", lines)
    for content in ((tmp_path / "export.zip").read_bytes(), document, lines):
        assert [(e.text, e.archived, e.tags, e.at[:7], e.src) for e in shown(content).added] == [
            ("Is vegan", False, ("life",), "2025-03", "import:openmemory"),
            ("Lived in Tartu", True, ("life",), "2025-03", "import:openmemory"),
        ]
    for content, cause in ((lines[:-9], "cannot be unpacked"), (gzip.compress(b" " * 2**26 + b"x", 1), "the limit")):
        with pytest.raises(InvalidInput, match=cause):
            shown(content)


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("bash\n# Set up\nmake db\npytest -x \\\n  -q  # quick", ["Tests: `make db` (Set up); `pytest -x -q` (quick)"]),
        ("\nnpm ci\nCI=1 npm test", ["Tests: `npm ci`; `CI=1 npm test`"]),
        ("console\n$ make test\n3 passed", ["Tests: `make test`"]),
        ("python\nimport os\nos.remove(path)", []),
        ("\nsrc/\n  main.py", []),
        ("sh\nfor f in *; do\n  rm $f\ndone", []),
    ],
)
def test_a_short_block_of_commands_is_an_entry_and_other_code_is_not(shown, block, expected):
    assert texts(shown(f"## Tests\n\n```{block}\n```\n").added) == expected


def test_colour_codes_are_not_stored(shown):
    coloured = "The build is \x1b[1;32mgreen\x1b[0m\x1b]0;title\x07."
    sources = [
        f"- {coloured}",
        json.dumps([{"memory": coloured}]),
        json.dumps({"memoir": 1, "entries": [{"text": coloured}]}),
    ]
    assert [texts(shown(source).added) for source in sources] == [["The build is green."]] * 3


def test_a_changed_file_replaces_its_old_lines_and_spares_those_of_the_owner_and_of_other_files(memory, tmp_path):
    file, other = tmp_path / "rules.md", tmp_path / "other.md"
    other.write_text("- Use npm for the docs site.\n- Blood type is B+.\n- Blood type is B-.\n")
    file.write_text("- Use npm for packages.\n- Deploy on Fridays.\n- Indent with 2 spaces.\n- Be brief.\n")
    assert len(memory.import_(other).added) == 3
    memory.pin(memory.import_(file).added[2].id)
    before = memory.list()

    file.write_text("- Use pnpm for packages.\n- Indent with 4 spaces.\n- Be brief.\n")
    report = memory.import_(file)
    assert [(e.text, e.archived) for e in report.outdated] == [
        ("Use npm for packages.", False),
        ("Deploy on Fridays.", True),
    ]
    assert set(texts(before)) - set(texts(memory.list())) == {"Use npm for packages.", "Deploy on Fridays."}
    assert texts(memory.list(archive=True)) == ["Deploy on Fridays."] and "pinned" in report.skipped[-1].reason
    again = memory.import_(file)
    assert again.added == again.outdated == memory.import_(other).added == []
    memory.history.undo()
    assert memory.list() == before


def test_an_import_whose_path_the_history_does_not_have_is_known_by_its_name_and_lines(memory, tmp_path):
    (tmp_path / "rules.md").write_text("- Use npm for packages.\n- Be brief.\n")
    memory.import_(tmp_path / "rules.md")
    message = git(memory.path, "log", "-1", "--format=%B")
    git(
        memory.path,
        "-c",
        "user.email=memoir@localhost",
        "commit",
        "--amend",
        "-qm",
        re.sub(r"Source: .*\n", "", message),
    )
    (tmp_path / "rules.md").write_text("- Use npm for the packages of Lark.\n")
    assert memory.import_(tmp_path / "rules.md", dry_run=True).outdated == []
    (tmp_path / "rules.md").write_text("- Use pnpm for packages.\n- Be brief.\n")
    assert texts(memory.import_(tmp_path / "rules.md").outdated) == ["Use npm for packages."]


def test_one_line_in_two_repositories_is_an_entry_of_each(memory, atlas, tmp_path):
    files = [folder / "AGENTS.md" for folder in (atlas, repository(tmp_path / "lark"))]
    for file in files:
        file.write_text("- Build with make.\n")
        assert len(memory.import_(file).added) == 1
    assert [memory.import_(file).added for file in files] == [[], []]
    assert [entry.category for entry in memory.list()] == ["atlas", "lark"]
