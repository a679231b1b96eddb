"""Does `Memoir.recall` find the fact? Each conversation is a book of its own, written as plain Markdown."""

import json
from statistics import mean

import pytest
from books import conversations
from outside import outside
from processes import new_folder

from memoir import Memoir, MemoirError
from memoir.recall.semantic import download

TUNED_ON = ("conv-26", "conv-30", "conv-41")  # parameters were chosen on these alone


def by_words():
    yield from locomo_rows("LoCoMo hit@5, default install", 0.74, dated=True)
    yield from locomo_rows("LoCoMo hit@5, default install, bare bullets with no dates", 0.74, dated=False)
    found = hits(json.loads(outside("data/zh-retrieval.json").read_bytes()), dated=False)
    yield "Chinese hit@5", f"{mean(found):.3f} of {len(found)} queries", "≥ 0.94", mean(found) >= 0.94


def by_meaning():
    try:
        download({"semanticModel": "", "semanticReranker": ""})
    except MemoirError as error:
        pytest.skip(str(error))
    return locomo_rows("LoCoMo hit@5, semantic", 0.81, dated=True, semantic=True)


def locomo_rows(name, target, **options):
    found = {key: hits(conversation, **options) for key, conversation in conversations().items()}
    every = [hit for some in found.values() for hit in some]
    unseen = [hit for key, some in found.items() if key not in TUNED_ON for hit in some]
    yield name, f"{mean(every):.3f} of {len(every)} queries", f"≥ {target}", mean(every) >= target
    yield "… on the conversations not used for tuning", f"{mean(unseen):.3f} of {len(unseen)}", "", None


def hits(data, dated, semantic=False):
    """For each query, whether a relevant memory is among the first five."""
    root = new_folder()
    texts = {memory["key"]: " ".join(memory["text"].split()) for memory in data["memories"]}
    lines = (
        f"- {texts[m['key']]}\n" + (f"  <!-- memoir at={m['date']} -->\n" if dated else "") for m in data["memories"]
    )
    (root / "notes.md").write_text("".join(lines), encoding="utf-8")
    memory = Memoir(root)
    memory.settings.set("semantic", semantic)
    keys = {entry.id: key for entry, key in zip(memory.list(), texts, strict=True)}
    return [any(keys[e.id] in query["relevant"] for e in memory.recall(query["query"], 5)) for query in data["queries"]]
