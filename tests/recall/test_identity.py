"""Which project a folder is, through all that happens to a repository."""

import shutil

import pytest
from helpers import git, repository, texts

from memoir import InvalidInput, NotFound
from memoir.store.exclusions import as_stored, checked_pattern
from memoir.store.layout import Layout
from memoir.store.project import (
    covered_by,
    identify,
    is_excluded,
    project_of_gone_folder,
    project_of_session,
    resolve_project,
)
from memoir.text.message import Project

NORTH, SOUTH = "git@example.invalid:north/api.git", "https://example.invalid/south/api"


@pytest.fixture
def layout(book):
    return Layout(book)


@pytest.fixture
def give_page(write, layout):
    def give(folder, name="api"):
        head = f"# {name}\n<!-- memoir project={identify(layout, folder).key} -->\n\n"
        write(f"A fact of {folder.name}.", head=head, path=f"{folder.parent.name}-{folder.name}.md")

    return give


@pytest.fixture
def has_page(memory, layout):
    def has(folder):
        identify(layout, folder)
        return bool(memory.preview(project=folder).entries)

    return has


def without_commits(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "-q")
    return folder


def test_a_project_keeps_its_page_through_its_whole_life(tmp_path, give_page, has_page):
    folder = without_commits(tmp_path / "first")
    give_page(folder)
    folder = folder.rename(tmp_path / "second")
    assert has_page(folder)
    for step in (
        ["commit", "-q", "--allow-empty", "-m", "Start"],
        ["remote", "add", "origin", NORTH],
        ["remote", "set-url", "origin", SOUTH],
        ["remote", "set-url", "origin", NORTH],
        ["remote", "remove", "origin"],
        ["remote", "add", "origin", "https://example.invalid/east/api"],
    ):
        git(folder, *step)
        assert has_page(folder), step
    folder = folder.rename(tmp_path / "third")
    git(folder, "remote", "set-url", "origin", "https://example.invalid/west/api")
    assert has_page(folder)
    assert has_page(repository(tmp_path / "another clone", "https://example.invalid/west/api"))


def test_a_retired_key_leads_to_the_page_only_from_a_folder_that_was_known_under_it(tmp_path, give_page, has_page):
    renamed, known = repository(tmp_path / "renamed", NORTH), repository(tmp_path / "known", NORTH)
    give_page(renamed)
    assert has_page(known)
    git(renamed, "remote", "set-url", "origin", SOUTH)
    assert has_page(renamed) and has_page(known)
    assert not has_page(repository(tmp_path / "new", NORTH))


@pytest.mark.parametrize("removes_remote", [False, True])
def test_clones_of_a_template_that_are_made_one_after_another_stay_apart(tmp_path, memory, removes_remote):
    template, names = repository(tmp_path / "template"), ("shop", "blog", "wiki")
    for name in names:
        git(tmp_path, "clone", "-q", template, name)
        if removes_remote:
            git(tmp_path / name, "remote", "remove", "origin")
        assert not memory.preview(project=tmp_path / name).entries
        memory.note(f"The first fact of {name}.", project=tmp_path / name)
        git(tmp_path / name, "config", "remote.origin.url", f"https://example.invalid/team/{name}")
        memory.note(f"A later fact of {name}.", project=tmp_path / name)
    for name in names:
        given = texts(memory.preview(project=tmp_path / name).entries)
        assert sorted(given) == [f"A later fact of {name}.", f"The first fact of {name}."]
    assert not memory.preview(project=template).entries


def test_copies_of_a_template_stay_apart(tmp_path, layout, memory, give_page):
    template = repository(tmp_path / "template")
    for name in ("shop", "blog"):
        git(tmp_path, "clone", "-q", template, name)
        identify(layout, tmp_path / name)
    for name in ("shop", "blog"):
        git(tmp_path / name, "remote", "set-url", "origin", f"https://example.invalid/team/{name}")
        give_page(tmp_path / name, name)
    for name in ("shop", "blog"):
        assert texts(memory.preview(project=tmp_path / name).entries) == [f"A fact of {name}."]


@pytest.mark.parametrize("first", [without_commits, repository, lambda folder: repository(folder, NORTH)])
@pytest.mark.parametrize("second", [without_commits, lambda folder: repository(folder, SOUTH)])
def test_a_folder_that_is_used_again_is_another_project(tmp_path, give_page, has_page, first, second):
    folder = first(tmp_path / "work")
    give_page(folder)
    shutil.rmtree(folder)
    assert not has_page(second(folder))


def test_a_new_remote_with_another_history_is_another_project(tmp_path, give_page, has_page):
    folder = repository(tmp_path / "work", NORTH)
    give_page(folder)
    git(folder, "checkout", "-q", "--orphan", "other")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Another start")
    git(folder, "remote", "set-url", "origin", SOUTH)
    assert not has_page(folder)


@pytest.mark.parametrize("damage", ["", "[]", '{"born": 1}', '{"key": 3}'])
def test_a_damaged_record_is_made_again(tmp_path, book, give_page, has_page, damage):
    folder = repository(tmp_path / "work")
    give_page(folder)
    next(book.glob(".memoir/folders/*")).write_text(damage)
    assert has_page(folder)


def test_a_deleted_folder_is_still_known(tmp_path, layout):
    project = identify(layout, repository(tmp_path / "work", NORTH))
    shutil.rmtree(tmp_path / "work")
    assert project_of_gone_folder(layout, str(tmp_path / "work" / "src")) == project._replace(branch="", position="")
    assert project_of_gone_folder(layout, str(tmp_path / "other")) is None


