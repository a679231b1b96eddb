import json
import re

from helpers import contents, user, workers

MEMORY = "Is allergic to quinces."
SAID = "I'm vegan, and what about quinces?"
CALLS = {
    "memoir_recall": {"query": "quinces"},
    "memoir_note": {"text": "Is a stranger."},
    "memoir_forget": {"id": "quinces", "said": SAID},
    "memoir_link": {"source": "a", "target": "b"},
    "memoir_draw": {"prompt": "a whale"},
}
MESSAGES = [SAID, "/work quinces", "/pet", "/pet name child Intruder"]


def on_disk(book):
    """Without the index, in which any reader notes that a file has settled, and the marks that a hook ran."""
    return {
        path: content for path, content in contents(book, "**/*").items() if not re.search("/index-|/hook-ran/", path)
    }


def test_a_stranger_finds_no_memory_at_any_door_and_leaves_no_trace(memory, model, book, cli, api):
    memory.note(MEMORY, pin=True, run=["cook"])
    memory.settings.update({"pet": True, "drawModel": "openai/painter"})
    cli("access", "add", "chat", "owner")
    memory.session("earlier", channel="chat", user="owner").record([user("About quinces."), user("More quinces.")])
    session = memory.session("guest", channel="chat", user="guest")
    assert "quinces" in memory.session("own", channel="chat", user="owner").context().text
    before = on_disk(book)
    heard = []

    for python in (session, memory.session("unmarked")):
        heard += [python.context(message) for message in MESSAGES]
        heard.append(python.remind("cook"))
        python.record([user(SAID)])
        assert python.tools() == [] and python.flush().calls == 0
        heard += [python.call(name, arguments) for name, arguments in CALLS.items()]

    for id in ("guest", "unmarked"):
        heard += [api("POST", "/context", {"session": id, "message": message}) for message in MESSAGES]
        heard.append(api("POST", "/turn", {"session": id, "messages": [user(SAID)]}))
        heard.append(api("POST", "/remind", {"session": id, "command": "cook"}))
        assert api("GET", f"/tools?session={id}") == []
        heard += [api("POST", f"/tools/{name}", {"session": id, "arguments": a}, 403) for name, a in CALLS.items()]

    turn = [{"id": "1", "seq": 1, "role": "user", "text": SAID}]
    events = [{"hook_event_name": "UserPromptSubmit", "prompt": message} for message in MESSAGES]
    events += [{"hook_event_name": name, "messages": turn} for name in ("SessionStart", "Stop", "SessionEnd")]
    heard += [cli("hook", "dsh", input=json.dumps({"session_id": "guest", **event})).stdout for event in events]
    heard.append(cli("context", SAID, "--session", "guest").stdout)

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    lines = [{"id": 0, "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    lines += [{"id": 1, "method": "tools/list"}]
    lines += [
        {"id": name, "method": "tools/call", "params": {"name": name, "arguments": a}} for name, a in CALLS.items()
    ]
    wire = "".join(json.dumps({"jsonrpc": "2.0", **line}) + "\n" for line in lines)
    heard.append(answers := cli("mcp", "--channel", "chat", "--user", "guest", input=wire).stdout)
    assert '"tools":[]' in answers and answers.count('"isError":true') == len(CALLS)

    everything = str(heard)
    assert "quince" not in everything and "Foreman" not in everything and "Little Whale" in everything
    assert on_disk(book) == before and model.requests == [] and workers(book) == []
