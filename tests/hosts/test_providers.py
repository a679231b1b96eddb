"""Model providers, as a loopback server that answers in the words and shapes that each of them uses."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memoir.errors import ModelError
from memoir.llm.model import FunctionModel, Model, RateLimited, Rejected, TooLong

HELLO = [{"role": "user", "content": "Hello."}]


def said(ending="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": "ok"} | message, "finish_reason": ending}
    return 200, {"id": "1", "model": "m", "choices": [choice]}, {}


def failure(status, message, **headers):
    return status, {"error": {"code": status, "message": message}}, headers


class Provider(ThreadingHTTPServer):
    """Gives its `answers` in turn, and the last one again."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.answers, self.requests = f"http://127.0.0.1:{self.server_port}", [said()], []

    def ask(self, name, *answers, messages=HELLO):
        self.answers = list(answers) or self.answers
        return Model(name, self.url, "made-up").complete(messages, 4000)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        status, body, headers = self.server.answers.pop(0) if self.server.answers[1:] else self.server.answers[0]
        self.send_response(status)
        for name, value in (headers | {"content_type": "application/json"}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())


@pytest.fixture
def provider():
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


CLAUDES_REFUSAL = {"id": "1", "type": "message", "role": "assistant", "model": "m", "content": []}
CLAUDES_REFUSAL |= {"stop_reason": "refusal", "usage": {"input_tokens": 9, "output_tokens": 0}}
OVERFLOW = "This endpoint's maximum context length is 8192 tokens. However, you requested about 9100 tokens"


@pytest.mark.parametrize(
    "name, answer, kind",
    [
        ("openrouter/a/b", failure(403, 'a/b requires moderation on A. Your input was flagged for "x".'), Rejected),
        ("openrouter/a/b", failure(403, "Key limit exceeded"), ModelError),
        ("openrouter/a/b", failure(400, f"{OVERFLOW} (9100 of text input)."), TooLong),
        ("openrouter/a/b", failure(400, f"{OVERFLOW} (5100 of text input, 4000 in the output)."), TooLong),
        ("anthropic/claude-haiku-4-5", (200, CLAUDES_REFUSAL, {}), Rejected),
        ("anthropic/claude-haiku-4-5", failure(400, "prompt is too long: 210000 tokens > 200000 maximum"), TooLong),
        ("openai/m", said("content_filter", content=None), Rejected),
        ("openai/m", said(content=None, refusal="I cannot help with that."), Rejected),
        ("openai/m", failure(413, "Request Entity Too Large"), TooLong),
        ("ollama/m", (400, {"error": "the input length exceeds the context length"}, {}), TooLong),
    ],
)
def test_a_failure_that_the_text_caused_is_told_from_any_other(name, answer, kind, provider):
    with pytest.raises(ModelError) as raised:
        provider.ask(name, answer)
    assert type(raised.value) is kind


@pytest.mark.parametrize("name", ["openai/m", "anthropic/claude-haiku-5-5", "gemini/m"])
@pytest.mark.parametrize(
    "answer, code",
    [
        (failure(401, "No"), "key-rejected"),
        (failure(400, "API key not valid. Please pass a valid API key."), "key-rejected"),
        (failure(403, "Not for you"), "forbidden"),
        (failure(402, "Pay"), "payment"),
        (failure(400, "Your credit balance is too low to access the API."), "payment"),
        (failure(429, "insufficient_quota"), "payment"),
        (failure(429, "Slow down"), "rate-limit"),
        (failure(404, "No model m"), "no-such-model"),
        ((405, b"Method Not Allowed", {}), "not-a-model"),
        ((200, b"<!DOCTYPE html><html>Welcome</html>", {}), "not-a-model"),
        ((501, b"<!DOCTYPE html><html>Unsupported method</html>", {}), "not-a-model"),
        ((200, {"ok": 1}, {}), "not-a-model"),
        ((200, [1], {}), "not-a-model"),
        (failure(400, "API key expired. Please renew the API key."), "key-rejected"),
        (failure(400, "foo is not a valid model ID"), "no-such-model"),
        (failure(400, "Invalid model: foo"), "no-such-model"),
        (failure(400, "The model `foo` does not exist"), "no-such-model"),
        (failure(400, "Invalid model parameter top_k"), "model"),
        (failure(500, "Internal error"), "provider-down"),
        ((502, b"<html>Bad gateway</html>", {}), "provider-down"),
        (failure(503, "Overloaded"), "provider-down"),
    ],
)
def test_each_failure_has_its_code(name, answer, code, provider):
    with pytest.raises(ModelError) as raised:
        provider.ask(name, answer)
    assert (raised.value.code, raised.value.details["model"]) == (code, name)
    assert "Traceback" not in str(raised.value)


def test_a_fault_that_comes_with_status_200_is_not_blamed_on_the_address(provider):
    with pytest.raises(ModelError) as raised:
        provider.ask("openrouter/a/b", (200, failure(502, "Upstream error")[1], {}))
    assert raised.value.code == "provider-down"


