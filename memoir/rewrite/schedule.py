"""When waiting text is rewritten."""

from collections.abc import Mapping
from typing import Any

from memoir.llm import HOST_PREFIX
from memoir.rewrite.inbox import Backlog

LONGEST_WAIT = 5 * 60.0  # for a session that never goes quiet
ABANDONED = 60 * 60.0  # a session that has been silent this long has ended, whether or not its host said so
HOST_INTERVAL = 10 * 60.0  # a host's model shares the user's allowance


def is_worth_a_call(backlog: Backlog, ended: bool, settings: Mapping[str, Any], now: float) -> bool:
    is_over = ended or now - backlog.last_recorded > ABANDONED
    return bool(backlog.messages) and (is_over or backlog.characters >= settings["distillMinChars"])


def quiet_at(backlog: Backlog, settings: Mapping[str, Any]) -> float:
    """Also for a session that has ended: a headless host ends it after every turn."""
    debounce: float = settings["distillDebounceMs"] / 1000
    return min(backlog.last_recorded + debounce, backlog.first_recorded + max(LONGEST_WAIT, debounce))


def allowed_at(ended: bool, last_attempt: float, settings: Mapping[str, Any]) -> float:
    return last_attempt + HOST_INTERVAL if settings["model"].startswith(HOST_PREFIX) and not ended else 0.0
