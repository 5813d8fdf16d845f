"""A workspace's events in an order that a reader can follow with a cursor and never skip one.

Serial ids skip transactions that commit late. An event's position is therefore its transaction's id, and the feed
shows only positions below every transaction still open. A case's positions never fall, so its events stay in order.
"""

from typing import NamedTuple
from uuid import UUID

from django.db import connection
from django.db.models import F, Max, OuterRef, Q, QuerySet, Subquery

from core import db
from core.errors import Conflict, Invalid
from core.models import Installation
from queues.models import Event
from workspaces.actor import Actor
from workspaces.models import Workspace


class Cursor(NamedTuple):
    position: int = 0
    case_id: UUID = UUID(int=0)
    seq: int = 0

    def __str__(self) -> str:
        return f"{self.position}-{self.case_id.hex}-{self.seq}"

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        try:
            position, case_id, seq = text.split("-")
            return cls(int(position), UUID(case_id), int(seq))
        except ValueError:
            raise Invalid.field("cursor", "Pass a cursor exactly as an earlier reply gave it.") from None


def _bounds() -> tuple[int, int]:
    """The position of the oldest open transaction, and the one that the next will get."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT casework_feed_position(pg_snapshot_xmin(now)), casework_feed_position(pg_snapshot_xmax(now))"
            " FROM pg_current_snapshot() now"
        )
        oldest_open, upcoming = cursor.fetchone()
    return oldest_open, upcoming


def later_than(position: object, case_id: object, seq: object) -> Q:
    """Takes a cursor's parts, as values or as expressions."""
    later = Q(position__gt=position) | Q(case_id__gt=case_id) | Q(case_id=case_id, seq__gt=seq)
    return later & Q(position__gte=position)


def read(actor: Actor, after: Cursor, limit: int) -> tuple[list[Event], Cursor]:
    return follow(actor.visible(Event), after, limit)


def follow(among: QuerySet[Event], after: Cursor, limit: int) -> tuple[list[Event], Cursor]:
    """The next events, and the cursor to ask with after them."""
    oldest_open, upcoming = _bounds()
    if after.position > upcoming:
        raise Conflict(
            "This cursor is ahead of the feed, as happens after the database is restored. Start again without one.",
            code="cursor_ahead",
        )
    settled = among.filter(later_than(*after), position__lt=oldest_open)
    events = list(settled.order_by("position", "case_id", "seq")[:limit])
    return events, Cursor(events[-1].position, events[-1].case_id, events[-1].seq) if events else after


@db.atomic
def continue_after_restore() -> None:
    """A restored database counts transactions from the start again; move new positions past the stored ones."""
    Installation.objects.select_for_update().get_or_create()
    latest = Event.objects.filter(workspace_id=OuterRef("id")).order_by("-position").values("position")[:1]
    stored = Workspace.objects.aggregate(latest=Max(Subquery(latest)))["latest"] or 0
    oldest_open, upcoming = _bounds()
    if stored >= upcoming:
        Installation.objects.update(feed_offset=F("feed_offset") + stored - oldest_open + 1)
