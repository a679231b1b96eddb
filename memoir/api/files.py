"""`Memoir.files`: the book as Markdown files that its owner edits by hand."""

import threading
from collections.abc import Collection, Iterator
from pathlib import Path

from memoir.book.changes import EntryChange
from memoir.errors import InvalidInput
from memoir.store.edits import category_for
from memoir.store.files import read_bytes
from memoir.store.index import read_index
from memoir.store.layout import ORDER, Layout, list_pages
from memoir.store.settings import Settings
from memoir.store.transaction import commit_hand_edits, transaction


class Files:
    """Files are named by their path from the book's directory, unless a method returns a `Path`."""

    def __init__(self, layout: Layout, settings: Settings, who: str) -> None:
        self._layout, self._settings, self._who = layout, settings, who

    def pages(self) -> list[str]:
        """The category files of book and archive."""
        return list(list_pages(self._layout.root))

    def to_edit(self, category: str = "") -> list[Path]:
        """The file of this category, or those of the whole book. What does not exist yet is created."""
        with transaction(self._layout, self._settings, self._who) as draft:
            draft.subject = "Create a category"
            path = f"{category}.md"
            # A file that cannot be read is no category, but it is the one to open and mend.
            if category and path not in draft.problems:
                path = draft.path_of(category_for(draft, category).name)
        paths = [path] if category else [page for page in self.pages() if "/" not in page]
        return [self._layout.root / path for path in paths]

    def unreadable(self) -> dict[str, str]:
        """Each file that cannot be read, with the reason."""
        return {path: str(error) for path, error in self.errors().items()}

    def errors(self) -> dict[str, InvalidInput]:
        """The same, with each reason as an error that has its `code` and `details`."""
        return read_index(self._layout, lambda index: index.unreadable())

    def edited(self) -> list[str]:
        """The readable files that differ from what memoir last wrote or committed."""
        now, before = self._layout.root, self._layout.seen
        paths = {*list_pages(now), *list_pages(before), ORDER} - self.unreadable().keys()
        return sorted(path for path in paths if read_bytes(now / path) != read_bytes(before / path))

    def commit(self) -> list[EntryChange]:
        """Put the hand edits into the history now. Otherwise the next write does that."""
        return commit_hand_edits(self._layout, self._settings)

    def watch(self, stop: threading.Event, also: Collection[str] = (), everything: bool = False) -> Iterator[set[str]]:
        """After each save, the files whose content changed, until `stop` is set.

        `also` names more to watch. `everything` adds all else that the page shows: settings, shells and state.
        """
        from memoir.api.watching import ALSO_SHOWN, settled_changes

        return settled_changes(self._layout.root, stop, [*also, *(ALSO_SHOWN if everything else ())])
