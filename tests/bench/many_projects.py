"""What a rewrite's request costs as the number of projects grows."""

from books import add_projects, write_book
from helpers import assistant, repository, user
from processes import new_folder
from scripted import MODEL, ScriptedModel

from memoir import Memoir


def request_size(projects):
    server = ScriptedModel()
    try:
        memory = Memoir(add_projects(write_book(30), projects), model=MODEL, api_base=server.url, api_key="made-up")
        folder = repository(new_folder() / "atlas", "https://example.invalid/team/atlas")
        memory.ingest([user("Why does the build fail?"), assistant("A header is missing.")], project=folder)
    finally:
        server.close()
    assert server.prompts[0].block("book").count("\n- [") == 70
    return len(server.prompts[0])


def measure():
    one, fifty = request_size(1), request_size(50)
    name = "A rewrite's request, 50 projects of 40 entries against one"
    yield name, f"{fifty / one:.2f}× ({fifty:,} characters against {one:,})", "≤ 1.1×", fifty <= 1.1 * one
