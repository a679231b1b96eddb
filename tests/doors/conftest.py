import json
import os
import signal
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import MEMOIR
from scripted import MODEL


class ChatModel:
    """A loopback model for conversations. Requests with no tools and no stream, which are rewrites, go to `rewrites`.

    A reply is a list of steps: a piece of text, a (tool, arguments) pair, or a function to wait for.
    An (HTTP status, message) tuple in its place is a failure.
    """

    def __init__(self, rewrites):
        self.replies, self.requests, self.rewrites = [], [], rewrites
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _chat_handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def will(self, *replies):
        self.replies += replies

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _chat_handler(model):
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not (request.get("stream") or request.get("tools")):
                return self.start(307, Location=f"{model.rewrites.url}/chat/completions")
            model.requests.append(request)
            reply = model.replies.pop(0) if model.replies else ["Fine."]
            if isinstance(reply, tuple):
                self.start(reply[0])
                return self.wfile.write(json.dumps({"error": {"message": reply[1]}}).encode())
            return self.stream(reply) if request.get("stream") else self.whole(reply)

        def whole(self, steps):
            calls = [_tool_call(n, step[0], json.dumps(step[1])) for n, step in enumerate(steps) if type(step) is tuple]
            text = "".join(step for step in steps if isinstance(step, str))
            message = {"role": "assistant", "content": text or None, "tool_calls": calls or None}
            self.start(200)
            self.wfile.write(
                json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}).encode()
            )

        def stream(self, steps):
            self.start(200, "text/event-stream")
            calls = 0
            for step in steps:
                if callable(step):
                    step()
                elif isinstance(step, str):
                    self.event({"role": "assistant", "content": step})
                else:
                    arguments = json.dumps(step[1])
                    self.event({"role": "assistant", "tool_calls": [_tool_call(calls, step[0], arguments[:5])]})
                    self.event({"tool_calls": [{"index": calls, "function": {"arguments": arguments[5:]}}]})
                    calls += 1
            self.event({}, "tool_calls" if calls else "stop")

        def start(self, status, kind="application/json", **headers):
            self.send_response(status)
            for name, value in {"Content-Type": kind, **headers}.items():
                self.send_header(name, value)
            self.end_headers()

        def event(self, delta, finish=None):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}
            with suppress(OSError):  # the user interrupted the reply
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode() + (b"data: [DONE]\n\n" if finish else b""))

    return Handler


def _tool_call(number, name, arguments):
    return {
        "index": number,
        "id": f"call{number}",
        "type": "function",
        "function": {"name": name, "arguments": arguments},
    }


@pytest.fixture
def partner(server, memory):
    """A chat model, set as the book's. `server` answers its rewrites."""
    model = ChatModel(server)
    memory.settings.update({"model": MODEL, "apiBase": model.url})
    yield model
    model.close()


@pytest.fixture
def spawn(tmp_path):
    """Starts the real command with pipes, and kills it after the test if it is still there."""
    started = []
    # A shell starts a background job with Ctrl-C ignored. A child would inherit that, but does not inherit a handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)

    def start(*arguments, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        started.append(subprocess.Popen([MEMOIR, *arguments], text=True, cwd=tmp_path, env=os.environ, **pipes))
        return started[-1]

    yield start
    signal.signal(signal.SIGINT, inherited)
    for process in started:
        with process:
            process.kill()
