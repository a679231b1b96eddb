import io
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from helpers import MEMOIR, assistant, contents, repository, texts, user, wait_until
from PIL import Image
from web.talking import FINDING, HANDOVER, KEY, PASSAGE, QUESTION, reword, work_on_atlas

from memoir.web.routes import ENDPOINTS

JSON = {"Content-Type": "application/json"}
PNG = {"Content-Type": "image/png"}


def example(endpoint):
    return re.sub(r"\{\w+\}", "child", endpoint.path)


def test_nothing_is_served_without_the_token(anyone, site):
    requests = [(one.method, f"/api{example(one)}") for one in ENDPOINTS]
    requests += [("GET", path) for path in ("/", "/?token=", "/?token=é", "/assets/js/main.js", "/api/events")]
    for method, path in [*requests, ("GET", f"/api/entries?token={site.token}")]:
        assert anyone.request(method, path, headers={"Authorization": "Bearer wrong"}).status_code == 401, path


def test_the_address_is_traded_for_a_cookie_and_the_browsers_works_once(anyone, site):
    once = site.single_use_address()
    for address in (once, site.address):
        welcome = anyone.get(address)
        assert welcome.status_code == 303 and welcome.headers["location"].startswith("/?key=")
        assert "HttpOnly" in welcome.headers["set-cookie"] and "SameSite=strict" in welcome.headers["set-cookie"]
        policy = anyone.get("/").raise_for_status().headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        anyone.cookies.clear()
    assert anyone.get(once).status_code == 401


def test_the_cookie_that_other_ports_are_sent_opens_nothing_of_the_book(anyone, site):
    key = anyone.get(site.address).headers["location"].removeprefix("/?")
    [cookie] = anyone.cookies.values()
    for method, path in [*((one.method, example(one)) for one in ENDPOINTS), ("GET", "/events")]:
        assert anyone.request(method, f"/api{path}?key={cookie}").status_code == 401, path
    assert anyone.get("/api/entries", headers={"Authorization": f"Bearer {cookie}"}).status_code == 401
    for query in ("linked", "key=wrong", f"token={cookie}"):
        assert anyone.get(f"/?{query}").headers["location"] == "/"
    assert anyone.get(f"/api/entries?{key}").status_code == 200
    anyone.cookies.clear()
    assert anyone.get(f"/api/entries?{key}").status_code == 401


def test_another_host_or_origin_is_refused_even_with_the_token(api, site, memory):
    origins = ("https://example.invalid", "null", "http://127.0.0.1:1")
    hosts = ("example.invalid", "localhost.example.invalid")
    for headers in [*({"Origin": o} for o in origins), *({"Host": h} for h in hosts), {"Sec-Fetch-Site": "same-site"}]:
        api("POST", "/entries", {"text": "Planted."}, 403, headers)
    api("POST", "/entries", {"text": "Keeps bees."}, 201, {"Origin": site.origin})
    assert texts(memory.list()) == ["Keeps bees."]


def test_entries_are_what_the_command_line_lists(api, cli, memory):
    id = api("POST", "/entries", {"text": "Keeps bees.", "tags": ["garden"]}, 201)["id"]
    assert api("POST", "/entries", {"text": "keeps bees"})["duplicate"]
    api("PATCH", f"/entries/{id}", {"text": "Keeps wasps.", "expect": "Keeps ants."}, 409)
    api("DELETE", "/entries/bees", status=404)
    assert api("GET", "/entries") == api("GET", "/recall?query=bee") == cli("list", "--json").data != []
    assert memory.history.log(1)[0].who == "page"


def test_bad_requests_name_their_cause_and_change_nothing(api, memory):
    for body, cause in [
        ({}, "text is missing"),
        ({"text": 5}, "text must be a text"),
        ({"text": "a", "imp": True}, "imp must be"),
        ({"text": "a", "tags": [1]}, "tags must be"),
        ({"text": "a", "colour": "red"}, "no field 'colour'"),
        ({"text": "a" * 401}, "401 characters"),
        ([], "JSON object"),
    ]:
        assert cause in api("POST", "/entries", body, 400)["error"]
    for content in (b"{", b"\xff", b"[" * 60_000):
        assert "not JSON" in api("POST", "/entries", None, 400, JSON, content=content)["error"]
    api("POST", "/entries", None, 415, {"Content-Type": "text/plain"}, content=b'{"text": "a"}')
    api("POST", "/entries", {"text": "a" * 70_000}, 413)
    api("POST", "/entries", None, 413, JSON, content=iter([b" " * 70_000]))
    api("GET", "/entries?limit=-1", status=400)
    api("POST", "/turn", {"session": "s", "messages": [5]}, 400)
    api("POST", "/rewrite", {"accept": "unknown"}, 409)
    assert "not found" in api("GET", "/nothing", status=404)["error"]
    assert memory.list() == []


