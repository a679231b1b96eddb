"""Entries that come at their cue, and rules that stop a call."""

import json

import pytest
from helpers import git, repository, texts, user

from memoir import InvalidInput

UV = "Use uv here, never pip."


@pytest.fixture
def atlas(tmp_path):
    folder = repository(tmp_path / "code" / "atlas", "https://example.invalid/team/atlas")
    for name in ("packages/a/index.ts", "packages/b/index.ts", "src/config.ts", "README.md"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x")
    git(folder, "add", ".")
    return folder


@pytest.fixture
def session(memory, atlas):
    return memory.session("s", project=atlas)


def test_an_entry_comes_once_to_each_agent_and_again_after_a_compaction(memory, atlas, session):
    session.context()
    memory.archive(memory.note("Pushes need the VPN.", project=atlas, run="git push").entry.id)
    assert session.remind("git status").text == session.remind('echo "git push"').text == ""
    assert "[high, archived, written" in session.remind("cd x && git push").text
    assert session.remind("git push").text == session.remind("git push", "done").text == ""
    assert session.remind("git push", agent="helper").entries and not session.remind("git push", agent="helper").entries
    session.context(fresh=True)
    assert session.remind("git push").entries


def test_a_lesson_answers_its_error_once_a_turn_and_status_counts_that(memory, atlas, session):
    lesson = memory.note("Run `make verify`.", project=atlas, error="Missing DATABASE_URL").entry
    assert lesson in session.context("run the tests").entries
    output = "ok\n\x1b[31mMissing\x1b[0m DATABASE_URL\n"
    assert session.remind("make test | tail", "missing database_url").text == ""
    assert session.remind("make test | tail", output).entries == (lesson,)
    assert session.remind("make test", output).text == ""
    session.context("again")
    assert session.remind("make test", "x" * 3_000_000 + output).entries == (lesson,)
    usage = memory.status()["usage"]
    assert (usage["answered"], usage["stopped"]) == (2, 0) and usage["days"][-1]["tokensInjected"] > 100


def test_a_rule_stops_a_call_once_a_turn_in_the_users_words(memory, book, session):
    book.mkdir()
    comment = "id=aa11 | conf=high | said=we use uv here, never pip | run=pip install | path=uv.lock | stop"
    (book / "user.md").write_text(f"- {UV}\n  <!-- memoir {comment} -->\n")
    assert UV in session.context("add requests").text
    stop = session.remind("pip install requests").stop
    assert UV in stop and "we use uv here, never pip" in stop and "repeat" in stop
    assert session.remind("pip install requests").stop == ""
    session.context("go on")
    assert not session.remind("pip install x", "done").stop and not session.remind(paths="uv.lock", editing=False).stop
    assert not session.remind("cat uv.lock").stop and session.remind(paths="uv.lock").stop
    assert memory.status()["usage"]["stopped"] == 2


def test_stop_unasked_lets_through_what_the_user_has_just_asked_for(memory, session):
    memory.note("Never commit without asking.", run="git commit", stop="unasked")
    for message, is_stopped in [("fix the committee page", True), ("Fix it, then Commit.", False), ("next", True)]:
        session.context(message)
        assert bool(session.remind("git commit -m x").stop) == is_stopped


def test_only_the_users_own_word_can_stop(memory, book, session):
    with pytest.raises(InvalidInput, match="high confidence"):
        memory.note(UV, conf="med", run="pip", stop=True)
    with pytest.raises(InvalidInput, match="needs a run or path cue"):
        memory.note(UV, error="pip failed", stop=True)
    book.mkdir()
    (book / "user.md").write_text(f"- {UV}\n  <!-- memoir id=aa11 | conf=high | found=so | run=pip | stop -->\n")
    reminder = session.remind("pip install x")
    assert UV in reminder.text and not reminder.stop and "stop is ignored" in memory.problems()[0]
    session.call("memoir_note", {"text": "Avoid npm.", "run": "npm install a, b", "stop": True})
    assert [(e.run, e.stop) for e in memory.recall("npm")] == [(("npm install a, b",), False)]


def test_a_packages_rule_waits_for_its_files(memory, atlas, session):
    for name in "ab":
        memory.note(f"Package {name} is strict.", project=atlas, path=f"packages/{name}/**")
    assert memory.preview(project=atlas).entries == ()
    assert texts(memory.preview(project=atlas / "packages" / "b").entries) == ["Package b is strict."]
    assert texts(session.remind(paths=[atlas / "packages/a/new.ts"]).entries) == ["Package a is strict."]
    assert texts(session.remind("cd packages && sed -n 1p b/index.ts").entries) == ["Package b is strict."]
    assert {one["given"] for one in memory.standing(atlas).values()} == {"cue"}
    # Where nothing is known to bring them later, they come at the start.
    assert len(memory.session("plain", project=atlas).context().entries) == 2
    memory.settings.set("reminders", False)
    assert (
        len(memory.preview(project=atlas).entries) == 2 and not memory.preview(project=atlas, paths="packages/a").text
    )


def test_a_call_belongs_to_the_repository_of_its_file_wherever_the_agent_stands(memory, atlas, tmp_path):
    memory.note("Leave the config alone.", project=atlas, path=str(atlas / "src/config.ts"), run="pip", stop=True)
    git(atlas, "worktree", "add", "-q", "--detach", ".claude/w")
    calls = [
        (atlas, {"paths": ".claude/w/src/config.ts"}),
        (repository(atlas / "vendor"), {"paths": atlas / "src/config.ts"}),
        (tmp_path, {"command": "pip install x"}),
        *((atlas, {"command": line}) for line in ("sed -i s/a/b/ src/config.ts", "cd src; echo >config.ts")),
    ]
    for folder, call in calls:
        memory.session("s", project=atlas).context("go on")
        assert memory.session("s", project=folder).remind(**call).stop, call


def test_no_cue_of_a_models_takes_the_users_rule_out_of_the_start(memory, atlas, write):
    head = "# Atlas\n<!-- memoir project=example.invalid/team/atlas -->\n\n"
    rule, finding = "conf=high | src=rewrite | said=keep it", "conf=med | src=agent | found=it is"
    write(("A rule.", f"{rule} | path=src"), ("A finding.", f"{finding} | path=src"), head=head, path="atlas.md")
    assert texts(memory.preview(project=atlas).entries) == ["A rule."]


def test_a_tracked_file_in_backticks_is_a_cue(memory, atlas):
    for name in ("config.ts", "index.ts", "README.md", "notes.txt"):
        memory.note(f"Mind `{name}`.", project=atlas)
    touched = ["src/config.ts", "packages/a/index.ts", "README.md", "notes.txt"]
    given = [texts(memory.preview(project=atlas, paths=[path]).entries) for path in touched]
    assert given == [["Mind `config.ts`."], [], ["Mind `README.md`."], []]


def test_the_file_that_a_finding_is_about_brings_it(memory, atlas, write):
    head = "# Atlas\n<!-- memoir project=example.invalid/team/atlas -->\n\n## Traps\n\n"
    about = [(f"Trap {imp}.", f"id=f{imp} | imp={imp} | found=so | about=src/config.ts") for imp in (1, 2, 3, 4)]
    write(*about, head=head, path="atlas.md")
    assert texts(memory.preview(project=atlas, paths=["src/config.ts"]).entries) == ["Trap 4.", "Trap 3.", "Trap 2."]
    assert not memory.preview(project=atlas, paths=["README.md"]).entries


def test_at_most_three_come_with_a_call_and_errors_first(memory, atlas, session):
    for number in range(4):
        memory.note(f"Rule {number} of make.", run="make")
    memory.note("The fix.", project=atlas, error="no rule to make")
    given = texts(session.remind("make", "no rule to make target").entries)
    assert len(given) == 3 and given[0] == "The fix." and len(session.remind("make").entries) == 2


@pytest.mark.parametrize("why", ["off", "excluded", "stranger", "elsewhere"])
def test_cues_give_nothing_where_memory_is_not_given(memory, atlas, tmp_path, why):
    memory.note(UV, project=atlas, run="pip", stop=True)
    memory.settings.update({"enabled": why != "off", "excludeProjects": ["atlas"] if why == "excluded" else []})
    who = {"channel": "chat", "user": "someone"} if why == "stranger" else {}
    folder = repository(tmp_path / "other") if why == "elsewhere" else atlas
    assert memory.session("s", project=folder, **who).remind("pip install x").text == ""


def test_a_bad_cue_is_refused_and_one_typed_by_hand_is_named_and_kept(memory, book, session):
    for cue in ({"run": "*"}, {"path": "**/*"}, {"error": ""}):
        with pytest.raises(InvalidInput, match=r"match every|is empty"):
            memory.note(UV, **cue)
    book.mkdir()
    (book / "user.md").write_text(f"- {UV}\n  <!-- memoir id=aa11 | run=* | Run = pip -->\n")
    assert session.remind("ls").text == "" and "run=* is ignored" in memory.problems()[0]
    assert memory.edit("aa11", error="a | b --> c").error == memory.get("aa11").error == ("a | b --> c",)
    assert "run=* " in (book / "user.md").read_text() and memory.get("aa11").run == ("pip",)


def test_a_procedure_starts_as_its_first_line_and_comes_whole(memory, atlas, session):
    steps = "".join(f"\n{n}. Do part {n} of it, {'slowly ' * 20}and check.\n   - note {n}" for n in range(1, 11))
    entry = memory.note(f"To release:{steps}", project=atlas, run="make release").entry
    assert memory.get(entry.id).text == f"To release:{steps}" and len(entry.text) > 1700
    start = session.context().text
    assert "To release: (20 steps" in start and "part 1" not in start
    assert "\n     - note 10" in session.remind("make release").text and not session.remind("make release").text
    other = memory.session("other", project=atlas)
    assert other.context() and "part 10" in other.context("how do we release?").text
    assert "part 10" in json.loads(other.call("memoir_recall", {"query": "release"}))["entries"][0]["text"]


def test_a_few_bullets_are_a_fact_that_the_start_has_whole(memory, session):
    memory.note("Is allergic to:\n- peanuts\n- shellfish")
    assert "Is allergic to:\n  - peanuts\n  - shellfish" in session.context().text


def test_no_number_of_findings_crowds_out_the_users_rule(memory, atlas, write):
    head = "# Atlas\n<!-- memoir project=example.invalid/team/atlas -->\n\n## Traps\n\n"
    findings = [(f"Trap {n}: {'it bites. ' * 15}", f"id=f{n} | conf=med | imp=5 | found=so") for n in range(100)]
    write(*findings, ("Never run migrations against production.", "conf=high | imp=1"), head=head, path="atlas.md")
    memory.note("Is called Ada.", pin=True)
    start, subagent = memory.preview(project=atlas).text, memory.session("s", project=atlas).context(agent="a").text
    assert 6800 < len(start) <= 7500 and len(subagent) <= 4000
    assert all("Never run migrations" in text and "Is called Ada." in text for text in (start, subagent))


def test_a_full_start_keeps_the_set_up_and_the_traps_that_keep_striking(memory, atlas, write):
    def lesson(text, *errors):
        return text, " | ".join(["imp=4 | found=so", *(f"error={error} is missing" for error in errors)])

    more = ", and more" * 15
    sections = {
        "Traps": [
            lesson(f"Struck once{more}.", "one"),
            lesson("Answered twice.", "two"),
            lesson("In three ways.", *"abc"),
        ],
        "Decisions": [lesson(f"Decision {number}{more}.") for number in range(60)],
        "Running and checking": [lesson("Install first.", "tsc")],
    }
    page = "# Atlas\n<!-- memoir project=example.invalid/team/atlas -->\n"
    for title, lessons in sections.items():
        page += f"\n## {title}\n\n" + "".join(f"- {text}\n  <!-- memoir {flags} -->\n" for text, flags in lessons)
    write(head=page, path="atlas.md")
    for name in ("monday", "tuesday"):
        memory.session(name, project=atlas).remind("make", "two is missing")
    start = [text for text in texts(memory.preview(project=atlas).entries) if not text.startswith("Decision")]
    assert sorted(start) == ["Answered twice.", "In three ways.", "Install first."]


def test_plain_facts_about_the_user_leave_the_project_its_half(memory, atlas, write):
    head = "# Atlas\n<!-- memoir project=example.invalid/team/atlas -->\n\n"
    write(*[(f"Trap {n}: {'it bites. ' * 10}", "conf=med | found=so") for n in range(60)], head=head, path="atlas.md")
    write(*(f"Went on trip {n}, {'far ' * 30}away." for n in range(60)), "Never deploy on Fridays.")
    given = memory.preview(project=atlas).entries
    assert sum(bool(entry.project) for entry in given) > 20 and "Never deploy on Fridays." in texts(given)


def test_a_rule_said_in_one_session_reaches_the_one_beside_it(memory, atlas, session):
    session.context("hello")
    beside = memory.session("beside", project=atlas)
    beside.context("Never use mocks in this repo.")
    beside.record([user("Never use mocks in this repo.")])
    assert "Never use mocks" in session.context("carry on").text
    assert session.context("carry on").text == beside.context("carry on").text == ""


def test_a_session_above_several_repositories_gets_a_page_when_it_works_there(memory, atlas):
    memory.note("Atlas needs Postgres.", project=atlas)
    above = memory.session("above", project=atlas.parent)
    assert "Postgres" not in above.context().text + above.remind("ls").text
    assert "Postgres" in above.remind(paths=["atlas/README.md"]).text and not above.remind("cd atlas && ls").text
    noted = json.loads(above.call("memoir_note", {"text": "Uses tabs.", "category": "projects"}))
    assert noted["entry"]["project"] == "example.invalid/team/atlas"
