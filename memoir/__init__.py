"""Long-term memory for AI agents that its owner can read and correct.

The names in `__all__` are the public API. Every module in the package is private.
"""

from memoir.errors import Conflict, InvalidInput, MemoirError, ModelError, NotFound, Refused, StorageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoir.access import Identity
    from memoir.api import Memoir, Noted, Waiting
    from memoir.book.changes import CategoryChange, EntryChange, Overruled
    from memoir.book.model import Entry, Link
    from memoir.book.projects import KnownProject
    from memoir.companion.avatars import Avatar
    from memoir.companion.presence import Presence
    from memoir.companion.shells import Shell
    from memoir.conversations.model import Conversation, Passage, Remark, Transcript
    from memoir.doctor import Check
    from memoir.doctor.finding import Finding
    from memoir.facets.categories import Categories
    from memoir.facets.companion import Companion
    from memoir.facets.files import Files
    from memoir.facets.models import Models
    from memoir.facets.owners import Owners
    from memoir.history.log import History, Provenance
    from memoir.history.purge import Purged, PurgePlan
    from memoir.hosts.setup.plan import Plan
    from memoir.installer import HostState, Installer
    from memoir.recall.context import Context
    from memoir.recall.ranking import Scored
    from memoir.rewrite.ingest import HistoryRead
    from memoir.rewrite.report import Report, RewriteFailed
    from memoir.rewrite.review import Review
    from memoir.rewrite.review_list import ReviewItem
    from memoir.session import Session
    from memoir.settings import Settings
    from memoir.store.changelog import Change
    from memoir.sync.run import Synced
    from memoir.transfer.formats.source import Skipped
    from memoir.transfer.importing import Imported
    from memoir.transfer.sharing import Shared

__all__ = [
    "Avatar",
    "Categories",
    "CategoryChange",
    "Change",
    "Check",
    "Companion",
    "Conflict",
    "Context",
    "Conversation",
    "Entry",
    "EntryChange",
    "Files",
    "Finding",
    "History",
    "HistoryRead",
    "HostState",
    "Identity",
    "Imported",
    "Installer",
    "InvalidInput",
    "KnownProject",
    "Link",
    "Memoir",
    "MemoirError",
    "ModelError",
    "Models",
    "NotFound",
    "Noted",
    "Overruled",
    "Owners",
    "Passage",
    "Plan",
    "Presence",
    "Provenance",
    "PurgePlan",
    "Purged",
    "Refused",
    "Remark",
    "Report",
    "Review",
    "ReviewItem",
    "RewriteFailed",
    "Scored",
    "Session",
    "Settings",
    "Shared",
    "Shell",
    "Skipped",
    "StorageError",
    "Synced",
    "Transcript",
    "Waiting",
]
_HOMES = {
    "access": "Identity",
    "api": "Memoir Noted Waiting",
    "book.changes": "CategoryChange EntryChange Overruled",
    "book.model": "Entry Link",
    "book.projects": "KnownProject",
    "companion.avatars": "Avatar",
    "companion.presence": "Presence",
    "companion.shells": "Shell",
    "conversations.model": "Conversation Passage Remark Transcript",
    "doctor": "Check",
    "doctor.finding": "Finding",
    "facets.categories": "Categories",
    "facets.companion": "Companion",
    "facets.files": "Files",
    "facets.models": "Models",
    "facets.owners": "Owners",
    "history.log": "History Provenance",
    "history.purge": "Purged PurgePlan",
    "hosts.setup.plan": "Plan",
    "installer": "HostState Installer",
    "recall.context": "Context",
    "recall.ranking": "Scored",
    "rewrite.ingest": "HistoryRead",
    "rewrite.report": "Report RewriteFailed",
    "rewrite.review": "Review",
    "rewrite.review_list": "ReviewItem",
    "session": "Session",
    "settings": "Settings",
    "store.changelog": "Change",
    "sync.run": "Synced",
    "transfer.formats.source": "Skipped",
    "transfer.importing": "Imported",
    "transfer.sharing": "Shared",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, because every hook process imports this package.
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(__import__(f"memoir.{module}", fromlist=[name]), name)
    raise AttributeError(f"module 'memoir' has no attribute {name!r}")