def test_with_the_switch_off_every_write_is_refused_but_switching_on(api, memory):
    memory.note("Keeps bees.")
    api("PATCH", "/settings", {"enabled": False})
    for endpoint in ENDPOINTS:
        if endpoint.method != "GET" and endpoint.path not in ("/context", "/peek", "/remind"):
            api(endpoint.method, example(endpoint), status=403)
    assert api("POST", "/context", {"session": "s", "message": "bees"})["text"] == ""
    assert len(api("GET", "/entries")) == 1
    assert api("PATCH", "/settings", {"enabled": True})["enabled"]["value"] is True


def test_a_posted_turn_is_rewritten_in_the_background_and_comes_back_as_context(api, memory, model):
    memory.settings.update({"distillDebounceMs": 0, "distillMinChars": 0, "autoExtract": False})
    model.will(lambda prompt: prompt.keep("- [new] Atlas ships on Fridays. <!-- said=Atlas ships on Fridays -->"))
    api("POST", "/turn", {"session": "a", "messages": [user("Atlas ships on Fridays."), assistant("Noted.")]})
    wait_until(memory.list)
    assert "Atlas ships on Fridays." in api("POST", "/context", {"session": "b", "message": "Atlas?"})["text"]


def test_a_stranger_gets_no_memory_and_changes_nothing(api, memory, book, cli):
    memory.note("Keeps bees.", pin=True)
    cli("access", "add", "telegram", "7")
    memory.settings.set("pet", True)
    owner, stranger = {"channel": "telegram", "userId": 7}, {"channel": "telegram", "userId": "8"}
    assert api("POST", "/identity", {"session": "group", **owner})["role"] == "owner"
    api("POST", "/identity", {"session": "guest", **stranger})
    assert api("GET", "/identity?session=guest") == {"session": "guest", **stranger, "role": "stranger"}
    memory.session("group").record([user("Is it raining?")])
    before = contents(book, "**/*")
    for who in ({"session": "guest"}, {"session": "unmarked"}, {"session": "group", **stranger}):
        answers = [api("POST", "/context", {**who, "message": text}) for text in ("/work bees?", "/pet name child X")]
        answers += [api("POST", "/turn", {**who, "messages": [user("I'm vegan."), assistant("Noted.")]})]
        for name, arguments in (("memoir_recall", {"query": "bees"}), ("memoir_note", {"text": "Planted."})):
            answers += [api("POST", f"/tools/{name}", {**who, "arguments": arguments}, 403)]
        assert api("GET", "/tools", params=who) == []
        assert "bees" not in str(answers) and "Foreman" not in str(answers)
    api("POST", "/context", {"session": "group", "channel": "telegram", "userId": ""}, 400)
    after = contents(book, "**/*")
    assert [Path(path).name for path in after if after[path] != before.get(path)] == ["stranger-spoke"]

    # A tool call that names no sender has no more rights than the last sender had.
    api("POST", "/tools/memoir_recall", {"session": "group", "arguments": {"query": "bees"}}, 403)
    assert "bees" in api("POST", "/context", {"session": "group"})["text"]
    assert "bees" in api("POST", "/peek")["text"]
    assert api("POST", "/tools/memoir_recall", {"session": "group", "arguments": '{"query": "bees"}'})["entries"]


def test_an_identity_is_checked_and_small(api):
    assert api("GET", "/identity?session=new") == {"session": "new", "channel": None, "userId": None, "role": "owner"}
    api("POST", "/identity", {"session": "s", "channel": "Telegram", "userId": "1"}, 400)
    api("POST", "/identity", {"session": "s" * 4096, "channel": "telegram", "userId": "1"}, 413)


