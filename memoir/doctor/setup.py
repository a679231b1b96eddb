"""How memoir is set up: its settings, its owners and its hosts."""

import json
from collections.abc import Iterator
from difflib import get_close_matches

from memoir.access import LOCAL, is_owner, read_owners
from memoir.doctor.finding import Finding, Observation
from memoir.errors import InvalidInput, ModelError, Refused
from memoir.installer import inspect_hosts
from memoir.recall.semantic import require_models
from memoir.settings import SPECS, Settings, require_enabled
from memoir.store.files import read_state
from memoir.store.layout import Layout
from memoir.text.secrets import holds_secret

_SAME_WORD = 0.85


def check_settings(layout: Layout, settings: Settings) -> Iterator[Observation]:
    try:
        require_enabled(settings)
        if settings["semantic"]:
            yield from _check_semantic(settings)
    except Refused as error:
        yield str(error)
    except InvalidInput as error:
        yield Finding(str(error), "edit it; until then nothing is injected, recorded or rewritten")
    yield from _unknown_keys(layout)
    try:
        read_owners(layout)
        if not is_owner(layout, LOCAL):
            yield "access.json names no local owner, so hooks and chat get no memory"
    except InvalidInput as error:
        yield Finding(str(error), "after deleting it, name the owners again with `memoir access add CHANNEL USER`")


def _check_semantic(settings: Settings) -> Iterator[Finding]:
    try:
        require_models(settings)
    except ModelError as error:
        yield Finding(f"search goes by words only: {error}", "mend that, or run `memoir config set semantic false`")


def _unknown_keys(layout: Layout) -> Iterator[Finding]:
    """They are kept and ignored, which hides a misspelling."""
    name, spellings = layout.settings.name, {key.lower(): key for key in SPECS}
    for key, value in read_state(layout.settings).items():
        if key in SPECS:
            continue
        if holds_secret(json.dumps({key: value})):
            remedy = "take it out; memoir reads keys from the environment only"
            yield Finding(f"{name} holds what looks like a secret under {key!r}", remedy)
        elif meant := get_close_matches(key.lower(), spellings, n=1, cutoff=_SAME_WORD):
            yield Finding(f"{name} has {key!r}, which is no setting", f"rename it to {spellings[meant[0]]!r}")


def check_hosts(layout: Layout) -> Iterator[Observation]:
    hosts = inspect_hosts(layout.root)
    for host in hosts:
        yield from (Finding(fault.problem, fault.remedy) for fault in host.faults)
        if host.installed:
            yield f"{host.host}: installed"
        elif host.present:
            yield f"{host.host}: not set up; `memoir install {host.host}` does that"
    if not any(host.installed or host.present for host in hosts):
        yield "none found"
