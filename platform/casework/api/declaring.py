"""How a handler says what it takes and gives. The OpenAPI document is built from these declarations.

    @operation("pause_agent", body=Pause, example={"reason": "The bank is down"}, reply=shapes.AgentWithUsage)
    def post(self, request, slug):
        '''Pause an agent. The first sentence is the summary, and the rest the description.'''

`query` and `body` are the models that check the input. `reply` is a TypedDict, as in `casework.api.shapes`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

Handler = TypeVar("Handler", bound=Callable[..., Any])


@dataclass(frozen=True)
class File:
    """A body or reply that is a file in one of these media types."""

    media_types: tuple[str, ...]


@dataclass(frozen=True)
class Form:
    """A multipart form with files in the field `file`, beside the fields of a model or shape."""

    fields: object = None
    many_files: bool = False
    needs_file: bool = True


@dataclass(frozen=True)
class Text:
    """A body that is a YAML or JSON document, which the handler reads itself."""

    shape: object


@dataclass(frozen=True)
class Operation:
    # Generated clients name their functions after it, so it never changes.
    name: str
    text: str
    reply: object
    statuses: tuple[int, ...]
    query: type[BaseModel] | None
    bodies: tuple[object, ...]
    example: object
    costly: bool


def operation(
    name: str,
    *,
    reply: object,
    status: int | tuple[int, ...] = 200,
    query: type[BaseModel] | None = None,
    body: object = (),
    example: object = None,
    costly: bool = False,
) -> Callable[[Handler], Handler]:
    """`body` may be a tuple, if it can be sent in several ways. `example` is a body that the call accepts.

    A `costly` call has a lower rate limit.
    """

    def declare(handler: Handler) -> Handler:
        statuses = status if isinstance(status, tuple) else (status,)
        bodies = body if isinstance(body, tuple) else (body,)
        declared = Operation(name, handler.__doc__ or "", reply, statuses, query, bodies, example, costly)
        vars(handler)["operation"] = declared
        return handler

    return declare


def declared_by(handler: object) -> Operation | None:
    return getattr(handler, "operation", None)
