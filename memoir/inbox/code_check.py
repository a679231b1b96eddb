"""The worker's care for checkouts: comparing entries with the code, and once a day letting a model look at it."""

import os
import time
from collections.abc import Mapping
from functools import cache
from itertools import zip_longest
from typing import Any

from memoir.book.model import Entry
from memoir.errors import ModelError
from memoir.inbox.ledger import Ledger
from memoir.llm.choice import model_of
from memoir.llm.model import Model
from memoir.repository.comparison import compare, moments_of
from memoir.repository.evidence import Piece, as_text, changed_lines
from memoir.repository.git import Repository
from memoir.repository.verdicts import Verdict, Verdicts
from memoir.rewrite.report import Report
from memoir.rewrite.second_look import contradicted_by_code
from memoir.store.checkouts import WANTED, Checkout, entries_of, looks_at_code
from memoir.store.exclusions import is_inside_any
from memoir.store.faults import clear_fault
from memoir.store.files import read_state
from memoir.store.layout import Layout
from memoir.store.project import identify, is_excluded
from memoir.store.state import CHECKOUT
from memoir.store.view import View
from memoir.text.message import Project, digest
from memoir.text.times import DAY, day_of, start_of

_CHUNKS = 4  # a look is shown at most so many times `distillChunkChars` of code

Evidence = dict[Entry, list[Piece]]


def compare_wanted(layout: Layout, settings: Mapping[str, Any]) -> list[Project]:
    """Compare each checkout that a hook has asked for, and return those."""
    projects = []
    for request in (path for path in CHECKOUT.paths(layout) if path.suffix == WANTED):
        root = str(read_state(request).get("root", ""))
        request.unlink(missing_ok=True)
        if os.path.isdir(root) and not is_excluded(
            layout, project := identify(layout, root), settings["excludeProjects"]
        ):
            compare(layout, project)
            clear_fault(layout, "code")
            projects.append(project)
    return projects


def look_if_owed(layout: Layout, settings: Mapping[str, Any], project: Project, api_key: str) -> None:
    """At most one call a day for a project, within the daily cap. If that holds it back, a hook asks again later."""
    if not looks_at_code(settings):
        return
    now = time.time()
    ledger, is_used = Ledger(layout, now), Verdicts(layout, project).day == day_of(now)
    allowed = (
        tomorrow(now) if is_used or ledger.today["background"] >= settings["maxRewritesPerDay"] else ledger.retry_at
    )
    if allowed <= now:
        model, spent, error = model_of(settings, api_key), Report(), None
        try:
            allowed = float("inf") if look(layout, settings, project, model, spent) else tomorrow(now)
        except ModelError as failure:
            allowed, error = (
                tomorrow(now),
                ModelError(
                    f"the look at the code of {project.name} failed: {failure}", failure.code, **failure.details
                ),
            )
        if spent.calls or error:
            spend = {
                "calls": spent.calls,
                "tokensIn": spent.tokens_in,
                "tokensOut": spent.tokens_out,
                "cost": spent.cost,
            }
            Ledger(layout, time.time()).record(model.name, spend, error, background=True)
    Checkout(layout, project).put_off_look(allowed)


def look(layout: Layout, settings: Mapping[str, Any], project: Project, model: Model, spent: Report) -> bool:
    """Have the entries judged whose changed lines have no verdict yet. Says whether all of those fitted the call."""
    repository, view = Repository(project.root), View(layout, settings, project)
    verdicts, entries = Verdicts(layout, project), entries_of(layout, project)
    evidence = _evidence(repository, view, settings, list(filter(lambda entry: _is_open(view, entry), entries)))
    new: Evidence = {}
    is_in_history = cache(lambda commit: repository.is_ancestor(commit, repository.head))
    for entry, pieces in evidence.items():
        if known := verdicts.on(entry, _digest(pieces)):
            if not is_in_history(known.commit):  # the same change has come here by a squash or a rebase
                verdicts.add(entry, known._replace(commit=repository.head))
        elif pieces:
            new[entry] = pieces
        else:
            verdicts.withdraw(entry, repository.head)
    shown = _within(new, _CHUNKS * settings["distillChunkChars"])
    if shown:
        verdicts.day = day_of(time.time())
        verdicts.save(entries)  # a call that fails counts too
        lines = as_text(repository, dict.fromkeys(piece for pieces in shown.values() for piece in pieces), view.masked)
        answers = contradicted_by_code(model, lines, list(map(view.text_of, shown)), spent)
        for (entry, pieces), is_contradicted in zip(shown.items(), answers, strict=True):
            before = {piece.change.path: piece.change.old for piece in pieces}
            verdicts.add(entry, Verdict(_digest(new[entry]), repository.head, is_contradicted, before))
    verdicts.save(entries)
    compare(layout, project, force=True)
    return len(shown) == len(new)


def _is_open(view: View, entry: Entry) -> bool:
    """Whether it counts in this checkout, and no name that has gone has settled the question."""
    why = view.why_outdated(entry)
    return view.shows(entry) and not view.foreign_branch(entry) and (why is None or why.code == "changed")


def _evidence(repository: Repository, view: View, settings: Mapping[str, Any], entries: list[Entry]) -> Evidence:
    def may_show(path: str) -> bool:
        return not is_inside_any(settings["excludeProjects"], str(repository.root / path))

    return changed_lines(repository, moments_of(view.layout, entries), may_show) if repository.head else {}


def _within(evidence: Evidence, room: int) -> Evidence:
    """Every entry's best piece comes before anyone's second."""
    shown: Evidence = {}
    taken: set[Piece] = set()
    for pieces in zip_longest(*evidence.values()):
        for entry, piece in zip(evidence, pieces, strict=True):
            if piece is None or (piece not in taken and piece.size > room):
                continue
            if entry in shown or piece is evidence[entry][0]:
                room -= 0 if piece in taken else piece.size
                taken.add(piece)
                shown.setdefault(entry, []).append(piece)
    return shown


def _digest(pieces: list[Piece]) -> str:
    return digest(*sorted((piece.change.path, piece.lines) for piece in pieces))


def tomorrow(now: float) -> float:
    """When the day's limits end."""
    return (start_of(day_of(now)) or now) + DAY
