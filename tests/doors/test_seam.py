"""What the package exports and imports, and what a book passes to its worker."""

import ast
import json
import os
import re
import sys
import tomllib
from dataclasses import is_dataclass
from importlib.metadata import packages_distributions

from helpers import contents, user, wait_until, workers
from outside import ROOT
from scripted import MODEL

import memoir


def source_of(module):
    return ast.parse((ROOT / "memoir" / module).read_text(encoding="utf-8"))


def test_every_type_that_the_api_returns_is_exported():
    seam = [f"api/{file.name}" for file in (ROOT / "memoir/api").glob("*.py")]
    classes = [node for file in seam for node in source_of(file).body if isinstance(node, ast.ClassDef)]
    methods = [node for one in classes if one.name in memoir.__all__ for node in one.body]
    returns = [ast.unparse(m.returns) for m in methods if isinstance(m, ast.FunctionDef) and m.name[0] != "_"]
    named = set(re.findall(r"\b[A-Z]\w+", " ".join(returns))) - {"Any", "Iterator", "None", "Path"}
    assert "Synced" in named and named <= set(memoir.__all__)
    assert all(isinstance(getattr(memoir, name), type) for name in memoir.__all__)


def test_every_result_has_to_dict(memory):
    records = [
        kind for name in memoir.__all__ if issubclass(kind := getattr(memoir, name), tuple) or is_dataclass(kind)
    ]
    assert len(records) > 25 and [kind for kind in records if not hasattr(kind, "to_dict")] == []
    noted = memory.note("Drinks tea.")
    assert memory.edit(noted.entry.id, tags="drink").tags == ("drink",)
    results = [noted, *memory.explain("tea"), *memory.hosts.inspect(), *memory.companion.shells(), *memory.doctor()]
    assert json.loads(json.dumps([result.to_dict() for result in results]))[0]["entry"]["text"] == "Drinks tea."


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["semantic"]]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    imported = set()
    for file in (ROOT / "memoir").rglob("*.py"):
        for node in ast.walk(source_of(file)):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.split(".")[0])
    providers = packages_distributions()
    for package in imported - sys.stdlib_module_names - {"memoir"}:
        assert declared & {name.lower().replace("_", "-") for name in providers[package]}, package


def test_a_books_own_model_and_key_reach_its_background_rewrite_and_are_kept_nowhere(book, server, monkeypatch):
    key, seen = "own-key-4711", []
    handler = server._server.RequestHandlerClass
    answer = handler.do_POST

    def look_and_answer(request):
        [worker] = workers(book)
        seen.append((request.headers["Authorization"], key in str([worker.cmdline(), worker.environ()])))
        answer(request)

    monkeypatch.setattr(handler, "do_POST", look_and_answer)
    memory = memoir.Memoir(book, model=MODEL, api_base=server.url, api_key=key)
    memory.settings.update({"distillDebounceMs": 0, "distillMinChars": 0})
    memory.session("s").record([user("On Sundays the cello comes out.")])
    memory.rewrite_in_background()
    wait_until(lambda: seen and not workers(book))
    assert seen == [(f"Bearer {key}", False)] and memory.waiting() == []
    assert key not in str([contents(book, "**/*"), os.environ])
