"""The errors that fundpick explains to its user. Each says what was wrong, where, and what to do next."""

from typing import Self

from fundpick.texts import Value, text


class FundpickError(Exception):
    """An error that is shown as one line in a terminal, and as a problem document over HTTP."""

    status = 500
    title = "Internal error"
    code: str | None = None
    values: dict[str, Value] | None = None

    @classmethod
    def of(cls, code: str, /, **values: Value) -> Self:
        """Make an error from a text in the catalogue, so that a client can show it in another language."""
        return cls(text(code, values)).told_as(code, **values)

    def told_as(self, code: str, /, **values: Value) -> Self:
        """Name the catalogue's text that tells an investor of this error, whose own message may be more technical."""
        self.code, self.values = code, values
        return self


class InvalidInput(FundpickError):
    status = 422
    title = "Invalid input"


class RefusedFile(InvalidInput):
    """A file that cannot be trusted. Nothing of it was stored."""

    title = "File refused"

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")

    @classmethod
    def because(cls, name: str, code: str, /, **values: Value) -> Self:
        """Refuse a file for a cause that the catalogue words."""
        return cls(name, text(code, values)).told_as(code, **values)


class Unauthorized(FundpickError):
    status = 401
    title = "Unauthorized"


class Forbidden(FundpickError):
    status = 403
    title = "Forbidden"


class NotFound(FundpickError):
    status = 404
    title = "Not found"


class Conflict(FundpickError):
    status = 409
    title = "Conflict"


class TooLarge(FundpickError):
    status = 413
    title = "Content too large"


class HeadersTooLarge(FundpickError):
    status = 431
    title = "Headers too large"


class UnusableModel(Conflict):
    """A model file that is missing, altered or unreadable."""

    title = "Model file unusable"


class UnwritableModel(FundpickError):
    """The models folder is full, or may not be written."""


class SourceFailure(FundpickError):
    status = 502
    title = "Source failure"


class SourceUnreachable(SourceFailure):
    """A source that gave no answer at all, for which this machine's network is often to blame."""


class NotReady(FundpickError):
    """The answer does not exist yet; the message gives the progress, or what blocks it."""

    status = 503
    title = "Not ready"


class DatabaseUnavailable(FundpickError):
    status = 503
    title = "Database unavailable"


class Busy(FundpickError):
    status = 503
    title = "Busy"
