"""What replies are made of. Shapes only describe: the tests hold every reply to them."""

from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar
from uuid import UUID

from pydantic import Field
from typing_extensions import TypedDict

Item = TypeVar("Item")

Id = Annotated[UUID, Field(examples=["01942f6e-8c1a-7b3e-9d52-6f0a4c7e21b8"])]
Time = Annotated[datetime, Field(examples=["2030-01-31T09:00:00Z"])]
Fields = dict[str, Any]


class Listed(TypedDict, Generic[Item]):
    results: list[Item]
    next: Annotated[str | None, Field(description="The URL of the next page.", examples=[None])]


class Problem(TypedDict):
    status: Annotated[int, Field(examples=[400])]
    code: Annotated[str, Field(description="Stable, so programs can act on it.", examples=["invalid"])]
    detail: Annotated[str, Field(examples=["title: This is required."])]
    errors: Annotated[dict[str, list[str]], Field(examples=[{"title": ["This is required."]}])]
