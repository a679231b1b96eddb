"""The examples for agent frameworks run against the real packages, and a model may be a function."""

import asyncio
import io
import json
import runpy

import pytest
from helpers import texts, user
from outside import ROOT
from scripted import Prompt, with_second_look

from memoir import InvalidInput, Memoir, ModelError, Refused
from memoir.hosts.conversation import read_conversation

NOTE = {"text": "Keeps bees", "said": "we keep bees"}
TALK = [("user", "Since May we keep bees"), ("assistant", "Noted."), ("user", "Dinner?"), ("assistant", "No peanuts.")]


@pytest.fixture
def memory(book):
    """With a model, so that what is recorded waits."""
    memory = Memoir(book, model=lambda messages: Prompt(messages[-1]["content"]).keep())
    memory.note("Is allergic to peanuts.")
    return memory


def chat(memory, example, model):
    answer, session = runpy.run_path(str(ROOT / "examples" / example))["answer"], memory.session("live")

    async def two_turns():
        return await answer(session, model, TALK[2][1], await answer(session, model, TALK[0][1]))

    return asyncio.run(two_turns())


def recorded(memory, session):
    return [(message.role, message.text) for message in memory.waiting() if message.session == session]


def test_langchain(memory):
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.load import dumpd
    from langchain_core.messages import AIMessage, AIMessageChunk, ChatMessage, ToolMessage, messages_to_dict

    thought = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "Noted."}]
    history = chat(
        memory, "with_langchain.py", GenericFakeChatModel(messages=iter([AIMessage(thought), "No peanuts."]))
    )
    call = AIMessage("", tool_calls=[{"name": "look", "args": {}, "id": "1"}])
    mixed = [("system", "Be brief."), ("human", TALK[0][1]), call, ToolMessage("I'm a tool.", tool_call_id="1")]
    memory.session("mixed").record([*mixed, AIMessageChunk("Noted."), ChatMessage("Dinner?", role="user"), history[-1]])
    memory.session("stored").record(messages_to_dict(history))
    memory.session("dumped").record(dumpd(history))
    chats = messages_to_dict([ChatMessage(text, role=role) for role, text in TALK[1:]])
    memory.session("chat").record([TALK[0][1], *chats])
    assert [recorded(memory, session) for session in ("live", "mixed", "stored", "dumped", "chat")] == [TALK] * 5


def test_langchains_custom_roles_are_left_out_and_its_pairs_survive_storage(memory):
    from langchain_core.load import dumpd
    from langchain_core.messages import ChatMessage, ChatMessageChunk, messages_to_dict

    critics = [ChatMessage("I hate it.", role="critic"), ChatMessageChunk(content="Me too.", role="Judge")]
    pairs = json.loads(json.dumps([("human", "I'm vegan."), ("ai", "Noted.")]))
    for name, others in {"live": critics, "stored": messages_to_dict(critics), "dumped": dumpd(critics)}.items():
        memory.session(name).record([pairs[0], *others, pairs[1]])
        assert recorded(memory, name) == [("user", "I'm vegan."), ("assistant", "Noted.")]
    stored = io.BytesIO(json.dumps([*pairs, *messages_to_dict(critics)]).encode())
    assert [one.role for one in read_conversation(stored, "a.json", "s", "s", 5.0).messages] == ["user", "assistant"]


def test_pydantic_ai(memory):
    from pydantic_ai import messages as m
    from pydantic_ai.models.function import FunctionModel

    replies = [[m.ToolCallPart("memoir_note", NOTE)], [m.ThinkingPart("Hm."), m.TextPart("Noted.")]]
    replies.append([m.TextPart("No peanuts.")])
    history = chat(memory, "with_pydantic_ai.py", FunctionModel(lambda *_: m.ModelResponse(replies.pop(0))))
    assert "peanuts" in history[0].instructions
    assert [(entry.text, entry.conf) for entry in memory.recall("bees")] == [("Keeps bees", "high")]
    memory.session("stored").record(json.loads(m.ModelMessagesTypeAdapter.dump_json(history)))
    assert recorded(memory, "live") == recorded(memory, "stored") == TALK
    parts = [m.SystemPromptPart("Be brief."), m.UserPromptPart(["See", m.ImageUrl("a.png"), m.TextContent("this")])]
    memory.session("picture").record([m.ModelRequest(parts)])
    assert recorded(memory, "picture") == [("user", "See\nthis")]


