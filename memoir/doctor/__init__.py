"""Checking a book and everything around it, and mending what is safe to mend."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from memoir.doctor.files import check_files
from memoir.doctor.finding import Finding, Observation
from memoir.doctor.history import check_history
from memoir.doctor.setup import check_hosts, check_model, check_settings
from memoir.doctor.state import check_conversations, check_inbox, check_state
from memoir.errors import MemoirError
from memoir.llm.model import Model
from memoir.store.layout import Layout
from memoir.store.settings import Settings


class Check(NamedTuple):
    name: str
    notes: list[str]
    findings: list[Finding]  # those that are left
    fixed: list[Finding]

    def to_dict(self) -> dict[str, Any]:
        return {
            "check": self.name,
            "notes": self.notes,
            "findings": [{"problem": f.problem, "remedy": f.remedy, "fixable": bool(f.fix)} for f in self.findings],
            "fixed": [finding.problem for finding in self.fixed],
        }


def examine(layout: Layout, settings: Settings, model: Callable[[], Model], fix: bool, call_model: bool) -> list[Check]:
    """Without `fix` no file of the book changes, and without `call_model` no model is called."""
    # The state goes before the files, which an interrupted write leaves half changed.
    checks: dict[str, Callable[[], Iterable[Observation]]] = {
        "settings": lambda: check_settings(layout, settings),
        "state": lambda: check_state(layout),
        "files": lambda: check_files(layout, settings),
        "history": lambda: check_history(layout, settings),
        "model": lambda: check_model(layout, settings, model(), call_model) if _is_readable(settings) else [_SKIPPED],
        "inbox": lambda: check_inbox(layout, settings) if _is_readable(settings) else [_SKIPPED],
        "search": lambda: check_conversations(layout, settings) if _is_readable(settings) else [_SKIPPED],
        "hosts": lambda: check_hosts(layout),
    }
    return [_run(name, check, fix) for name, check in checks.items()]


_SKIPPED = "not checked, because the settings cannot be read"


def _is_readable(settings: Settings) -> bool:
    try:
        settings.to_dict()
    except MemoirError:
        return False
    return True


def _run(name: str, check: Callable[[], Iterable[Observation]], fix: bool) -> Check:
    found = _observe(check)
    mendable = [one for one in found.findings if one.fix] if fix else []
    failures = {}
    for finding in mendable:
        try:
            assert finding.fix
            finding.fix()
        except (MemoirError, OSError) as error:
            failures[finding.problem] = f"--fix could not mend it: {error}"
    # A fix counts only if a second look no longer finds the problem.
    left = _observe(check) if mendable else found
    problems = {finding.problem for finding in left.findings}
    findings = [Finding(f.problem, failures[f.problem]) if f.problem in failures else f for f in left.findings]
    return Check(name, left.notes, findings, [finding for finding in mendable if finding.problem not in problems])


class _Observed(NamedTuple):
    notes: list[str]
    findings: list[Finding]


def _observe(check: Callable[[], Iterable[Observation]]) -> _Observed:
    found = _Observed([], [])
    try:
        for one in check():
            if isinstance(one, str):
                found.notes.append(one)
            else:
                found.findings.append(one)
    except Exception as error:  # this command is run on broken books, and one fault must not hide the others
        cause = str(error) if isinstance(error, MemoirError | OSError) else f"{type(error).__name__}: {error}"
        found.findings.append(Finding(f"the check stopped: {cause}", "mend that, then run `memoir doctor` again"))
    return found
