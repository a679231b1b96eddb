"""A host's own model, asked through the host's headless mode. What each host needs for that is in its module."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from memoir.errors import ModelError
from memoir.hosts import all_hosts
from memoir.hosts.host import Host, Record
from memoir.llm.model import HOST_PREFIX, Billing, Completion, Model, Rejected, failure, no_provider

_EFFORTS = ("low", "medium", "high", "max")


def host_models() -> dict[str, Host]:
    """The hosts that have a model, by the `model` setting that chooses it."""
    return {HOST_PREFIX + host.name: host for host in all_hosts() if host.has_model}


class HostModel(Model):
    """Named `host/HOST`, or `host/HOST/CHOICE` to choose among the host's models."""

    @property
    def address(self) -> str:
        return ""

    def check(self) -> None:
        self._find_program(self._find_host())

    def key_variables(self) -> list[str]:
        return []

    def complete(self, messages: list[dict[str, str]], max_tokens: int) -> Completion:
        with self._run(messages) as run:
            return self._find_host().ask(run)

    def billing(self) -> Billing:
        try:
            with self._run([]) as run:
                return self._find_host().billing(run)
        except ModelError:
            return Billing()  # it cannot be called, which `check` reports

    def payer(self) -> str:
        return str(self.billing())

    @contextmanager
    def _run(self, messages: list[dict[str, str]]) -> Iterator["Run"]:
        program = self._find_program(self._find_host())
        try:
            with tempfile.TemporaryDirectory(prefix="memoir-", ignore_cleanup_errors=True) as scratch:
                yield Run(self, program, Path(scratch), messages)
        except OSError as error:
            raise ModelError(f"{self.name} could not be started: {error}", "no-program", model=self.name) from error

    def _find_host(self) -> Host:
        hosts, name = host_models(), "/".join(self.name.split("/")[:2])
        if HOST_PREFIX + name in hosts:
            raise no_provider(name, HOST_PREFIX)
        if name not in hosts:
            raise ModelError(f"there is no model {self.name}; try {', '.join(hosts)}", "no-such-model", model=self.name)
        return hosts[name]

    def _find_program(self, host: Host) -> str:
        program = shutil.which(host.program)
        if program is None:
            missing = f"{self.name} needs the program {host.program}, which is not on the PATH"
            raise ModelError(missing, "no-program", model=self.name)
        return os.path.abspath(program)


class Output(NamedTuple):
    status: int
    events: list[Record]  # the JSON objects that the program printed
    errors: str


class Run:
    """One question to a host's model. The program runs in an empty folder, with memoir's hooks off."""

    def __init__(self, model: Model, program: str, scratch: Path, messages: list[dict[str, str]]) -> None:
        self.model, self.scratch, self._program = model, scratch, program
        self.choice = "/".join(model.name.split("/")[2:])  # the host's name for the model; empty for a cheap one
        self.effort = model.effort if model.effort in _EFFORTS else "low"  # not every model can stop reasoning
        self.instructions = "\n\n".join(m["content"] for m in messages if m["role"] == "system") or "Be brief."
        self._prompt = "\n\n".join(m["content"] for m in messages if m["role"] != "system")
        self._folder = scratch / "empty"
        self._folder.mkdir()
        self.environment = {**os.environ, "MEMOIR_OFF": "1", "PWD": str(self._folder)}

    def withhold(self, *variables: str) -> None:
        for name in variables:
            self.environment.pop(name, None)

    def file(self, name: str, text: str) -> str:
        """Write a file that lasts for this run, and return its path."""
        (self.scratch / name).write_text(text, encoding="utf-8")
        return str(self.scratch / name)

    def ask(self, *arguments: str) -> Output:
        """Run the program with the prompt on standard input: arguments are limited in size, and others can see them."""
        return self.call(*arguments, input=self._prompt)

    def call(self, *arguments: str, input: str = "") -> Output:
        with subprocess.Popen(
            [self._program, *arguments],
            cwd=self._folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            try:
                output, errors = process.communicate(input, self.model.timeout)
            except subprocess.TimeoutExpired:
                late = f"{self.model.name} gave no answer in {self.model.timeout:g} s"
                raise ModelError(late, "timeout", model=self.model.name) from None
            finally:
                _kill_tree(process)
        return Output(process.returncode, _json_objects(output), errors)

    def completion(self, text: str, tokens_in: int, tokens_out: int, cut_off: bool = False) -> Completion:
        return Completion(text, tokens_in, tokens_out, cut_off=cut_off)

    def billing(self, payer: str, metered_model: str = "", is_subscription: bool = False) -> Billing:
        return Billing(payer, metered_model, is_subscription)

    def refusal(self) -> ModelError:
        return Rejected(f"{self.model.name}: it refused the text", model=self.model.name)

    def failure(self, output: Output, said: object = "") -> ModelError:
        """The error to raise. `said` is the cause in the host's own words, if it gave one."""
        cause = str(said or output.errors.strip()[-300:] or f"no answer, and exit status {output.status}")
        status = re.search(r"(?i)(?:API Error:|status:?|HTTP) ([45]\d\d)\b", cause)
        return failure(self.model.name, cause, int(status[1]) if status else 0)


def _json_objects(output: str) -> list[Record]:
    """The objects in output that is one JSON value, or else one on each line."""
    try:
        whole = json.loads(output)
        values = whole if isinstance(whole, list) else [whole]
    except ValueError:
        values = []
        for line in output.split("\n"):
            with suppress(ValueError):
                values.append(json.loads(line))
    return [value for value in values if isinstance(value, dict)]


def _kill_tree(process: subprocess.Popen[str]) -> None:
    """A host's command is often a launcher, whose child would live on."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