def test_a_project_is_named_by_folder_name_or_key(tmp_path, layout, give_page, monkeypatch):
    north, south = repository(tmp_path / "a" / "api", NORTH), repository(tmp_path / "b" / "api", SOUTH)
    give_page(north)
    monkeypatch.chdir(north)
    for wanted in (".", str(north), north, "API", "a-api", "north/api", NORTH, "example.invalid/north/api"):
        assert resolve_project(layout, wanted).key == "example.invalid/north/api"
    assert resolve_project(layout, south).key == "example.invalid/south/api"  # it has no page yet
    give_page(south)
    with pytest.raises(InvalidInput, match=r"several.*north/api.*south/api"):
        resolve_project(layout, "api")
    for wanted, cause in (("atlas", "no project 'atlas'"), (str(tmp_path), "in no git repository"), ("", "no project")):
        with pytest.raises(NotFound, match=rf"{cause}.*north/api.*south/api"):
            resolve_project(layout, wanted)


def test_a_folder_that_is_no_repository_is_a_project_and_takes_its_page_into_one(home, tmp_path, layout, memory):
    thesis, taxes = home / "thesis", home / "taxes"
    for folder in (thesis / "figures", taxes, tmp_path / "scratch"):
        folder.mkdir(parents=True)
    assert [identify(layout, place).key for place in (home, tmp_path / "scratch", "/", home / "gone")] == [""] * 4
    memory.note("Build it with latexmk.", project=thesis)
    assert not memory.preview(project=taxes).entries
    memory.session("s", project=thesis).context("Hello")
    assert project_of_session(layout, "s", str(thesis / "figures")) == identify(layout, thesis)
    assert project_of_gone_folder(layout, str(thesis / "a deleted repository")) is None
    for step in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Start"], ["remote", "add", "origin", NORTH]):
        git(thesis, *step)
        assert texts(memory.preview(project=thesis).entries) == ["Build it with latexmk."]
    assert texts(memory.preview(project=repository(tmp_path / "clone", NORTH)).entries) == ["Build it with latexmk."]


COVERING = """~/clients/* ~/clients/*/ ~/clients/** ~/clients ~/*/client-1 ~/clients/client-1/.git $HOME/clients
client-* clients/* client-[12] client-1 Client-1 clients/client-1 clients/ sho? SH* shop acme acme/* acme/shop
example.invalid example.invalid/acme example.invalid/acme/* https://example.invalid/acme/ git@example.invalid:acme
*/acme/shop git@example.invalid:acme/shop.git https://example.invalid/acme/shop/tree/main""".split()
OTHERS = "~/client/* ~/clients/a* shop-* client client-[23] example.invalid/other/* acme/sho ho* src".split()


def test_every_way_of_writing_an_exclusion_covers_the_project_by_its_folder_and_by_its_key(
    home, tmp_path, memory, layout
):
    folder = repository(home / "clients" / "client-1", "git@example.invalid:acme/shop.git")
    git(folder, "worktree", "add", "-q", tmp_path / "elsewhere")
    (folder / "src").mkdir()
    key = memory.note("Ships on Fridays.", project=folder).entry.project
    asked = [(identify(layout, place), str(place)) for place in (folder, folder / "src", tmp_path / "elsewhere")]
    for project, place in [*asked, (Project(key), "")]:
        assert [p for p in COVERING + OTHERS if is_excluded(layout, project, [checked_pattern(p)], place)] == COVERING
    assert [covered_by(layout, pattern) for pattern in ("acme", "client")] == [[str(folder)], []]
    assert is_excluded(layout, Project(), ["~/clients/*"], str(home / "clients" / "no repository"))


def test_a_page_from_another_machine_is_excluded_by_the_folder_here(home, memory, layout, write):
    folder, project = repository(home / "clients" / "big" / "work", NORTH), Project("example.invalid/north/api")
    write("Ships on Fridays.", head=f"# Atlas\n<!-- memoir project={project.key} -->\n\n", path="atlas.md")
    assert is_excluded(layout, project, ["~/clients"]) and is_excluded(layout, project, ["atlas"])
    memory.settings.set("excludeProjects", ["big"])
    identify(layout, folder)
    assert is_excluded(layout, project, ["big"])


def test_an_exclusion_from_the_working_folder_is_stored_as_a_whole_path(home, monkeypatch):
    folder = repository(home / "code" / "secret")
    (folder / "docs").mkdir()
    monkeypatch.chdir(folder)
    stored = list(map(as_stored, (".", "..", "../secret/", "docs", "code/secret")))
    assert stored == [str(folder), str(folder.parent), str(folder), str(folder / "docs"), "code/secret"]


@pytest.mark.parametrize(
    "pattern", [".", "../x", "~nobody-here/x", "$UNSET/x", "client-[12", "!a", "^a.*", "a;b", "{a"]
)
def test_an_exclusion_that_could_cover_nothing_is_refused(pattern):
    with pytest.raises(InvalidInput, match="excludeProjects"):
        checked_pattern(pattern)


def test_an_excluded_project_is_not_remembered(tmp_path, memory, book, layout):
    memory.settings.set("excludeProjects", ["client-*"])
    assert identify(layout, repository(tmp_path / "client-acme")).name == "client-acme"
    assert not list(book.glob(".memoir/folders/*"))
