"""What replies are made of. Shapes only describe: the tests hold every reply to them."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, NotRequired, TypeVar
from uuid import UUID

from pydantic import Field
from typing_extensions import TypedDict

Item = TypeVar("Item")

Id = UUID
Time = datetime
Fields = dict[str, Any]


def means(description: str) -> Any:
    return Field(description=description)


Cost = Annotated[float | None, means("US dollars. Null where no price is known.")]
Secret = Annotated[str | None, means("Shown only this once. Null in a reply that is repeated for an Idempotency-Key.")]


class Listed(TypedDict, Generic[Item]):
    results: list[Item]
    next: Annotated[str | None, Field(description="The URL of the next page, or null on the last.", examples=[None])]


class Problem(TypedDict):
    status: Annotated[int, Field(examples=[400])]
    code: Annotated[str, Field(description="Stable, so programs can act on it.", examples=["invalid"])]
    detail: Annotated[str, Field(examples=["title: This is required."])]
    errors: Annotated[dict[str, list[str]], Field(examples=[{"title": ["This is required."]}])]
    room: NotRequired[Annotated[int, means("With backlog_full: how many new cases would fit now.")]]


class Deleted(TypedDict):
    deleted: Literal[True]
