"""How memoir is set up: its settings, its owners, its hosts and its model."""

import json
import socket
import time
from collections.abc import Iterator
from difflib import get_close_matches
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from memoir.book.model import most_shown
from memoir.doctor.finding import Finding, Observation
from memoir.errors import InvalidInput, ModelError, Refused
from memoir.hosts import all_hosts
from memoir.hosts.installer import inspect_hosts
from memoir.inbox.ledger import Ledger
from memoir.inbox.queue import Inbox
from memoir.llm.model import KEY_FOR_MEMOIR, Model, without_credentials
from memoir.recall.semantic import require_models
from memoir.rewrite.turn import MAX_REWRITTEN_ENTRIES
from memoir.store.access import LOCAL, is_owner, read_owners
from memoir.store.files import read_state
from memoir.store.index import read_index
from memoir.store.layout import Layout
from memoir.store.settings import SPECS, Settings, require_enabled
from memoir.text.secrets import holds_secret

_SAME_WORD = 0.85

_CONNECT_SECONDS = 3
_OTHER_MODEL = "choose another from `memoir models` with `memoir config set model MODEL`"
_KEY = (
    "set a valid key in the environment that starts your agent, from which hooks and the worker inherit it; "
    f"if your agent withholds that variable, set {KEY_FOR_MEMOIR}"
)
_ADDRESS = "correct the address with `memoir config set apiBase URL`"
_STRONGER = "choose a stronger model from `memoir models`, and try it with `memoir eval`"
_ARCHIVE = "move some entries to the archive with `memoir archive ID...`, or move a file into archive/"
# By the code of the ModelError.
_REMEDIES = {
    "no-key": _KEY,
    "key-rejected": _KEY,
    "not-signed-in": f"sign in as it says, or {_OTHER_MODEL}",
    "forbidden": f"give the key access to it, or {_OTHER_MODEL}",
    "payment": f"add credit to the account, or {_OTHER_MODEL}",
    "rate-limit": f"wait, raise the quota, or {_OTHER_MODEL}",
    "no-server": f"start the server, or {_ADDRESS}",
    "not-a-model": f"{_ADDRESS}; it often ends in /v1",
    "no-such-model": f"{_OTHER_MODEL}, or {_ADDRESS}",
    "no-program": f"install it, or {_OTHER_MODEL}",
    "timeout": f"raise `distillTimeoutMs`, or {_OTHER_MODEL}",
    "provider-down": f"wait, or {_OTHER_MODEL}",
    "context-too-long": f"lower `distillChunkChars`, or {_OTHER_MODEL}",
    "unusable-reply": _STRONGER,
    "check-failed": _STRONGER,
    "book-too-large": _ARCHIVE,
    "no-text": f"set `distillReasoningEffort` to off, or {_OTHER_MODEL}",
}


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
            ran = f"a hook last ran at {host.last_ran}" if host.last_ran else "no hook has run yet"
            yield f"{host.host}: installed; {ran}"
        elif host.present:
            yield f"{host.host}: not set up; `memoir install {host.host}` does that"
    if not any(host.installed or host.present for host in hosts):
        yield "none found"


def check_model(layout: Layout, settings: Settings, model: Model, call: bool) -> Iterator[Observation]:
    values = settings.to_dict()
    if not model.name:
        yield "none, so only plain statements are remembered; `memoir models` lists the choices"
        return
    try:
        _check_access(model)
        yield from _withheld_keys(model)
        if call and values["enabled"]:
            answer = model.complete([{"role": "user", "content": "Reply with the word ok."}], 16)
            yield f"{model.name} answered ({answer.tokens_in} tokens in, {answer.tokens_out} out)"
        elif call:
            yield f"{model.name}, not called: memoir is off"
        else:
            yield f"{model.name} (--call-model tries it, for a few tokens)"
    except ModelError as error:
        yield Finding(str(error), _remedy(error.code))
    if payer := model.payer():
        yield payer
    ledger = Ledger(layout, time.time())
    if ledger.error and Inbox(layout).files():
        problem = f"{ledger.error['message']} (at {ledger.error['time']}; {ledger.failures} in a row)"
        yield Finding(
            problem, f"{_remedy(ledger.error.get('code', ''))}; nothing is lost, and `memoir rewrite` tries again"
        )
    if ledger.today["background"] >= values["maxRewritesPerDay"]:
        yield "today's background rewrites have reached `maxRewritesPerDay`; text waits for tomorrow"
    if (size := most_shown(read_index(layout, lambda index: index.entries()))) > MAX_REWRITTEN_ENTRIES:
        yield Finding(f"the book has {size:,} entries and a rewrite takes {MAX_REWRITTEN_ENTRIES:,}", _ARCHIVE)


def _remedy(code: str) -> str:
    return _REMEDIES.get(code, f"check the model's name and your account, or {_OTHER_MODEL}")


def _withheld_keys(model: Model) -> Iterator[Finding]:
    hosts = [host for host in all_hosts() if host.withheld_variables and host.may_be_installed()]
    for variable in model.key_variables() if hosts else ():
        for host in (host for host in hosts if variable in host.withheld_variables):
            problem = f"{host.title} withholds {variable} from its hooks, so a rewrite that they start has no key"
            yield Finding(problem, f"set {KEY_FOR_MEMOIR} to the same key")


def _check_access(model: Model) -> None:
    """Raises ModelError for a missing program, key or server. It sends nothing."""
    model.check()
    if address := model.address:
        try:
            _connect(address)
        except (OSError, ValueError) as error:
            raise ModelError(
                f"{model.name}: cannot reach {without_credentials(address)} ({error})", "no-server", model=model.name
            ) from error


def _connect(address: str) -> None:
    url = urlsplit(address)
    is_proxied = {url.scheme, "all"} & getproxies().keys() and not proxy_bypass(url.netloc)
    if not is_proxied:
        port = url.port or (443 if url.scheme == "https" else 80)
        socket.create_connection((url.hostname, port), _CONNECT_SECONDS).close()
