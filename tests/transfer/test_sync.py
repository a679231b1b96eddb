"""Two real books and a real remote."""

import shutil

import pytest
from helpers import git, repository, texts

from memoir import Memoir
from memoir.book.changes import Cause
from memoir.sync.remote import Remote


def heads(*folders):
    return [git(folder, "rev-parse", "HEAD") for folder in folders]


def retire(machine, id, said):
    with machine._change("Rewrite") as draft:
        draft.remove(id, Cause("retired", said))


def test_an_empty_book_is_filled_and_a_second_sync_commits_nothing(laptop, desktop, remote, cli):
    laptop.note("Plays cello.", pin=True)
    laptop.archive(laptop.note("Lived in Tartu.").entry.id)
    laptop.categories.delete("self")
    laptop.settings.set("maxMemories", 3)
    desktop.settings.set("locale", "zh")
    assert "Sent: 2 added" in cli("sync", remote).stderr
    assert texts(change.entry for change in desktop.sync().received) == ["Plays cello.", "Lived in Tartu."]
    assert laptop.versioned() == desktop.versioned()

    before = heads(laptop.path, desktop.path, remote)
    assert "Nothing new" in cli("sync").stderr
    assert desktop.sync("").files == []
    assert heads(laptop.path, desktop.path, remote) == before
    assert git(desktop.path, "status", "--porcelain") == ""
    pushed = git(remote, "ls-tree", "-r", "--name-only", "HEAD").split()
    assert {name for name in pushed if not name.endswith(".md")} == {".gitignore", ".order"}


def test_books_that_began_apart_are_joined_and_a_shared_fact_is_kept_once(laptop, desktop, converge):
    laptop.note("Prefers tea.", conf="med", tags=["drinks"])
    laptop.note("Plays cello.")
    desktop.settings.set("locale", "de")
    tea = desktop.note("The user prefers tea", pin=True).entry
    desktop.note("Drinks it at four.", related=[tea.id])
    converge()
    assert sorted(texts(laptop.list())) == ["Drinks it at four.", "Plays cello.", "The user prefers tea"]
    [tea] = laptop.recall(tags="drinks")
    assert (tea.pin, tea.conf) == (True, "high")
    assert [link.target for link in laptop.recall("four")[0].links] == [tea.id]
    assert laptop.read("user.md").startswith("# User\n\n<!-- Who the user is · edit by hand freely -->\n\n- ")


def test_both_note_forget_and_rewrite(laptop, desktop, converge):
    olives, npm, app, city = (
        laptop.note(text).entry.id for text in ("Loves olives.", "Uses npm.", "Builds a mobile app.", "Lives in Tartu.")
    )
    converge()
    laptop.forget(olives)
    laptop.edit(npm, "Uses pnpm.")
    retire(laptop, app, "We dropped the mobile app.")
    laptop.note("Has a dog.")
    desktop.move(npm, "preferences", section="Tools")
    desktop.archive(app, olives)
    desktop.pin(city)
    desktop.note("Has a cat.")
    converge()
    assert sorted(texts(desktop.list())) == ["Has a cat.", "Has a dog.", "Lives in Tartu.", "Uses pnpm."]
    assert desktop.list(archive=True) == []
    assert (desktop.get(npm).section, laptop.get(city).pin) == ("Tools", True)


def test_log_why_and_undo_after_a_sync(laptop, desktop, converge):
    app = laptop.note("Builds a mobile app.").entry.id
    converge()
    retire(laptop, app, "We dropped the mobile app.")
    laptop.sync()
    desktop.note("Has a cat.")
    desktop.sync()
    [latest] = desktop.history.log(1)
    assert latest.subject.startswith("Sync with ")
    assert [(one.kind, one.said) for one in latest.entries] == [("retired", "We dropped the mobile app.")]
    assert [change.entries[0].kind for change in desktop.history.why(app).changes] == ["retired", "added"]
    desktop.history.undo()
    converge()
    converge()
    assert sorted(texts(laptop.list())) == ["Builds a mobile app.", "Has a cat."]