def test_openai_agents(memory):
    import agents
    from agents.testing import ScriptedModel, assistant_message, function_call

    agents.set_tracing_disabled(True)
    steps = [
        function_call("memoir_note", NOTE, call_id="1"),
        assistant_message("Noted."),
        assistant_message(TALK[3][1]),
    ]
    model = ScriptedModel([step] for step in steps)
    history = chat(memory, "with_openai_agents.py", model)
    assert "peanuts" in model.calls[0].system_instructions
    assert [(entry.text, entry.conf) for entry in memory.recall("bees")] == [("Keeps bees", "high")]
    thought = {"type": "reasoning", "id": "1", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]}
    memory.session("stored").record([thought, *json.loads(json.dumps(history))])
    assert recorded(memory, "live") == recorded(memory, "stored") == TALK


def test_each_frameworks_failed_command_is_a_stumble(memory):
    from langchain_core.messages import AIMessage, ToolMessage
    from pydantic_ai import messages as m

    command, error = {"command": "make"}, "error: no cc"
    calls = {
        "langchain": [
            AIMessage("", tool_calls=[{"name": "bash", "args": command, "id": "1"}]),
            ToolMessage(error, tool_call_id="1", status="error"),
        ],
        "pydantic": [
            m.ModelResponse([m.ToolCallPart("bash", command, "1")]),
            m.ModelRequest([m.RetryPromptPart(error, tool_call_id="1")]),
        ],
        "agents": [
            {"type": "function_call", "call_id": "1", "name": "shell", "arguments": json.dumps(command)},
            {"type": "function_call_output", "call_id": "1", "output": f"Exit code: 2\n{error}"},
        ],
    }
    memory.session("not agreed").record([user("Build it."), *calls["agents"]])
    assert recorded(memory, "not agreed") == [("user", "Build it.")]
    memory.settings.set("learnFromWork", True)
    for name, work in calls.items():
        memory.session(name).record([user("Build it."), *work])
        assert recorded(memory, name) == [("user", "Build it."), ("tool", f"failed: make\n  {error}")]


@pytest.mark.parametrize("item", [5, {"type": "user", "message": "Hello"}, {"type": "human", "content": 5}, None])
def test_what_no_framework_writes_is_still_refused(memory, item):
    with pytest.raises(InvalidInput):
        memory.session("s").record([user("I'm vegan."), item])
    assert memory.waiting() == []


def test_a_function_rewrites_the_book_and_is_not_stored(book):
    @with_second_look
    def my_client(messages):
        return Prompt(messages[-1]["content"]).keep("- Keeps bees. <!-- said=we keep bees -->")

    memory = Memoir(book, model=my_client)
    session = memory.session("s")
    session.record([user("Ever since May we keep bees")])
    assert session.flush().calls == 2 and "Keeps bees." in texts(memory.list())
    assert memory.history.log()[0].who == memory.status()["model"] == "function/my_client"
    assert Memoir(book).settings["model"] == ""
    assert not next(check for check in memory.doctor() if check.name == "model").findings
    with pytest.raises(Refused, match="another process"):
        memory.rewrite_in_background()


@pytest.mark.parametrize(("function", "cause"), [(lambda _: 1 / 0, "ZeroDivisionError"), (lambda _: None, "NoneType")])
def test_a_function_that_fails_loses_nothing(book, function, cause):
    memory = Memoir(book, model=function)
    memory.session("s").record([user("Ever since May we keep bees")])
    with pytest.raises(ModelError, match=cause):
        memory.rewrite()
    assert len(memory.waiting()) == 1


def test_the_function_may_be_async_and_be_called_under_a_running_loop(book):
    async def my_client(messages):
        await asyncio.sleep(0)
        return Prompt(messages[-1]["content"]).keep()

    async def program():
        session = Memoir(book, model=my_client).session("s")
        session.record([user("Ever since May we keep bees")])
        return session.flush()

    assert asyncio.run(program()).calls == 1
