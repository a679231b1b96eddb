"""The model behind a real agent host: a loopback server that streams Anthropic's, OpenAI's and Google's formats."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4

from scripted import Status


class Reply(NamedTuple):
    text: str = "Understood."
    tool: str = ""  # a tool to call, as the host names it
    arguments: dict | None = None
    stop: str = "end_turn"  # in Anthropic's format
    tokens: int = 50  # how full the host is told that the context is


class Request(NamedTuple):
    body: dict
    key: str  # what the host signed in with

    @property
    def text(self):
        """Every string in the request, wherever the host put it."""
        return "\n".join(_strings(self.body))

    @property
    def turns(self):
        return self.body.get("messages") or self.body.get("input") or self.body["contents"]

    @property
    def tools(self):
        """Codex may declare them among the messages."""
        return [tool for holder in [self.body, *self.turns] for tool in holder.get("tools") or ()]


class AgentServer(ThreadingHTTPServer):
    """`answer` is a function from a Request to a Reply or a Status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.answer = lambda request: Reply()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        pass  # a host hangs up on requests that it no longer needs


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        key = self.headers["x-api-key"] or self.headers.get("Authorization", "").removeprefix("Bearer ")
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), key)
        route = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if route not in _FORMATS:
            return self.send(200, "application/json", json.dumps({"input_tokens": 50, "totalTokens": 50}))
        self.server.requests.append(request)
        reply = self.server.answer(request)
        if isinstance(reply, Status):
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": reply.message}}
            return self.send(reply.code, "application/json", json.dumps(error))
        events = _FORMATS[route](reply, uuid4().hex)
        if route == "generateContent":
            return self.send(200, "application/json", json.dumps(events[0]))
        if route == "completions" and not request.body.get("stream"):
            [choice] = events[0]["choices"]
            whole = events[0] | {"object": "chat.completion", "choices": [choice | {"message": choice["delta"]}]}
            return self.send(200, "application/json", json.dumps(whole))
        ending = "data: [DONE]\n\n" if route == "completions" else ""
        return self.send(200, "text/event-stream", "".join(map(_frame, events)) + ending)

    def send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


def _frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _anthropic(reply, id):
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    usage = {"input_tokens": reply.tokens, "output_tokens": 7}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if reply.tool else reply.stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(reply, id):
    if reply.tool:
        namespace, _, name = reply.tool.rpartition(".")
        item = {"type": "function_call", "call_id": id, "namespace": namespace, "name": name}
        item["arguments"] = json.dumps(reply.arguments)
    else:
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": reply.text}]
    usage = {"input_tokens": reply.tokens, "output_tokens": 7, "total_tokens": reply.tokens + 7}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id, "usage": usage}},
    ]


def _chat(reply, id):
    delta = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        delta |= {"content": None, "tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if reply.tool else "stop"}
    usage = {"prompt_tokens": reply.tokens, "completion_tokens": 7, "total_tokens": reply.tokens + 7}
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return [chunk | {"choices": [choice], "usage": usage}]


def _google(reply, id):
    part = {"functionCall": {"name": reply.tool, "args": reply.arguments}} if reply.tool else {"text": reply.text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"responseId": id, "candidates": [candidate], "usageMetadata": {"promptTokenCount": reply.tokens}}]


_FORMATS = {
    "messages": _anthropic,
    "completions": _chat,
    "responses": _openai,
    "streamGenerateContent": _google,
    "generateContent": _google,
}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
