"""Which project a folder is, through all that happens to a repository."""

import shutil

import pytest
from helpers import git, repository, texts

from memoir import InvalidInput, NotFound
from memoir.store.layout import Layout
from memoir.store.project import find_project, identify, is_listed, project_of_gone_folder, resolve_project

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
    assert has_page(repository(tmp_path / "another clone", NORTH))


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
    assert project_of_gone_folder(layout, str(tmp_path / "work" / "src")) == project._replace(branch="")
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


def test_wildcards_exclude_by_folder_name_and_remote(home, tmp_path):
    folder = repository(home / "clients" / "client-acme", "git@example.invalid:acme/shop.git")
    git(folder, "worktree", "add", "-q", tmp_path / "elsewhere")
    (folder / "src").mkdir()
    listed = ["~/clients/*", "~/clients/*/", "~/clients/**", "~/clients", "~/*/client-acme", "client-*", "clients/*"]
    listed += ["sho?", "SH*", "acme/*", "example.invalid/acme/*", "https://example.invalid/acme/*", "*/acme/shop"]
    others = ["~/client/*", "~/clients/a*", "shop-*", "client", "example.invalid/other/*", f"{home.name[:2]}*"]
    for place in (folder, folder / "src", tmp_path / "elsewhere"):
        assert [p for p in listed + others if is_listed(find_project(place), str(place), [p])] == listed
    assert is_listed(find_project(home), str(home / "clients" / "no repository"), ["~/clients/*"])


def test_an_excluded_project_is_not_remembered(tmp_path, memory, book, layout):
    memory.settings.set("excludeProjects", ["client-*"])
    assert identify(layout, repository(tmp_path / "client-acme")).name == "client-acme"
    assert not list(book.glob(".memoir/folders/*"))