def test_an_entry_changed_on_both_sides_keeps_both_texts_until_the_owner_settles(laptop, desktop, converge, cli):
    id = laptop.note("Ships on Mondays.").entry.id
    converge()
    laptop.edit(id, "Ships on Tuesdays.")
    desktop.edit(id, "Ships on Fridays.")
    converge()
    assert sorted(texts(laptop.recall(tags="conflict"))) == ["Ships on Fridays.", "Ships on Tuesdays."]
    assert "Ships on Fridays." in cli("sync").stderr
    laptop.forget("Tuesdays")
    converge()
    assert [(entry.text, entry.tags, entry.extra) for entry in desktop.list()] == [("Ships on Fridays.", (), ())]


def test_a_bare_bullet_reworded_on_both_sides_is_a_conflict_too(laptop, desktop, converge):
    laptop.write("user.md", "# Me\n\n- Walks the dog at seven every day\n")
    converge()
    laptop.reword("user.md", "seven", "six")
    desktop.reword("user.md", "seven", "eight")
    converge()
    assert len(laptop.recall(tags="conflict")) == len(laptop.list()) == 2


def test_a_pin_is_not_reworded_by_the_other_machine(laptop, desktop, converge):
    id = laptop.note("Ships on Mondays.").entry.id
    converge()
    laptop.pin(id)
    desktop.edit(id, "Ships on Fridays.")
    converge()
    assert {e.text: e.pin for e in laptop.recall(tags="conflict")} == {
        "Ships on Mondays.": True,
        "Ships on Fridays.": False,
    }


@pytest.mark.parametrize("first", ["laptop", "desktop"])
def test_a_forgotten_fact_stays_gone_unless_it_was_said_again(laptop, desktop, converge, first, request):
    desktop.note("Owns a boat.")
    laptop.forget(laptop.note("Owns a boat.").entry.id)
    laptop.forget(laptop.note("Keeps bees.").entry.id)
    desktop.note("Keeps bees.")
    request.getfixturevalue(first).sync()
    converge()
    assert texts(laptop.list()) == ["Keeps bees."]


def test_a_restored_entry_and_one_reworded_after_its_tombstone_stay(laptop, desktop, converge):
    boat, bees = (laptop.note(text).entry.id for text in ("Owns a boat.", "Keeps bees."))
    converge()
    laptop.forget(boat)
    converge()
    desktop.restore(boat)
    laptop.forget(bees)
    desktop.edit(bees, "Keeps bees in two hives.")
    desktop.sync()
    converge()
    assert sorted(texts(laptop.list())) == ["Keeps bees in two hives.", "Owns a boat."]
    assert laptop.read(".forgotten") == ""


@pytest.mark.parametrize("first", ["laptop", "desktop"])
def test_an_archived_entry_reworded_after_its_tombstone_stays(laptop, desktop, converge, first, request):
    [entry] = laptop.archive(laptop.note("Lived in Tartu.").entry.id)
    converge()
    laptop.forget(entry.id)
    desktop.edit(entry.id, "Lived in Tartu until 2020.")
    request.getfixturevalue(first).sync()
    converge()
    assert texts(laptop.list(archive=True)) == ["Lived in Tartu until 2020."]


def test_text_forgotten_before_a_sync_never_leaves_the_machine(laptop, remote):
    laptop.forget(laptop.note("Owns a boat.").entry.id)
    laptop.sync()
    assert "boat" not in git(remote, "log", "-p", "--all")


