from typing import Annotated

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import Page, paged
from casework.notices.reading import describe_notices, mark_read, notices_of
from core import limits
from core.validation import Id, Input


class NoticePage(Page):
    unread: Annotated[bool, Field(strict=False)] = False
    cursor: Id | None = None


class Read(Input):
    # Left out, all of them.
    ids: Annotated[list[Id], Field(max_length=limits.PAGE)] | None = None


class NoticesEndpoint(Endpoint):
    @operation("list_notices", query=NoticePage, reply=shapes.Listed[shapes.Notice])
    def get(self, request: Request) -> HttpResponse:
        """List your notices. Newest first."""
        page, notices = self.query(NoticePage), notices_of(self.actor)
        if page.unread:
            notices = notices.filter(read_at=None)
        if page.cursor:
            notices = notices.filter(id__lt=page.cursor)
        return paged(self, page, list(notices.order_by("-id")[: page.limit + 1]), describe_notices, "id")


class ReadNoticesEndpoint(Endpoint):
    @operation("read_notices", body=Read, example={}, reply=shapes.MarkedRead)
    def post(self, request: Request) -> HttpResponse:
        """Mark notices as read. Without `ids`, all of them."""
        ids, notices = self.body(Read).ids, notices_of(self.actor)
        return reply(
            {"read": mark_read(actor=self.actor, notices=notices if ids is None else notices.filter(id__in=ids))}
        )
