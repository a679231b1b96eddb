"""Runs in mem0's own environment: `STORE URL fill` stores the lines of stdin, `STORE URL search` answers each."""

import json
import sys
import time
import uuid

from mem0 import Memory

DIMENSIONS = 384
store, url, action = sys.argv[1:]
loopback = {"api_key": "made-up", "openai_base_url": url}
vectors = {"path": f"{store}/qdrant", "on_disk": True, "embedding_model_dims": DIMENSIONS}
memory = Memory.from_config(
    {
        "vector_store": {"provider": "qdrant", "config": vectors},
        "embedder": {"provider": "openai", "config": loopback | {"embedding_dims": DIMENSIONS}},
        "llm": {"provider": "openai", "config": loopback},
        "history_db_path": f"{store}/history.db",
    }
)
if action == "fill":
    # In batches, straight into its store: `add` would take minutes, and is not what is measured.
    texts = sys.stdin.read().splitlines()
    for start in range(0, len(texts), 500):
        batch = texts[start : start + 500]
        payloads = [{"data": text, "text_lemmatized": text, "user_id": "owner"} for text in batch]
        ids = [str(uuid.uuid4()) for _ in batch]
        memory.vector_store.insert(memory.embedding_model.embed_batch(batch), payloads, ids)
else:
    for query in sys.stdin:
        started = time.perf_counter()
        found = memory.search(query.strip(), top_k=5, filters={"user_id": "owner"})["results"]
        print(json.dumps({"ms": 1000 * (time.perf_counter() - started), "found": len(found)}), flush=True)
