"""What a rewrite costs in output: a scripted model keeps 40 entries by number, as it is asked to, and adds one."""

import re

from books import write_book
from helpers import assistant, user
from scripted import MODEL, ScriptedModel

from memoir import Memoir

SAID = "We moved the whole team to Lisbon in March"
NEW = f"- [new] The team moved to Lisbon in March. <!-- conf=high | imp=4 | tags=office, travel | said={SAID} -->"


def measure():
    server = ScriptedModel()
    try:
        server.will(lambda prompt: prompt.keep(NEW))
        memory = Memoir(write_book(40), model=MODEL, api_base=server.url, api_key="made-up")
        memory.settings.set("autoExtract", False)
        memory.ingest([user(f"{SAID}."), assistant("Noted.")])
    finally:
        server.close()
    assert len(memory.list()) == 41

    # After the rewrite, which loads litellm with its downloads switched off. It bundles this tokenizer.
    from litellm import encode

    prompt = server.prompts[0]
    written_out = re.sub(r" <!--.*?-->", "", prompt.block("book")) + f"\n{NEW}"
    reply, whole = (len(encode(model="gpt-3.5-turbo", text=text)) for text in (prompt.keep(NEW), written_out))
    value = f"{reply / whole:.2f} ({reply} tokens against {whole})"
    yield "Reply tokens, 40 entries and one new fact, against the book written out", value, "≤ 1/3", 3 * reply <= whole