def test_what_fails_before_any_answer_has_its_code(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with Provider() as silent:
        with Provider() as gone:
            pass
        models = {
            "timeout": Model("openai/m", silent.url, timeout=0.2),
            "no-server": Model("openai/m", gone.url),
            "no-provider": Model("m"),
            "no-key": Model("anthropic/claude-haiku-5-5"),
        }
        for code, model in models.items():
            with pytest.raises(ModelError) as raised:
                model.complete(HELLO, 10)
            assert raised.value.code == code
    assert raised.value.details["variable"] == "ANTHROPIC_API_KEY"


def test_anthropic_is_asked_to_cache_the_instructions_and_not_to_reason(provider):
    answer = CLAUDES_REFUSAL | {"stop_reason": "end_turn", "content": [{"type": "text", "text": "ok"}]}
    provider.ask("anthropic/claude-haiku-5-5", (200, answer, {}), messages=[{"role": "system", "content": "R"}, *HELLO])
    [request] = provider.requests
    assert request["system"] == [{"type": "text", "text": "R", "cache_control": {"type": "ephemeral"}}]
    assert request["thinking"] == {"type": "disabled"} and "cache_control" not in str(request["messages"])


def test_a_reply_that_was_cut_off_says_so(provider):
    assert provider.ask("openai/m", said("length")).cut_off and not provider.ask("openai/m", said()).cut_off


@pytest.mark.parametrize("name", ["openai/m", "anthropic/claude-haiku-4-5", "openrouter/a/b"])
def test_the_pause_that_a_provider_asks_for_is_read(name, provider):
    in_an_hour = formatdate(time.time() + 3600, usegmt=True)
    for status, header, seconds in [(429, "90", 90), (429, in_an_hour, 3600), (429, "soon", 0), (503, "90", 90)]:
        with pytest.raises(RateLimited) as raised:
            provider.ask(name, failure(status, "Slow down", retry_after=header))
        assert raised.value.retry_after == pytest.approx(seconds, rel=0.1)


@pytest.mark.parametrize(
    "name, sent",
    [
        ("openai/m", {"reasoning_effort": "none"}),
        ("openai/gpt-5-mini", {"reasoning_effort": "minimal"}),
        ("groq/openai/gpt-oss-20b", {"reasoning_effort": "low"}),
        ("deepseek/deepseek-chat", {"thinking": {"type": "disabled"}}),
        ("zai/a-new-glm", {"thinking": {"type": "disabled"}}),
        ("volcengine/doubao", {"thinking": {"type": "disabled"}}),
        ("dashscope/qwen-plus", {"enable_thinking": False}),
        ("hosted_vllm/qwen3", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("lm_studio/qwen3", {"reasoning_effort": "none"}),
    ],
)
def test_reasoning_is_switched_off_or_as_low_as_it_goes(name, sent, provider):
    provider.ask(name)
    [request] = provider.requests
    assert {key: request.get(key) for key in sent} == sent


def test_a_model_that_must_reason_gets_the_lowest_effort_and_one_that_cannot_gets_none(provider):
    provider.ask("openai/m", failure(400, "'none' is not supported. Supported values are: 'low' and 'high'."), said())
    provider.ask("openai/m", failure(400, "Unrecognized request argument: reasoning_effort"), said())
    assert [request.get("reasoning_effort") for request in provider.requests] == ["none", "low", "none", None]


def test_ollama_gets_room_for_request_and_reply_and_may_drop_nothing(provider):
    answer = {"model": "m", "message": {"role": "assistant", "content": "ok"}, "done": True, "done_reason": "length"}
    answer |= {"prompt_eval_count": 5000, "eval_count": 4000}
    reply = provider.ask("ollama/m", (200, answer, {}), messages=[{"role": "user", "content": "word " * 5000}])
    [request] = provider.requests
    assert request["options"]["num_ctx"] >= 9000 and reply.cut_off
    assert request["truncate"] is request["shift"] is request["think"] is False


# Run in a process of its own, as litellm's first import is part of it. Any other address is refused before its use.
FIRST_CALLS = """
import os, sys
from memoir.errors import ModelError
from memoir.llm.model import Model

url, before, elsewhere = sys.argv[1], dict(os.environ), []
def refuse_others(event, arguments):
    if event == "socket.getaddrinfo" and f"http://{arguments[0]}:{arguments[1]}" != url:
        elsewhere.append(arguments[:2])
        raise OSError("not the chosen model")
sys.addaudithook(refuse_others)
for name in ("openai/m", "anthropic/claude-haiku-4-5", "ollama/m"):
    try:
        Model(name, url, "made-up").complete([{"role": "user", "content": "Hello."}], 10)
    except ModelError:
        pass
# litellm itself sets this one, on some routes, to find the tokenizers that it brings along.
print(elsewhere, dict(os.environ.items() ^ before.items()).keys() - {"TIKTOKEN_CACHE_DIR"})
"""


def test_a_call_reaches_only_its_own_address_and_leaves_the_environment_as_it_was(provider, tmp_path):
    (tmp_path / ".env").write_text("FROM_THE_PROJECT=1\n")
    provider.answers = [said(), failure(401, "No")]
    env = {name: value for name, value in os.environ.items() if not name.startswith(("LITELLM_", "TIKTOKEN_"))}
    command = [sys.executable, "-c", FIRST_CALLS, provider.url]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[] set()" and len(provider.requests) == 3


def test_a_function_is_a_model():
    async def later(messages):
        return messages[0]["content"]

    async def in_a_running_loop():
        return FunctionModel(later).complete(HELLO, 10).text

    def overflowing(messages):
        raise ValueError(OVERFLOW)

    assert FunctionModel(lambda messages: "ok").complete(HELLO, 10).text == "ok"
    assert asyncio.run(in_a_running_loop()) == "Hello."
    with pytest.raises(TooLong, match=r"function/overflowing: .*ValueError"):
        FunctionModel(overflowing).complete(HELLO, 10)
    with pytest.raises(ModelError, match="must return the reply's text, not dict"):
        FunctionModel(lambda messages: {}).complete(HELLO, 10)
