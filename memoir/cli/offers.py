"""The lines of the screen that `memoir install` shows: what could be switched on, and what that means."""

import shlex
from typing import NamedTuple

from memoir.api.memoir import Memoir
from memoir.hosts.host import Host

_LEARNING = (
    "Learn from the agent's work. Failed shell commands, a few lines of their output, the next commands and "
    "subagents' reports are recorded, masked, and sent to the model too."
)


class Offer(NamedTuple):
    text: str
    is_default: bool
    command: str = ""  # that has the same effect, if it is not on already
    value: str = ""


def offers_for(hosts: list[Host], memory: Memoir, are_named: bool) -> dict[str, Offer]:
    """By name. A host that was found, and not named, is an offer too."""
    offers = {} if are_named else {host.name: Offer(f"Give {host.title} memory.", True) for host in hosts}
    settings, again = memory.settings, f"memoir install {hosts[0].name}"
    if not settings["model"]:
        offers |= _model_offer(hosts, memory)
    decided = {row["key"] for row in settings.describe() if row["origin"] != "default"}
    for name, setting, text in [
        ("learn", "learnFromWork", _LEARNING),
        (
            "keep",
            "keepConversations",
            "Keep conversations on this machine, so that you and your agents can search them.",
        ),
    ]:
        is_on = settings[setting]
        # Pressing Enter must not take back a no that the owner has given.
        offers[name] = Offer(
            text, is_on or setting not in decided, "" if is_on else f"memoir config set {setting} true"
        )
    if past := [host for host in hosts if (folder := host.history()) and folder.is_dir()]:
        text = f"Keep your earlier conversations in {_titles(past)} too. No model is called."
        offers["history"] = Offer(text, True, f"{again} --history")
        if settings["model"] or "model" in offers:
            text = "Rewrite the book from those of the last 30 days. Each takes at least one call to the model."
            offers["rewrite"] = Offer(text, False, f"memoir ingest {shlex.quote(str(past[0].history()))} --since 30d")
    if folders := [folder for host in hosts for folder in host.own_memories()]:
        titles = _titles([host for host in hosts if host.own_memories()])
        text = f"Import the memory that {titles} has kept itself. Its files stay as they are."
        offers["import"] = Offer(text, True, f"memoir import {shlex.quote(str(folders[0]))}")
    if rivals := [host for host in hosts if host.has_own_memory()]:
        text = (
            f"Switch off the memory built into {_titles(rivals)}, which runs beside memoir. Uninstalling restores it."
        )
        offers["switch off"] = Offer(text, False, f"memoir install {rivals[0].name} --no-own-memory")
    return offers


def said_of_model(memory: Memoir) -> str:
    if model := memory.settings["model"]:
        return f"The model {model} rewrites it. {_sent(str(memory.models.billing(model)))}"
    return "No model is set, so nothing leaves this machine."


def _model_offer(hosts: list[Host], memory: Memoir) -> dict[str, Offer]:
    """A subscription's, if there is one. What is paid for by the token is never the default."""
    billings = {host: memory.models.billing(f"host/{host.name}") for host in hosts if host.has_model}
    if not billings:
        return {}
    host = max(billings, key=lambda host: billings[host].is_subscription)
    text = f"Let {host.title}'s own model rewrite the book. {_sent(str(billings[host]))}"
    model = f"host/{host.name}"
    return {"model": Offer(text, billings[host].is_subscription, f"memoir config set model {model}", model)}


def _sent(billing: str) -> str:
    return f"It is sent your conversations and the book{billing and f'; {billing}'}."


def _titles(hosts: list[Host]) -> str:
    return " and ".join(host.title for host in hosts)
