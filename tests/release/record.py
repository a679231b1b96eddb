"""Writes a release's fixtures with its own code: `PYTHONPATH=tests python tests/release/record.py RELEASE`.

They stand for what users have on their disks, so run this only to add to what is stored.
"""

import gzip
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from helpers import assistant, git, repository, user, wait_until, workers
from release.released import FORMAT_1, FORMAT_2, HERE, REMOTE, Release, placeholders, unpack_code

HOSTS = ("claude-code", "codex", "gemini", "dsh")


def main(release):
    with tempfile.TemporaryDirectory() as code, tempfile.TemporaryDirectory() as root:
        # Its scripted model too, since that has to speak the release's reply format.
        assert unpack_code(release, code, "docs", "tests/scripted.py"), "this checkout's history lacks the release"
        environment = {"PATH": os.environ["PATH"], "HOME": f"{root}/home", "LANG": "C.UTF-8", "TZ": "UTC"}
        environment["PYTHONPATH"] = os.pathsep.join([code, f"{code}/tests", str(HERE.parent)])
        subprocess.run([sys.executable, "-P", __file__, release, code, root], env=environment, check=True)


def record(release, code, root):
    import memoir

    assert memoir.__file__.startswith(code)
    if release == FORMAT_2:
        record_surface(Path(code))
    memory, run = memoir.Memoir(root / "home/.memoir"), Release(code, root / "home/.memoir")
    live_with(release, memory, run, root)
    answers = {
        "book": run("list", "--json"),
        "archive": run("list", "--archive", "--json"),
        "log": run("log", "--limit", 100, "--json"),
        "settings": json.loads((memory.path / ".settings.json").read_text()),
    }
    if release == FORMAT_2:
        answers["review"] = [item.to_dict() for item in memory.review.list()]
        answers["conversations"] = [memory.conversation(one.id).to_dict() for one in memory.conversations()]
    (HERE / release / "answers.json").write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n")
    pack(root, HERE / release / "stored.tar.gz")