def test_a_copied_directory_and_a_clone_both_know_what_they_share(laptop, desktop, remote, tmp_path, converge, cli):
    npm, app = (laptop.note(text).entry.id for text in ("Uses npm.", "Builds a mobile app."))
    shutil.copytree(laptop.path, desktop.path)
    laptop.edit(npm, "Uses pnpm.")
    retire(laptop, app, "")
    desktop.note("Has a cat.")
    converge()
    assert sorted(texts(desktop.list())) == ["Has a cat.", "Uses pnpm."]

    git(tmp_path, "clone", "-q", str(remote), "clone")
    clone = Memoir(tmp_path / "clone")
    clone.note("Has a dog.")
    laptop.edit(npm, "Uses bun.")
    laptop.sync()
    cli("--dir", clone.path, "sync")
    assert sorted(texts(clone.list())) == ["Has a cat.", "Has a dog.", "Uses bun."]


def test_a_remote_that_went_back_in_time_deletes_nothing(laptop, remote):
    laptop.note("Plays cello.")
    laptop.sync()
    laptop.note("Has a dog.")
    laptop.sync()
    git(remote, "update-ref", "HEAD", "HEAD~1")
    assert texts(change.entry for change in laptop.sync().sent) == ["Has a dog."]
    assert texts(laptop.list()) == ["Plays cello.", "Has a dog."]


def test_a_book_inside_another_repository(tmp_path, laptop, remote, cli):
    project = repository(tmp_path / "project", "https://example.invalid/project.git")
    before = heads(project)
    Memoir(project / "notes").note("Plays cello.")
    assert "no remote yet" in cli("--dir", project / "notes", "sync", status=1).stderr
    cli("--dir", project / "notes", "sync", remote, env={"GIT_DIR": str(project / ".git")})
    laptop.sync()
    assert texts(laptop.list()) == ["Plays cello."]
    assert heads(project) == before and git(project, "diff", "--cached") == ""


def test_an_unreadable_file_is_left_alone_and_catches_up_once_mended(laptop, desktop, converge):
    laptop.note("Plays cello.")
    converge()
    broken = laptop.read("user.md").encode() + "- Aime le café\n".encode("latin-1")
    (laptop.path / "user.md").write_bytes(broken)
    desktop.note("Has a cat.")
    desktop.note("Uses pnpm.", category="preferences")
    desktop.sync()
    for _ in range(2):
        [problem] = laptop.sync().problems
    assert "user.md" in problem and "UTF-8" in problem
    assert (laptop.path / "user.md").read_bytes() == broken and texts(laptop.list()) == ["Uses pnpm."]
    assert desktop.sync().received == []
    laptop.write("user.md", broken.decode("latin-1"))
    converge()
    assert sorted(texts(desktop.list())) == ["Aime le café", "Has a cat.", "Plays cello.", "Uses pnpm."]


def test_a_push_that_loses_a_race_is_merged_again(laptop, desktop, converge, monkeypatch):
    converge()
    laptop.note("Has a dog.")
    desktop.note("Has a cat.")
    push = Remote.push

    def late(self, commit):
        monkeypatch.setattr(Remote, "push", push)
        desktop.sync()
        push(self, commit)

    monkeypatch.setattr(Remote, "push", late)
    laptop.sync()
    desktop.sync()
    assert sorted(texts(desktop.list())) == ["Has a cat.", "Has a dog."]


@pytest.mark.parametrize("pushed", [False, True])
def test_a_crash_around_the_push_loses_nothing_and_makes_no_conflict(laptop, desktop, converge, monkeypatch, pushed):
    id = laptop.note("Uses npm.").entry.id
    converge()
    desktop.note("Has a cat.")
    desktop.sync()
    laptop.edit(id, "Uses pnpm.")
    push = Remote.push

    def crash(self, commit):
        if pushed:
            self.git.run_online("push", str(laptop.remote), f"{commit}:HEAD".replace("HEAD", self._branch))
        raise KeyboardInterrupt

    monkeypatch.setattr(Remote, "push", crash)
    with pytest.raises(KeyboardInterrupt):
        laptop.sync()
    monkeypatch.setattr(Remote, "push", push)
    laptop.edit(id, "Uses bun.")
    shutil.rmtree(desktop.path / ".memoir" / "sync.git" / "objects")
    converge()
    assert sorted(texts(desktop.list())) == ["Has a cat.", "Uses bun."]


