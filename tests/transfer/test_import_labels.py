"""A label stays with what it is for: no import turns a prohibition into an order, or the reverse."""

import re

import pytest
from helpers import texts

BANS = [
    "Don't:",
    "DON’T",
    "**Don't**",
    "__Never__",
    "**Never do these:**",
    "Never do any of the following.",
    "Things that you must not do in production",
    "Not allowed:",
    "❌ Bad",
    "<b>Avoid</b>",
    "禁止：",
]
LAYOUTS = [
    "{ban}\n- Push to main\n- Commit secrets",
    "Do:\n- Write tests\n{ban}\n- Push to main\n- Commit secrets",
    "Do:\n  - Write tests\n{ban}\n  - Push to main\n  - Commit secrets",
    "Do:\n1. Write tests\n{ban}\n1. Push to main\n2. Commit secrets",
    "- Write tests\n\n{ban}\n\n- Push to main\n* Commit secrets",
    "{ban}\n- Push to main\n```py\na = 1\nb = 2\n```\n- Commit secrets",
    "{ban}\n<!-- reviewed -->\n- Push to main\n- Commit secrets\nAlways:\n- Write tests",
    "{ban}\n- Push to main\n- Commit secrets\n**Do**\n- Write tests",
    "{ban}\n- Push to main\n- Commit secrets\nTesting\n- Write tests",
    "{ban}\n\nIn git:\n- Push to main\n- Commit secrets",
    "> {ban}\n\n- Push to main\n- Commit secrets",
    "## {ban}\n- Push to main\n\nCommit secrets\n## Habits\n- Write tests",
    "## {ban}\n### Git\n- Push to main\n\nIn any repository:\n- Commit secrets",
]


@pytest.fixture
def read(memory, tmp_path):
    def run(notes):
        (tmp_path / "notes.md").write_text(notes, encoding="utf-8")
        return memory.import_(tmp_path / "notes.md", dry_run=True)

    return run


@pytest.mark.parametrize("layout", LAYOUTS, ids=range(len(LAYOUTS)))
def test_what_is_forbidden_stays_forbidden_and_nothing_else_is(read, layout):
    for ban in BANS:
        added, words = texts(read(layout.format(ban=ban)).added), re.sub(r"</?b>|[*_]", "", ban)
        for item, is_forbidden in {"Push to main": True, "Commit secrets": True, "Write tests": False}.items():
            if item in layout:
                assert [words in text for text in added if text.endswith(item)] == [is_forbidden], (ban, added)


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ("Do:\n- Test\nDon't:\n- Push", ["Do: Test", "Don't: Push"]),
        ("Do:\n- Test\n  Don't:\n- Push", ["Do: Test", "Don't: Push"]),
        ("Do:\n- Test\nDon't: push", ["Do: Test", "Don't: push"]),
        ("- Don't:\n- Push\n- Do:\n- Test", ["Don't: Push", "Do: Test"]),
        ("- Use tabs\n**Errors**\n- Wrap them", ["Use tabs", "**Errors**: Wrap them"]),
        ("**Never**\nGit:\n- Push\nData:\n- Drop it", ["**Never**: Git: Push", "**Never**: Data: Drop it"]),
        ("Never:\n\nPush to main.\n\nCommit secrets.", ["Never: Push to main."]),
        ("Never:\n- Push\n\nUse pnpm.", ["Never: Push", "Use pnpm."]),
        ("Never push to main.\n- Use pnpm", ["Never push to main.", "Use pnpm"]),
        ("<private>Never, says Ana:</private>\n\n- Push", ["Never: Push"]),
        ("<details>\n<summary>Don't</summary>\n\n- Push", ["Don't: Push"]),
        ("## Dos and don'ts\n- Use pnpm", ["Use pnpm"]),
        ("## Don't\n- Push", ["Don't: Push"]),
        ("## Never skip these steps\n1. Pull.\n2. Test.", ["Never skip these steps\n1. Pull.\n2. Test."]),
        ("- Test with the\nfollowing command:\n```sh\nmake\n```", ["Test with the following command:\n`make`"]),
        ("- Never run this:\n```sh\nmake nuke\n```", ["Never run this:\n`make nuke`"]),
        ("Never wipe it.\n```sh\nmake nuke\n```", ["Never wipe it.", "Never wipe it. `make nuke`"]),
        ("<b>Never:</b>\n- Push", ["**Never:** Push"]),
        ("- Force pushes are\nnever fine\n- Use pnpm", ["Force pushes are never fine", "Use pnpm"]),
        ("## Rules\n- **Type hints**\n- Use pnpm", ["Use pnpm"]),
        ("Stack:\n- **React**", ["Stack: **React**"]),
        ("# Style\n1. Relative imports\n\n2. Error handling\n\nWrap them.", ["Error handling: Wrap them."]),
        ("# Style\n1. **Relative imports**\n2. **Error handling**", []),
        ("# Style\n1. Imports\n```py\na\nb\n```\n2. Errors\n```py\na\nb\n```", []),
        ("# Release\n1. Lint\n2. Tag\n\nAsk Ana first.", ["Release\n1. Lint\n2. Tag", "Ask Ana first."]),
    ],
    ids=range(25),
)
def test_a_label_leads_its_own_items_and_is_no_entry_alone(read, notes, expected):
    assert texts(read(notes).added) == expected
