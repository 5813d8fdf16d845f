from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

from django.db.models import QuerySet
from django.http import HttpResponse
from pydantic import Field

from casework.api.base import Endpoint, reply
from core import limits
from core.jsontext import JsonObject
from core.validation import STORABLE, Input
from workspaces.models import WorkspaceRow

Item = TypeVar("Item")
Named = TypeVar("Named", bound=WorkspaceRow)


class Page(Input):
    limit: Annotated[int, Field(strict=False, ge=1, le=limits.PAGE)] = 100


class TextPage(Page):
    cursor: Annotated[str, STORABLE] = ""


class NumberPage(Page):
    """For lists that are short, and mostly read whole."""

    limit: Annotated[int, Field(strict=False, ge=1, le=limits.PAGE)] = limits.PAGE
    cursor: Annotated[int, Field(strict=False, ge=0)] = 0


def url_with_cursor(endpoint: Endpoint, cursor: object) -> str:
    query = endpoint.request.GET.copy()
    query["cursor"] = str(cursor)
    return endpoint.request.build_absolute_uri(f"{endpoint.request.path}?{query.urlencode()}")


def paged(
    endpoint: Endpoint,
    page: Page,
    items: Sequence[Item],
    describe: Callable[[Sequence[Item]], list[JsonObject]],
    cursor_field: str,
) -> HttpResponse:
    """`items` holds one more than the limit if another page follows."""
    results = describe(items[: page.limit])
    more = len(items) > page.limit
    return reply({"results": results, "next": url_with_cursor(endpoint, results[-1][cursor_field]) if more else None})


def paged_by_place(endpoint: Endpoint, page: NumberPage, whole: Sequence[object]) -> HttpResponse:
    end = page.cursor + page.limit
    return reply(
        {"results": whole[page.cursor : end], "next": url_with_cursor(endpoint, end) if end < len(whole) else None}
    )


def paged_by_slug(
    endpoint: Endpoint, rows: QuerySet[Named], describe: Callable[[Sequence[Named]], list[JsonObject]]
) -> HttpResponse:
    page = endpoint.query(TextPage)
    return paged(
        endpoint, page, list(rows.filter(slug__gt=page.cursor).order_by("slug")[: page.limit + 1]), describe, "slug"
    )