def test_shells_are_named_and_work_has_no_style(api):
    api("PATCH", "/shells/work", {"style": "Gruff."}, 400)
    assert "17 characters" in api("PATCH", "/shells/child", {"name": "x" * 17}, 400)["error"]
    assert api("PATCH", "/shells/work", {"name": "Boss"})[1]["name"] == "Boss"
    assert api("PATCH", "/shells/work", {"name": None})[1]["name"] == "Foreman"


def test_avatars_are_known_by_content_and_cached_by_etag(api):
    known = {"If-None-Match": api("GET", "/avatars/child").headers["etag"]}
    assert api("GET", "/avatars/child", None, 304, known).content == b""
    Image.new("RGB", (8, 8), "teal").save(picture := io.BytesIO(), "GIF")
    assert api("PUT", "/avatars/shared", None, 200, PNG, content=picture.getvalue())[0]["avatar"]["origin"] == "shared"
    served = api("GET", "/avatars/child", None, 200, known)
    assert (served.content, served.headers["content-type"]) == (picture.getvalue(), "image/gif")
    api("PUT", "/avatars/child", None, 400, {"Content-Type": "image/svg+xml"}, content=b"<svg/>")
    api("PUT", "/avatars/child", None, 413, PNG, content=bytes(20 * 2**20 + 1))
    api("PUT", "/avatars/child", {}, 415)
    api("DELETE", "/avatars/shared")
    api("GET", "/avatars/child", None, 304, known)


def test_deleting_the_token_revokes_it_at_once(api, book):
    api("GET", "/entries")
    (book / ".memoir" / "token").unlink()
    api("GET", "/entries", status=401)
    fresh = (book / ".memoir" / "token").read_text().strip()
    api("GET", "/entries", headers={"Authorization": f"Bearer {fresh}"})


def test_a_browser_without_the_token_is_told_what_to_run_in_its_language(anyone):
    locked = anyone.get("/", headers={"Accept": "text/html", "Accept-Language": "et, de-AT;q=0.8"})
    assert locked.status_code == 401 and "verschlossen" in locked.text and "memoir serve" in locked.text
    assert "unsafe" not in locked.headers["content-security-policy"]


def test_entries_are_noted_listed_recalled_and_shared_by_project(api, memory, model, tmp_path, monkeypatch):
    atlas = work_on_atlas(memory, model, tmp_path)
    monkeypatch.chdir(atlas)
    personal = api("POST", "/entries", {"text": "Likes Postgres."}, 201)
    freeze = api("POST", "/entries", {"text": "Postgres is frozen.", "project": "atlas", "until": "2999-01-31"}, 201)
    assert (personal["project"], freeze["project"], freeze["until"]) == ("", KEY, "2999-01-31")
    assert api("PATCH", f"/entries/{freeze['id']}", {"until": ""})["until"] == ""
    assert "write it like" in api("PATCH", f"/entries/{freeze['id']}", {"until": "soon"}, 400)["error"]
    for project in (KEY, "atlas", str(atlas)):
        listed = api("GET", "/entries", params={"project": project})
        assert {one["text"] for one in listed} == {FINDING, "Postgres is frozen."}
    assert freeze["id"] in [one["id"] for one in api("GET", "/recall?query=frozen&project=atlas")]
    assert "atlas" in api("GET", "/entries?project=other", status=404)["error"]
    assert api("GET", "/projects") == [{"name": "atlas", "keys": [KEY], "category": "atlas", "entries": 2}]
    assert [(one["project"], one["text"]) for one in api("GET", "/handovers")] == [(KEY, HANDOVER)]

    monkeypatch.chdir(tmp_path)
    api("POST", "/share", {"ids": [freeze["id"], personal["id"]], "project": str(atlas)}, 403)
    api("POST", "/share", {"ids": [freeze["id"]], "project": str(atlas), "to": "NOTES.md"})
    assert list(contents(atlas)) == ["NOTES.md"] and "- Postgres is frozen." in (atlas / "NOTES.md").read_text()


