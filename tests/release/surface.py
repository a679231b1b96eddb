"""Everything that a program or a script can name, one line each. It runs on the release and on today's code."""

import inspect

import typer

import memoir
from memoir.cli.app import build
from memoir.web.server import ENDPOINTS

# A line with this in it says that a caller must give something. A later version may drop such a line, but not add one.
NEEDS = " needs "
_PARTS = "settings history review categories files owners models hosts companion".split()


def surface(book):
    memory = memoir.Memoir(book)
    memory.settings.set("drawModel", "openai/any")
    return [
        *_commands("memoir", typer.main.get_command(build())),
        *(f"route {endpoint.method} /api{endpoint.path}" for endpoint in ENDPOINTS),
        *_tools(memory.session("any").tools()),
        *_settings(inspect.getmodule(memory.settings).SPECS),
        *_python(memory),
    ]


def _commands(name, command):
    yield f"command {name}"
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for one in command.params:
        if one in arguments:
            names = [f"argument {arguments.index(one) + 1}"]
        else:
            names = [flag if one.is_flag else f"{flag} VALUE" for flag in [*one.opts, *one.secondary_opts]]
        for spelling in names:
            yield f"command {name} takes {spelling}"
            if one.multiple or one.nargs == -1:
                yield f"command {name} repeats {spelling}"
        if one.required:
            yield f"command {name}{NEEDS}{names[0]}"
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


def _tools(schemas):
    for tool in (schema["function"] for schema in schemas):
        name = f"tool {tool['name']}"
        yield name
        for argument, about in tool["parameters"]["properties"].items():
            yield f"{name} takes {argument} as {about['type']}"
            yield from (f"{name} takes {argument}={choice}" for choice in about.get("enum", ()))
        yield from (f"{name}{NEEDS}{argument}" for argument in tool["parameters"]["required"])


def _settings(specs):
    for key, spec in specs.items():
        yield f"setting {key} is a {type(spec.default).__name__}"
        yield from (f"setting {key} takes {choice}" for choice in spec.choices)


def _python(memory):
    for name in memoir.__all__:
        kind = getattr(memoir, name)
        yield f"python {name}"
        if issubclass(kind, Exception):
            yield from (f"python {name} is a {base.__name__}" for base in kind.__mro__[1:-2])
        else:
            yield from _signature(name, kind)
            yield from _members(name, kind)
    for name in _PARTS:
        yield from _members(f"Memoir.{name}", type(getattr(memory, name)))
    noted, change = memory.note("Plays cello."), memory.history.log()[0]
    results = {
        "Memoir.note()": noted,
        "Memoir.history.why()": memory.history.why(noted.entry.id),
        "Memoir.rewrite()": memory.ingest([{"role": "user", "content": "I live in Graz."}]),
        "Change.entries[]": change.entries[0],
        "Change": change,
        "Entry": noted.entry,
        "Context": memory.session("any").context("cello"),
    }
    for name, result in results.items():
        fields = getattr(result, "_fields", None) or vars(result)
        yield from (f"python {name} has {field}" for field in fields if not field.startswith("_"))
        if hasattr(result, "to_dict"):
            yield from (f"python {name}.to_dict() has {key}" for key in result.to_dict())
    yield from (f"python Memoir.status() has {key}" for key in memory.status())


def _members(owner, kind):
    for name in dir(kind):
        if not name.startswith("_") and not hasattr(tuple, name):
            yield f"python {owner}.{name}"
            if inspect.isfunction(member := getattr(kind, name)):
                yield from _signature(f"{owner}.{name}", member)


def _signature(name, function):
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, one in enumerate(parameters, 1):
        if one.name.startswith("_"):
            continue
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            yield f"python {name} takes {'*' if one.kind == one.VAR_POSITIONAL else '**'}{one.name}"
            continue
        yield f"python {name} takes {one.name}"
        if one.kind != one.KEYWORD_ONLY:
            yield f"python {name} takes {one.name} in place {position}"
        if one.default is one.empty:
            yield f"python {name}{NEEDS}{one.name}"
        elif isinstance(one.default, str | int | float | tuple | None):
            yield f"python {name} defaults {one.name} to {one.default!r}"
