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
    """The base of every error that memoir raises.

    A program chooses a remedy or a translation by `code`, and fills it in from `details`. It never reads the message.
    """

    code = "error"

    def __init__(self, message: str, code: str = "", **details: str | int) -> None:
        super().__init__(message)
        self.code, self.details = code or self.code, details


class InvalidInput(MemoirError):
    """A value or a file that memoir will not take."""

    code = "invalid-input"


class NotFound(MemoirError):
    """No such entry, category or change."""

    code = "not-found"


class Conflict(MemoirError):
    """The thing changed since the caller read it."""

    code = "conflict"


class Refused(MemoirError):
    """The master switch is off, or the caller may not do this."""

    code = "refused"


class StorageError(MemoirError):
    """The directory, the disk, the lock or git failed."""

    code = "storage"


class ModelError(MemoirError):
    """The model could not be reached, or its reply was unusable."""

    code = "model"