def test_conversations_are_searched_read_and_deleted(api, memory, model, tmp_path):
    assert "keepConversations" in api("GET", "/search?query=clone", status=403)["error"]
    work_on_atlas(memory, model, tmp_path)
    passage = api("GET", "/search", params={"query": "fresh clone", "project": "atlas", "since": "7d"})[0]
    assert [passage["text"][start:end] for start, end in passage["marks"]] == ["fresh", "clone"]
    assert api("GET", "/search?query=clone&until=2020-01-01") == []
    api("GET", "/search?query=clone&since=someday", status=400)
    [listed] = api("GET", "/conversations")
    assert (listed["id"], listed["handover"], listed["opening"]) == (passage["conversation"], HANDOVER, QUESTION)
    [answer] = api("GET", f"/conversations/{listed['id']}?skip=1&limit=1")["messages"]
    why = f"/entries/{memory.list()[0].id}/why"
    assert PASSAGE in answer["text"] and api("GET", why)["exchange"]["focus"] == answer["number"]
    api("DELETE", f"/conversations/{listed['id']}")
    api("GET", f"/conversations/{listed['id']}", status=404)
    assert api("GET", why)["exchange"] is None and api("GET", "/conversations/overview")["messages"] == 0


def test_cues_are_noted_and_edited_and_bring_their_entry_to_a_preview_and_a_session(api, tmp_path):
    atlas = str(repository(tmp_path / "atlas", f"https://{KEY}.git"))
    uv = api("POST", "/entries", {"text": "Use uv.", "run": ["pip install"], "stop": True, "project": atlas}, 201)
    assert (uv["run"], uv["stop"]) == (["pip install"], True)
    cues = {"error": ["No module named pip"], "path": ["setup.py"], "stop": False}
    assert api("PATCH", f"/entries/{uv['id']}", cues).items() >= cues.items()
    for bad, code in (({"run": [""]}, "bad-cue"), ({"run": "pip"}, "invalid-input"), ({"stop": 1}, "invalid-input")):
        assert api("PATCH", f"/entries/{uv['id']}", bad, 400)["code"] == code

    moments = [{"command": "cd x && pip install y"}, {"output": "No module named pip"}, {"paths": ["setup.py"]}]
    for number, moment in enumerate(moments):
        assert "Use uv." in api("POST", "/peek", {"project": "atlas", **moment})["text"]
        assert api("POST", "/peek", moment)["text"] == ""
        call = {"session": f"s{number}", "project": atlas, **moment}
        assert api("POST", "/remind", call | {"channel": "telegram", "userId": 8})["text"] == ""
        assert "Use uv." in api("POST", "/remind", call | {"session": f"owner{number}"})["text"]
        assert api("POST", "/remind", call | {"session": f"owner{number}"})["text"] == ""


def test_review_items_are_listed_and_decided(api, memory, model):
    memory.note("Prefers npm.")
    reword(memory, model, "npm", "Prefers pnpm.", "I switched to pnpm.")
    [item] = api("GET", "/review")
    api("POST", "/review", {"accept": [item["id"]], "reject": [item["id"]]}, 400)
    api("POST", "/review", {"reject": [item["id"], "unknown"]}, 404)
    assert api("POST", "/review", {"reject": [item["id"]]}) == []
    assert texts(memory.list()) == ["Prefers npm."]
    assert [one["id"] for one in api("POST", "/review", {"reopen": [item["id"]]})] == [item["id"]]
    assert api("POST", "/review", {"reopen": [item["id"]]}, 404)["code"] == "settled"
    assert texts(memory.list()) == ["Prefers pnpm."]


def test_every_route_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "page.md").read_text("utf-8")
    assert [one[:2] for one in ENDPOINTS if f"`{one.method} /api{one.path}`" not in manual] == []


@pytest.mark.skipif(sys.platform == "win32", reason="it needs file modes and SIGINT")
def test_serve_keeps_its_token_names_a_busy_port_and_stops_with_a_page_open(site, cli, book):
    assert "is in use" in cli("serve", "--no-open", "--port", site.origin.rpartition(":")[2], status=1).stderr
    assert os.stat(book / ".memoir" / "token").st_mode & 0o777 == 0o600
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([MEMOIR, "serve", "--no-open", "--port", "0"], **pipes) as process:
        try:
            origin, _, token = process.stdout.readline().strip().partition("/?token=")
            bearer = {"Authorization": f"Bearer {site.token}"}
            with httpx.stream("GET", f"{origin}/api/events", headers=bearer, trust_env=False, timeout=90) as events:
                process.send_signal(signal.SIGINT)
                events.raise_for_status().read()
            assert token == site.token
            assert process.wait(90) == 0 and "Traceback" not in process.stderr.read()
        finally:
            process.kill()
