"""Every failure that memoir reports. The message of each is one line that names the cause.

MemoirError
├── InvalidInput    a value or a file that memoir will not take
├── NotFound        no such entry, category or change
├── Conflict        the thing changed since the caller read it
├── Refused         the master switch is off, or the caller may not do this
├── StorageError    the directory, the disk, the lock or git failed
└── ModelError      the model could not be reached, or its reply was unusable
"""


class MemoirError(Exception):
    """The base of every error that memoir raises."""


class InvalidInput(MemoirError):
    """A value or a file that memoir will not take."""


class NotFound(MemoirError):
    """No such entry, category or change."""


class Conflict(MemoirError):
    """The thing changed since the caller read it."""


class Refused(MemoirError):
    """The master switch is off, or the caller may not do this."""


class StorageError(MemoirError):
    """The directory, the disk, the lock or git failed."""


class ModelError(MemoirError):
    """The model could not be reached, or its reply was unusable."""
