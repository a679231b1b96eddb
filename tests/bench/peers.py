"""Two other memory tools, installed outside the checkout and holding the same sentences as memoir."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from books import sentences
from processes import ENVIRONMENT, Sample, new_folder, timed

from memoir.text.message import digest

SERVER_MEMORY = "2026.8.31"
MEM0 = "2.2.1"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memoir-bench"
_GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
OPENING = [{"id": 0, "method": "initialize", "params": _GREETING}, {"method": "notifications/initialized"}]


def made_once(name, make):
    folder = CACHE / name
    if not (folder / "done").exists():
        print(f"(preparing {folder})", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
        (folder / "done").touch()
    return folder


def lines_of(*messages):
    return "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)


def tool_call(name, query):
    return {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": {"query": query}}}


@contextmanager
def conversation_with(command, env=None):
    """Yields a function that sends a process some lines, and times the one line that it answers."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **pipes, text=True, env=ENVIRONMENT | (env or {})) as process:

        def ask(lines):
            started = time.perf_counter()
            process.stdin.write(lines)
            process.stdin.flush()
            answer = process.stdout.readline()
            return Sample(1000 * (time.perf_counter() - started), output=answer)

        yield ask


@contextmanager
def mcp_tool(command, name, env=None):
    """Yields a function that times one call of a running MCP server's search."""
    with conversation_with(command, env) as ask:
        ask(lines_of(*OPENING))

        def search(query):
            sample = ask(lines_of(tool_call(name, query)))
            assert not json.loads(sample.output)["result"].get("isError"), sample.output
            return sample

        yield search


class ServerMemory:
    """The MCP reference server, with one entity for each sentence."""

    def __init__(self, size):
        if not (shutil.which("node") and shutil.which("npm")):
            pytest.skip("needs node and npm")
        package = "@modelcontextprotocol/server-memory"
        install = ["npm", "install", "--silent", "--no-audit", "--no-fund", f"{package}@{SERVER_MEMORY}", "--prefix"]
        home = made_once(
            f"server-memory-{SERVER_MEMORY}", lambda folder: subprocess.run([*install, folder], check=True)
        )
        self._command = [shutil.which("node"), home / "node_modules" / package / "dist" / "index.js"]
        graph = new_folder() / "memory.jsonl"
        entities = ({"name": f"{n:08x}", "observations": [text]} for n, text in enumerate(sentences(size)))
        graph.write_text("\n".join(json.dumps({"type": "entity", "entityType": "fact", **e}) for e in entities))
        self._env = {"MEMORY_FILE_PATH": str(graph)}
        assert "00000000" in self.cold(sentences(1)[0]).output

    def cold(self, query):
        sample = timed(self._command, lines_of(*OPENING, tool_call("search_nodes", query)), self._env)
        assert "entities" in sample.output
        return sample

    def warm(self):
        return mcp_tool(self._command, "search_nodes", self._env)


class Mem0:
    """mem0 on its default store, with telemetry off and an embedder that costs next to nothing."""

    def __init__(self, size, url):
        python = made_once(f"mem0-{MEM0}", self._install) / "bin" / "python"
        self._env = {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(new_folder()), "PYTHONPATH": ""}
        driver, texts = [python, "-P", Path(__file__).with_name("mem0_driver.py")], "\n".join(sentences(size))
        name = f"mem0-{MEM0}-store-{size}-{digest(texts)}"
        store = made_once(name, lambda folder: timed([*driver, folder, url, "fill"], texts, self._env))
        self._command = [*driver, store, url, "search"]

    @staticmethod
    def _install(folder):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", f"mem0ai=={MEM0}"], check=True, stdout=sys.stderr)

    def cold(self, query):
        sample = timed(self._command, f"{query}\n", self._env)
        assert json.loads(sample.output)["found"]
        return sample

    @contextmanager
    def warm(self):
        with conversation_with(self._command, self._env) as ask:
            yield lambda query: Sample(json.loads(ask(f"{query}\n").output)["ms"])


@contextmanager
def embedder():
    """An OpenAI-style embedding server on loopback, which hashes words."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            data = [{"index": n, "embedding": [0.01] * request["dimensions"]} for n in range(len(request["input"]))]
            for item, text in zip(data, request["input"], strict=True):
                for word in text.lower().split():
                    item["embedding"][zlib.crc32(word.encode()) % request["dimensions"]] += 1
            content = json.dumps({"data": data}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
