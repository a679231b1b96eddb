"""How a book is doing."""

import time
from typing import Any

from memoir.book.model import CONFLICT_TAG, most_shown, pin_warnings
from memoir.errors import InvalidInput, StorageError
from memoir.history.log import History
from memoir.inbox.ledger import Ledger
from memoir.inbox.queue import Inbox
from memoir.llm.choice import model_of
from memoir.llm.model import HOST_PREFIX
from memoir.rewrite.bookmark import set_aside
from memoir.rewrite.turn import too_large
from memoir.store.cursor import MODEL, RULES
from memoir.store.faults import faults
from memoir.store.held import held_count
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.owners_git import history_warnings
from memoir.store.review_list import ReviewList
from memoir.store.settings import Settings
from memoir.store.usage import usage
from memoir.text.times import DAY, iso

_REVIEWED_CHANGES = 10


def read_status(layout: Layout, settings: Settings, history: History) -> dict[str, Any]:
    now = time.time()
    book, size, problems = read_index(layout, lambda index: (index.entries(), index.size, index.problems()))
    try:
        values = settings.to_dict()
    except InvalidInput as error:
        values, problems = (
            {"enabled": False, "model": "", "maxRewritesPerDay": 0, "keepConversations": False},
            [str(error), *problems],
        )
    try:
        ReviewList(layout)
    except StorageError as error:
        problems.insert(0, str(error))
    problems += pin_warnings([entry.category for entry in book if entry.pin])
    if unsettled := sum(CONFLICT_TAG in entry.tags for entry in book):
        problems.append(f"{unsettled} entries were changed on two machines; see `memoir recall --tag conflict`")
    if values["model"] and (oversize := too_large(most_shown(book))):
        problems.append(oversize)
    inbox = Inbox(layout)
    problems += filter(None, [*history_warnings(layout), inbox.dropped()])
    kept_back = inbox.kept_back()
    parts = [set_aside(layout, backlog) for backlog in inbox.waiting(MODEL if values["model"] else RULES)]
    ledger = Ledger(layout, now)
    errors = _errors(layout, ledger, now)
    return {
        "dir": str(layout.root),
        "enabled": values["enabled"],
        "model": values["model"],
        "payer": model_of(values).payer() if values["model"].startswith(HOST_PREFIX) else "",
        "history": history.enabled,
        "keepConversations": values["keepConversations"],
        "entries": len(book),
        "archived": size - len(book),
        "waiting": [
            {
                "session": usual.session,
                "messages": len(usual.messages),
                "characters": usual.characters,
                "setAside": len(aside.messages),
                "keptBack": sum(message.key in kept_back for message in usual.messages),
            }
            for usual, aside in parts
        ],
        "lastRewrite": ledger.last,
        "today": ledger.today | {"limit": values["maxRewritesPerDay"]},
        "lastError": errors[0] if errors else None,
        "errors": errors,
        "retryAt": iso(ledger.resume_at) if ledger.resume_at > now else None,
        "problems": problems,
        "usage": usage(layout),
        "held": held_count(layout),
        "review": _for_review(history),
    }


def _errors(layout: Layout, ledger: Ledger, now: float) -> list[dict[str, Any]]:
    """The failures that may still stand, one for each source, newest first."""
    # The ledger knows whether rewrites still fail. A kind of hook may never run again, so its fault gets a day.
    logged = [fault for source, fault in faults(layout).items() if source != "rewrite"]
    errors = [
        ledger.error,
        *(fault for fault in logged if not fault["source"].endswith("hook") or fault["time"] >= iso(now - DAY)),
    ]
    # Work that the master switch cut short has not failed.
    standing = (error for error in errors if error and error.get("code") != "switched-off")
    return sorted(standing, key=lambda error: error["time"], reverse=True)


def _for_review(history: History) -> list[dict[str, Any]]:
    """The user's own statements that a model lately changed or removed, each beside the words that caused it."""
    recent = history.headers(_REVIEWED_CHANGES) if history.enabled else []
    # Reading a change parses its files, which can be a whole archive, so only from the first by a model on.
    count = max((number for number, change in enumerate(recent, 1) if change.session), default=0)
    changes = history.log(count) if count else []
    latest = {one.entry.id: (change, one) for change in reversed(changes) for one in change.entries}
    return [
        one.to_dict() | {"change": change.id}
        for change, one in latest.values()
        if change.session
        and one.before
        and one.before.conf == "high"
        and one.before.text != (one.after and one.after.text)
        and one.before.text != one.said
    ]
