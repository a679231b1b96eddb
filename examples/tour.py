"""A tour that needs no key: a book, a search, and what an agent is told during its work. It writes only to demo/.

`ledger.md` is the page that a strong model wrote, through memoir, from the conversation in `work.jsonl`.
"""

import shutil
import subprocess
import uuid
from pathlib import Path

from memoir import Memoir

examples, repository = Path(__file__).parent, Path("demo/ledger").absolute()
subprocess.run(["git", "init", "--quiet", repository], check=True)
subprocess.run(["git", "-C", repository, "config", "remote.origin.url", "https://example.org/team/ledger"], check=True)

memory = Memoir("demo/book")
memory.settings.update({"keepConversations": True, "learnFromWork": True})
memory.init()
shutil.copy(examples / "ledger.md", memory.path)
memory.ingest(examples / "work.jsonl", project=repository, confirm=lambda calls: False)  # keep it, and call no model

print("The book, in demo/book/ledger.md:\n")
for entry in memory.list(project=repository):
    print(f"- {entry.text}")

print('\nA search of what was said, for "what was wrong in export.py":\n')
for passage in memory.search("what was wrong in export.py", limit=2):
    print(f"{passage.role}: {passage.text}")

session = memory.session(str(uuid.uuid4()), project=repository)
print("\nNext week, an agent runs `uv run pytest`, which fails with Missing DATABASE_URL. With the output it gets:\n")
print(session.remind("uv run pytest", "E   RuntimeError: Missing DATABASE_URL").text)

print("\nIt tries `pip install requests`:\n")
print(session.remind("pip install requests").stop)

print("\nTo read and correct this book in a browser: uv run memoir --dir demo/book serve")
