"""The kept conversations."""

from collections.abc import Iterator

from memoir.conversations.folder import folder_of
from memoir.conversations.reading import overview
from memoir.doctor.finding import Finding, Observation
from memoir.settings import Settings
from memoir.store.layout import Layout


def check_conversations(layout: Layout, settings: Settings) -> Iterator[Observation]:
    if not settings["keepConversations"]:
        yield "not being kept; `memoir config set keepConversations true` makes them searchable"
    elif not folder_of(layout).is_dir():
        yield "none yet"
    if folder_of(layout).is_dir():
        found = overview(layout, settings)
        yield f"{found['conversations']:,} conversations with {found['messages']:,} messages in {folder_of(layout)}"
        for problem in found["problems"]:
            yield Finding(problem, "mend or delete the file; until then it is not searched")
