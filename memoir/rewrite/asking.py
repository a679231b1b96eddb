"""Asking the model for the book, and once more if its reply cannot be used."""

from collections.abc import Callable

from memoir.llm import Model
from memoir.rewrite import guards
from memoir.rewrite.by_model import match_lines
from memoir.rewrite.reply import Reply, Unusable, read_reply
from memoir.rewrite.report import Report
from memoir.rewrite.request import Request, instructions, render
from memoir.text.words import count_tokens

_RETRY = "Your last reply could not be used: {}. Reply with the whole book between its tags, every entry by its number."


def ask(model: Model, request: Request, least_tokens: int, spent: Report, progress: Callable[[str], None]) -> Reply:
    """Each call is added to `spent`, whether or not its reply can be used."""
    # Room for a model that writes out every entry although it need not.
    budget = max(least_tokens, 2 * sum(count_tokens(entry.text) + 30 for entry in request.entries))

    def attempt(prompt: str) -> Reply:
        nonlocal budget
        messages = [{"role": "system", "content": instructions()}, {"role": "user", "content": prompt}]
        completion = model.complete(messages, budget)
        spent.add_spend(1, completion.tokens_in, completion.tokens_out, completion.cost)
        if completion.cut_off and "</book>" not in completion.text:
            used, budget = budget, 2 * budget
            raise Unusable(f"the reply was cut off at the output limit, of {used:,} tokens at most")
        reply = read_reply(completion.text)
        guards.shrink(request, match_lines(request, reply))
        return reply

    prompt = render(request)
    try:
        return attempt(prompt)
    except Unusable as fault:
        progress(f"Asking again: {fault}")
        return attempt(f"{prompt}\n\n{_RETRY.format(fault)}")
