"""Long-term memory for AI agents that its owner can read and correct.

The names in `__all__` are the public API. Every module in the package is private.
"""

from memoir.errors import Conflict, InvalidInput, MemoirError, ModelError, NotFound, Refused, StorageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoir.api.categories import Categories
    from memoir.api.companion import Companion
    from memoir.api.files import Files
    from memoir.api.memoir import Memoir, Noted, Waiting
    from memoir.api.models import Models
    from memoir.api.session import Session
    from memoir.book.changes import CategoryChange, EntryChange, Overruled
    from memoir.book.model import Entry, Link
    from memoir.book.projects import KnownProject
    from memoir.companion.avatars import Avatar
    from memoir.companion.presence import Presence
    from memoir.companion.shells import Shell
    from memoir.conversations.model import Conversation, Passage, Remark, Transcript
    from memoir.doctor import Check
    from memoir.doctor.finding import Finding
    from memoir.history.log import History, Provenance
    from memoir.history.purge import Purged, PurgePlan
    from memoir.hosts.installer import HostState, Installer
    from memoir.hosts.setup.plan import Plan
    from memoir.inbox.ingest import HistoryRead
    from memoir.llm.model import Billing
    from memoir.recall.context import Context
    from memoir.recall.ranking import Scored
    from memoir.rewrite.report import Report, RewriteFailed
    from memoir.rewrite.review import Review
    from memoir.store.access import Identity, Owners
    from memoir.store.changelog import Change
    from memoir.store.review_list import ReviewItem
    from memoir.store.settings import Settings
    from memoir.sync.run import Synced
    from memoir.transfer.formats.source import Skipped
    from memoir.transfer.importing import Imported
    from memoir.transfer.sharing import Shared

__all__ = [
    "Avatar",
    "Billing",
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
    "api.categories": "Categories",
    "api.companion": "Companion",
    "api.files": "Files",
    "hosts.installer": "HostState Installer",
    "api.memoir": "Memoir Noted Waiting",
    "api.models": "Models",
    "api.session": "Session",
    "book.changes": "CategoryChange EntryChange Overruled",
    "book.model": "Entry Link",
    "book.projects": "KnownProject",
    "companion.avatars": "Avatar",
    "companion.presence": "Presence",
    "companion.shells": "Shell",
    "conversations.model": "Conversation Passage Remark Transcript",
    "doctor": "Check",
    "doctor.finding": "Finding",
    "history.log": "History Provenance",
    "history.purge": "Purged PurgePlan",
    "hosts.setup.plan": "Plan",
    "inbox.ingest": "HistoryRead",
    "llm.model": "Billing",
    "recall.context": "Context",
    "recall.ranking": "Scored",
    "rewrite.report": "Report RewriteFailed",
    "rewrite.review": "Review",
    "store.review_list": "ReviewItem",
    "store.access": "Identity Owners",
    "store.changelog": "Change",
    "store.settings": "Settings",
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
