"""Remotes that are away, refuse, ask for a password, or hold things that a book must not take."""

import http.server
import threading

import pytest
from helpers import git, repository, texts

from memoir.errors import StorageError
from memoir.store import git as git_module
from memoir.store.locks import locked


@pytest.fixture
def web():
    """A server that asks for a password, after whatever `before` does."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.before()
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.before, server.place = lambda: None, f"127.0.0.1:{server.server_port}/book.git"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_offline_is_one_line_and_loses_nothing(laptop, remote, cli):
    laptop.sync()
    laptop.note("Plays cello.")
    remote.rename(away := remote.with_name("away"))
    error = cli("sync", status=1).stderr
    assert error.count("\n") == 1 and "could not reach" in error and "nothing is lost" in error
    cli("sync", remote.with_name("typo"), status=1)
    away.rename(remote)
    assert texts(laptop.list()) == [change["after"]["text"] for change in cli("sync", "--json").data["sent"]]


def test_a_rejected_push_keeps_what_came_in_and_what_was_to_go(laptop, desktop, remote, converge):
    desktop.note("Has a cat.")
    desktop.sync()
    laptop.note("Has a dog.")
    hook = remote / "hooks" / "pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho over quota\nexit 1\n")
    hook.chmod(0o755)
    with pytest.raises(StorageError, match="over quota"):
        laptop.sync()
    assert len(laptop.list()) == 2
    hook.unlink()
    converge()
    assert sorted(texts(desktop.list())) == ["Has a cat.", "Has a dog."]


def test_it_never_asks_for_a_password_and_never_shows_one(laptop, web, cli, tmp_path):
    asker = tmp_path / "askpass"
    asker.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    asker.chmod(0o755)
    cli("sync", f"http://{web.place}", status=1, env={"GIT_ASKPASS": str(asker)})
    assert not (tmp_path / "asked").exists()
    for credentials in ("pat:plum4417", "plum4417"):
        error = cli("sync", f"http://{credentials}@{web.place}", status=1).stderr
        assert web.place in error and "plum" not in error


def test_the_users_git_configuration_applies_and_credentials_stay_out_of_commits(laptop, desktop, remote, home):
    address = "https://pat:plum4417@example.invalid/book.git"
    git(home, "config", "--global", f"url.{remote}.insteadOf", address)
    desktop.note("Has a cat.")
    desktop.sync(address)
    assert laptop.sync(address).remote == "https://example.invalid/book.git"
    assert texts(laptop.list()) == ["Has a cat."]
    assert "plum" not in git(laptop.path, "log", "-p") + git(remote, "log", "-p")


def test_a_silent_remote_is_given_up_and_the_book_is_not_locked_meanwhile(laptop, web, monkeypatch):
    monkeypatch.setattr(git_module, "NETWORK_SECONDS", 2.0)
    was_free, done = threading.Event(), threading.Event()

    def hang():
        with locked(laptop._layout, patience=0.1):
            was_free.set()
        done.wait(60)

    web.before = hang
    with pytest.raises(StorageError, match="no answer"):
        laptop.sync(f"http://{web.place}")
    done.set()
    assert was_free.wait(30)


def test_a_remote_is_never_an_option(cli, tmp_path):
    assert "not the address" in cli("sync", "--", f"--upload-pack=touch {tmp_path}/ran", status=1).stderr
    assert not (tmp_path / "ran").exists()


def test_a_remote_that_is_not_a_book_is_refused(laptop, tmp_path, cli):
    project = repository(tmp_path / "project")
    (project / "README.md").write_text("- A feature\n")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Add a README")
    laptop.note("Plays cello.")
    assert "other than a book" in cli("sync", project, status=1).stderr
    assert "this book itself" in cli("sync", laptop.path, status=1).stderr
    assert texts(laptop.list()) == ["Plays cello."] and git(project, "rev-list", "--count", "--all") == "2"


def test_only_plain_readable_pages_are_taken_from_a_remote(laptop, remote, tmp_path):
    laptop.note("Plays cello.")
    laptop.sync()
    git(tmp_path, "clone", "-q", str(remote), "clone")
    clone = tmp_path / "clone"
    (tmp_path / "private.md").write_text("- Not part of any book\n")
    (clone / "link.md").symlink_to(tmp_path / "private.md")
    (clone / "archive").symlink_to(tmp_path)
    files = {
        "good.md": b"- Has a dog\n",
        "a\\..\\..\\up.md": b"- Up\n",
        "latin.md": b"- caf\xe9\n",
        ".settings.json": b'{"model": "other"}',
        ".gitignore": b"",
        "deep/er.md": b"- Deep\n",
    }
    for name, content in files.items():
        (clone / name).parent.mkdir(exist_ok=True)
        (clone / name).write_bytes(content)
    git(clone, "add", "-f", ".")
    git(clone, "commit", "-qm", "Edit")
    git(clone, "push", "-q")
    before = laptop.versioned()
    laptop.note("Has a cat.")
    assert len(laptop.sync().problems) == 3
    assert (
        laptop.versioned().keys() - before.keys() == {"good.md"}
        and laptop.versioned()[".gitignore"] == before[".gitignore"]
    )
    assert laptop.settings["model"] == "" and not (laptop.path / "archive").exists()
    git(clone, "pull", "-q", "--ff-only")
    assert all((clone / name).read_bytes() == content for name, content in files.items())


def test_names_that_differ_in_letter_case_are_one_category(laptop, desktop):
    laptop.write("Pets.md", "- Has a dog\n")
    desktop.write("pets.md", "- Has a cat\n")
    for machine in (laptop, desktop, laptop):
        machine.sync()
    assert laptop.read("Pets.md") == desktop.read("pets.md") == "- Has a dog\n- Has a cat\n"
    assert desktop.sync().files == []
