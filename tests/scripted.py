"""A model that says what a test tells it to: an OpenAI-style server on loopback that litellm really calls."""

import json
import re
import threading
from functools import wraps
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from memoir.rewrite.second_look import DECOYS
from memoir.text.sentences import without_pasted

MODEL = "openai/scripted"
_DECOY = "|".join(re.escape(text).replace(r"\{\}", ".+") for texts in DECOYS.values() for text in texts)


class Status(NamedTuple):
    code: int
    message: str = "scripted failure"


class Prompt(str):
    """The last message of a request, with what a model needs to answer it."""

    def block(self, tag):
        found = re.search(rf"(?s)<{tag}>\n(.*?)\n?</{tag}>", self)
        return found[1] if found else ""

    @property
    def claims(self):
        """Those of a second look, controls included, in order. A rewrite's request has none."""
        return re.findall(r"(?m)^\[\d+\] (.*)", self.block("claims"))

    def verdicts(self, refusing=()):
        """A second look that is right about the controls, and says no to the claims that hold one of these texts."""
        said = without_pasted(self.block("conversation"))

        def holds(claim):
            return not re.search(_DECOY, claim) and (claim in said or not any(text in claim for text in refusing))

        lines = (f"{number} {'yes' if holds(claim) else 'no'}" for number, claim in enumerate(self.claims, 1))
        return "\n".join(["<verdicts>", *lines, "</verdicts>"])

    def number(self, text):
        return int(re.search(rf"- \[(\d+)\] [^\n<]*{re.escape(text)}", self)[1])

    def keep(self, *lines, under=None, change=None, handover=""):
        """A reply that keeps the book. `change` gives what follows the number of the entry with some text."""
        book = re.sub(r"(?m)^(- \[\d+\]).*(?:\n  .*)*", r"\1", self.block("book")) + "\n"
        for text, rest in (change or {}).items():
            number = f"- [{self.number(text)}]"
            book = book.replace(f"{number}\n", "" if rest is None else f"{number} {rest}\n")
        added = [under or book.partition("\n")[0] or "# Notes", *lines] if lines else []
        return "\n".join(["<book>", book, *added, "</book>", f"<handover>{handover}</handover>" if handover else ""])

    def on_page(self, *lines, section="Notes", **rest):
        """A reply that keeps the book and adds these lines to this project's page."""
        heading = re.search(r"(?m)^# .*<!-- this project -->", self)[0]
        return self.keep(f"## {section}", *lines, under=heading, **rest)


def with_second_look(function, refusing=()):
    """For `Memoir(model=…)`: the function gets the rewrites, and `Prompt.verdicts` answers the second look."""

    @wraps(function)
    def model(messages):
        prompt = Prompt(messages[-1]["content"])
        return prompt.verdicts(refusing) if prompt.claims else function(messages)

    return model


class ScriptedModel:
    """Answers with the next of `replies`, and after them with `default`.

    An answer is a text, a Status, a whole JSON body, or a function from the Prompt to one of those.
    A second look goes into `looks` and not into `requests`. It is answered by `look`, which says yes to all that is
    not a decoy or among the texts in `refusing`.
    """

    def __init__(self):
        self.replies = []
        self.default = Prompt.keep
        self.requests = []
        self.refusing = []
        self.look = lambda prompt: prompt.verdicts(self.refusing)
        self.looks = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def prompts(self):
        return [_prompt(request) for request in self.requests]

    def will(self, *replies):
        self.replies += replies

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _prompt(request):
    return Prompt(request["messages"][-1]["content"] if "messages" in request else request.get("prompt", ""))


def _handler(model):
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_GET(self):
            self.answer(200, {"data": [{"id": "scripted"}], "models": [{"name": "scripted:1b"}]})

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if _prompt(request).claims:
                model.looks.append(_prompt(request))
                reply = model.look
            else:
                model.requests.append(request)
                reply = model.replies.pop(0) if model.replies else model.default
            reply = reply(_prompt(request)) if callable(reply) else reply
            if isinstance(reply, Status):
                self.answer(reply.code, {"error": {"message": reply.message}})
            elif isinstance(reply, dict):
                self.answer(200, reply)
            else:
                choice = {
                    "index": 0,
                    "message": {"role": "assistant", "content": reply},
                    "finish_reason": "stop",
                }
                usage = {"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150}
                self.answer(200, {"id": "1", "model": request["model"], "choices": [choice], "usage": usage})

        def answer(self, status, body):
            content = json.dumps(body).encode()
            try:
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)
            except OSError:
                pass  # the caller timed out or was killed

    return Handler
