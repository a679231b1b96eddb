"""The model, as far as it can be checked without calling it."""

import socket
import time
from collections.abc import Iterator
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from memoir.doctor.finding import Finding, Observation
from memoir.errors import ModelError
from memoir.facets.status import most_shown
from memoir.llm import Model
from memoir.rewrite.inbox import Inbox
from memoir.rewrite.ledger import Ledger
from memoir.rewrite.turn import too_large
from memoir.settings import Settings
from memoir.store.index import read_index
from memoir.store.layout import Layout

_CONNECT_SECONDS = 3
_OTHER_MODEL = "choose another from `memoir models` with `memoir config set model MODEL`"
_KEY = "set a valid key in the environment that starts your agent; hooks and the worker inherit it from there"
# By the words in which the cause is reported.
_REMEDIES = {
    "needs a key": _KEY,
    "key was rejected": _KEY,
    "cannot reach": "start the server, or correct the address with `memoir config set apiBase URL`",
    "not on the PATH": f"install it, or {_OTHER_MODEL}",
    "rate limit": f"wait, raise the quota, or {_OTHER_MODEL}",
    "no answer in": f"raise `distillTimeoutMs`, or {_OTHER_MODEL}",
    "too long": f"lower `distillChunkChars`, or {_OTHER_MODEL}",
}


def check_model(layout: Layout, settings: Settings, model: Model, call: bool) -> Iterator[Observation]:
    values = settings.to_dict()
    if not model.name:
        yield "none, so only plain statements are remembered; `memoir models` lists the choices"
        return
    try:
        _check_access(model)
        if call and values["enabled"]:
            answer = model.complete([{"role": "user", "content": "Reply with the word ok."}], 16)
            yield f"{model.name} answered ({answer.tokens_in} tokens in, {answer.tokens_out} out)"
        elif call:
            yield f"{model.name}, not called: memoir is off"
        else:
            yield f"{model.name} (--call-model tries it, for a few tokens)"
    except ModelError as error:
        yield Finding(str(error), _remedy(str(error)))
    if payer := model.payer():
        yield payer
    ledger = Ledger(layout, time.time())
    if ledger.error and Inbox(layout).files():
        problem = f"{ledger.error['message']} (at {ledger.error['time']}; {ledger.failures} in a row)"
        yield Finding(problem, f"{_remedy(problem)}; nothing is lost, and `memoir rewrite` tries again")
    if ledger.today["background"] >= values["maxRewritesPerDay"]:
        yield "today's background rewrites have reached `maxRewritesPerDay`; text waits for tomorrow"
    if oversize := too_large(most_shown(read_index(layout, lambda index: index.entries()))):
        problem, _, remedy = oversize.partition("; ")
        yield Finding(problem, remedy)


def _remedy(cause: str) -> str:
    fallback = f"check the model's name and your account, or {_OTHER_MODEL}"
    return next((remedy for words, remedy in _REMEDIES.items() if words in cause), fallback)


def _check_access(model: Model) -> None:
    """Raises ModelError for a missing program, key or server. It sends nothing."""
    model.check()
    if address := model.address:
        try:
            _connect(address)
        except (OSError, ValueError) as error:
            raise ModelError(f"{model.name}: cannot reach {address} ({error})") from error


def _connect(address: str) -> None:
    url = urlsplit(address)
    is_proxied = {url.scheme, "all"} & getproxies().keys() and not proxy_bypass(url.netloc)
    if not is_proxied:
        port = url.port or (443 if url.scheme == "https" else 80)
        socket.create_connection((url.hostname, port), _CONNECT_SECONDS).close()