@pytest.mark.parametrize("also_sends", [False, True])
@pytest.mark.parametrize("move", ["reset --hard HEAD~1", "switch -c earlier HEAD~1"])
def test_what_git_took_back_returns_with_the_next_sync(laptop, desktop, converge, move, also_sends):
    cello, cat = (desktop.note(text).entry for text in ("Plays cello.", "Has a cat."))
    desktop.sync()
    laptop.sync()
    desktop.note("Keeps bees.")
    desktop.edit(cello.id, "Plays viola.")
    desktop.archive(cat.id)
    desktop.sync()
    if also_sends:
        laptop.note("Has a dog.")
    laptop.sync()
    git(laptop.path, *move.split())
    laptop.note("Owns a bike.")
    converge()
    expected = ["Has a dog."] * also_sends + ["Keeps bees.", "Owns a bike.", "Plays viola."]
    assert sorted(texts(desktop.list())) == expected and texts(desktop.list(archive=True)) == ["Has a cat."]


def test_a_reset_of_the_repository_around_the_book_deletes_nothing_elsewhere(tmp_path, desktop, remote):
    outer = repository(tmp_path / "dotfiles")
    inside = Memoir(outer / "memory")
    inside.note("Plays cello.")
    git(outer, "add", ".")
    git(outer, "commit", "-qm", "Add the book")
    desktop.note("Keeps bees.")
    desktop.sync()
    inside.sync(str(remote))
    git(outer, "reset", "--hard")
    inside.sync()
    desktop.sync()
    assert sorted(texts(inside.list())) == sorted(texts(desktop.list())) == ["Keeps bees.", "Plays cello."]


def test_cues_and_branches_travel_and_merge_with_a_rewording(laptop, desktop, converge):
    fields = "run=pip install | run=pip3 install | error=No module a&#124;b | path=src/** | stop=unasked"
    line = "- Use uv.\n  <!-- memoir id=aaaa0001 | conf=high | {}branch=f@0a1b2c3 | replaces=ab | about=x.py -->\n"
    laptop.write("tools.md", line.format(""))
    converge()
    laptop.write("tools.md", line.format(f"{fields} | "))
    [cued] = laptop.list()
    desktop.reword("tools.md", "Use uv.", "Use uv, never pip.")
    converge()
    kept = ("run", "error", "path", "stop", "branch", "replaces", "about")
    [merged] = desktop.list()
    assert merged.text == "Use uv, never pip." and all(getattr(merged, f) == getattr(cued, f) != () for f in kept)


def test_a_fact_that_both_added_keeps_the_cues_of_both_and_near_twins_stay_two(laptop, desktop, converge):
    laptop.write(
        "git.md", "- Use uv.\n  <!-- memoir id=aaaa0001 | conf=high | run=pip | stop -->\n- Use git branch -d\n"
    )
    desktop.write("git.md", "- use uv\n  <!-- memoir id=aaaa0002 | conf=high | run=poetry -->\n- Use git branch -D\n")
    converge()
    cues = sorted((entry.text[-2:].lower(), sorted(entry.run), entry.stop) for entry in laptop.list())
    assert [cue[1:] for cue in cues] == [([], False), ([], False), (["pip", "poetry"], True)]


def test_a_file_with_a_typed_secret_stays_here_until_it_is_mended(laptop, desktop, remote, converge):
    laptop.note("Plays cello.")
    converge()
    laptop.write("user.md", laptop.read("user.md") + "- Staging has DB_PASSWORD=plum-4417-zebra.\n")
    desktop.note("Likes tea.")
    desktop.sync()
    assert "user.md holds a secret" in laptop.sync().problems[0] and "plum" not in git(remote, "log", "--all", "-p")
    laptop.reword("user.md", "DB_PASSWORD=plum-4417-zebra", "its own login")
    converge()
    assert sorted(texts(desktop.list())) == ["Likes tea.", "Plays cello.", "Staging has its own login."]
