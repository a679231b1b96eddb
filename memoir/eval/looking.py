"""Scoring a model's second look, on claims whose truth is known."""

import random
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import yaml

from memoir.eval.story import Result
from memoir.llm.model import Model
from memoir.rewrite.reply import Unusable
from memoir.rewrite.report import Report
from memoir.rewrite.request import Request
from memoir.rewrite.second_look import Claim, refused_claims
from memoir.store.view import View
from memoir.text.message import Message

_SAID_AT = 1_780_000_000.0


def load_cases() -> list[dict[str, Any]]:
    cases: list[dict[str, Any]] = yaml.safe_load(files(__package__).joinpath("claims.yaml").read_text(encoding="utf-8"))
    return cases


def look(model: Model, view: View) -> Iterator[Result]:
    """A result for each case. Where the model fails the controls, it has judged none of the claims rightly."""
    for case in load_cases():
        talk = [Message(role, text, _SAID_AT, "") for message in case["talk"] for role, text in message.items()]
        truths = {_claim(fields): kind == "holds" for kind in ("holds", "fails") for fields in case[kind]}
        claims = random.Random(0).sample(list(truths), len(truths))
        spent, result = Report(), Result()
        try:
            refused = refused_claims(model, Request([], [], talk), claims, view, spent, lambda _: None)
        except Unusable as fault:
            result.failures.append(str(fault))
            refused = frozenset(claim for claim in claims if truths[claim])
        for claim, holds in truths.items():
            (result.misjudged if holds == (claim in refused) else result.judged).append(str(claim))
        yield result + Result.spending(spent)


def _claim(fields: str | dict[str, Any]) -> Claim:
    if isinstance(fields, str):
        return Claim(fields)
    old = fields["old"]
    return Claim(fields.get("text", ""), (old,) if isinstance(old, str) else tuple(old))