def record_surface(code):
    """Of the Python names, only those that the release's manual has."""
    from release.surface import surface

    manual = "\n".join(page.read_text() for page in code.glob("docs/*.md"))
    named = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```.*?```|`[^`\n]+`", manual))))

    def is_documented(line):
        if not line.startswith("python ") or re.search(r"(to_dict|status)\(\) has", line):
            return True
        if (
            constructor := re.match(r"python (\w+) (takes|needs|defaults) ", line)
        ) and f"{constructor[1]}(" not in manual:
            return False
        return named >= set(re.findall(r"(?:^python |\.|(?:takes|needs|defaults|has) \**)([^\W\d]\w*)", line))

    with tempfile.TemporaryDirectory() as book:
        lines = filter(is_documented, dict.fromkeys(surface(book)))
    (HERE / "surface.txt").write_text("".join(f"{line}\n" for line in lines))


def live_with(release, memory, run, root):
    """A few days of use, in which everything that the release can store gets stored."""
    from scripted import MODEL, ScriptedModel

    atlas, model = repository(root / "atlas", "https://example.org/team/atlas.git"), ScriptedModel()
    git(atlas, "commit", "--quiet", "--amend", "--allow-empty", "--message", "Start")
    git(atlas, "reflog", "expire", "--expire=now", "--all")
    git(atlas, "gc", "--quiet", "--prune=now")
    git(root, "init", "--quiet", "--bare", "--template=", "memory.git")
    (root / "home").mkdir()
    (root / "home/.gitconfig").write_text(f'[url "{root}/memory.git"]\n\tinsteadOf = {REMOTE}\n')
    memory.settings.update({"autoDistill": False, "budgetTokens": 600})

    peanuts = memory.note("Is allergic to peanuts.", imp=5, tags=["dinner"], pin=True).entry
    memory.note("Carries an EpiPen.", related=[peanuts.id])
    memory.note("喜欢喝乌龙茶。", category="preferences")
    memory.archive(memory.note("Used to play the oboe.").entry.id)
    memory.ingest([user("I live in Porto.", timestamp="2020-01-02T10:00:00Z")], session="moving")
    memory.forget("Porto")
    memory.note("Was noted by mistake.")
    memory.history.undo()

    memory.settings.update({"model": MODEL, "apiBase": model.url})
    facts = ("Atlas ships on Fridays", "Atlas runs on Postgres 17", "Atlas had a mobile app")
    lines = [f"- [new] {fact}. <!-- conf=high | said={fact} -->" for fact in facts]
    if release == FORMAT_1:
        model.will(lambda prompt: prompt.keep(*lines, under="# Projects\n## Atlas <!-- this project -->"))
    else:
        memory.settings.set("keepConversations", True)
        model.will(lambda prompt: prompt.on_page(*lines, handover="Went over the release plan. The rollback is open."))
    session = memory.session("planning", project=atlas)
    session.record([user(". ".join(facts) + "."), assistant("Noted.")])
    session.flush()
    memory.pin(memory.recall("Postgres")[0].id)
    memory.archive(memory.recall("mobile app")[0].id)
    with (memory.path / ("projects.md" if release == FORMAT_1 else "atlas.md")).open("a") as file:
        file.write("- Ask Noor before changing the schema.\n\nMy own remarks on Atlas.\n")
    if release == FORMAT_2:
        leave_items_for_review(memory, model)
    run("sync", REMOTE)
    memory.note("Cycles to work.")  # not sent yet
    run("export", atlas / "AGENTS.md", "--block", "--keep")
    run("access", "add", "telegram", "42")

    for host in HOSTS:
        run("install", host)
    hook_turn(run, root, atlas, "The staging server is called heron.")
    wait_until(lambda: not workers(memory.path))
    memory.settings.update({"model": None, "apiBase": None})
    model.close()


def leave_items_for_review(memory, model):
    """A rewording that was done, and an addition that is held."""
    memory.note("Prefers npm.", category="preferences")
    said = "I switched from npm to pnpm"
    model.will(lambda prompt: prompt.keep(change={"Prefers npm": f"Prefers pnpm. <!-- conf=high | said={said} -->"}))
    memory.ingest([user(f"{said}."), assistant("Noted.")], session="tools")
    memory.settings.set("approve", True)
    model.will(lambda prompt: prompt.keep("- [new] Plays the cello. <!-- conf=high | said=the cello is my thing -->"))
    memory.ingest([user("By now the cello is my thing, oddly."), assistant("Lovely.")], session="music")
    memory.settings.set("approve", None)
    assert sorted(item.state for item in memory.review.list()) == ["done", "held"]


def hook_turn(run, root, project, text):
    """One turn in Claude Code, which is left waiting for the model."""
    transcript = root / "transcript.jsonl"
    event = {"session_id": "hooked", "transcript_path": str(transcript), "cwd": str(project)}
    run("hook", "claude-code", input=json.dumps(event | {"hook_event_name": "UserPromptSubmit", "prompt": text}))
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    line = {"type": "user", "sessionId": "hooked", "uuid": "u1", "timestamp": now, "message": {"content": text}}
    transcript.write_text(json.dumps(line) + "\n")
    run("hook", "claude-code", input=json.dumps(event | {"hook_event_name": "Stop"}))


def pack(root, file):
    for head in root.rglob("HEAD"):
        if (head.parent / "objects").is_dir():
            objects = ["git", f"--git-dir={head.parent}", "cat-file", "--batch-all-objects", "--batch"]
            assert os.fsencode(root) not in subprocess.check_output(objects), f"{head.parent} holds a path"
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for path in sorted(path for path in root.rglob("*") if path.suffix != ".sample"):
            member = tarfile.TarInfo(path.relative_to(root).as_posix())
            member.mode, member.mtime = path.stat().st_mode & 0o777, int(path.stat().st_mtime)
            content = b"" if path.is_dir() else path.read_bytes()
            for placeholder, value in placeholders(root).items():
                assert value not in content or b"\0" not in content, f"{path} is binary and holds a path"
                content = content.replace(value, placeholder)
            member.type, member.size = tarfile.DIRTYPE if path.is_dir() else tarfile.REGTYPE, len(content)
            archive.addfile(member, io.BytesIO(content))
    for place in (sys.prefix, HERE.parent.parent, tempfile.gettempdir() + "/"):
        assert os.fsencode(place) not in stream.getvalue(), f"a stored file names {place}"
    file.write_bytes(gzip.compress(stream.getvalue(), mtime=0))


if __name__ == "__main__":
    if sys.argv[2:]:
        record(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    else:
        main(sys.argv[1])
