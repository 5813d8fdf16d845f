"""What a connection offers, and the ways in which a call can go wrong. Their messages never hold a secret."""

from dataclasses import dataclass

from core.jsontext import JsonObject


@dataclass(frozen=True)
class ToolInfo:
    name: str
    description: str
    # A JSON Schema for the arguments.
    schema: JsonObject
    read_only: bool


class CallError(Exception):
    pass


class Unavailable(CallError):
    """The call certainly had no effect, and may work later: no connection could be made, or a rate limit."""

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class CredentialRejected(CallError):
    """The call had no effect, because the secret was refused or cannot be read."""


class Unusable(CallError):
    """The call had no effect, and a person must mend the connection: its address is not allowed, say."""


class ToolRefused(CallError):
    """The service answered, and said that it did not do it."""


class OutcomeUnknown(CallError):
    """The call was sent and may have had its effect: a time-out, a broken connection, a server error."""
