"""A turn: hold one webhook, send it a batch with no transaction open, and record how that went."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from agents.connections.secrets import SecretUnreadable
from casework.notices.webhooks.audience import Audience
from casework.notices.webhooks.collecting import collect
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.packing import Parcel, pack
from casework.notices.webhooks.posting import Answer, Line
from core import clock, db
from core.clock import Now
from core.ids import new_id
from queues import feed
from queues.models import Event

AT_ONCE = 8
# No request starts later than this into a turn, so the last one ends well within the lease.
SENDING_SECONDS = 10
LEASE = timedelta(minutes=1)
UNREADABLE = "Its URL or secret was sealed with a key that the dispatcher does not have."


@dataclass
class Turn:
    webhook: Webhook
    now: datetime
    found_events: bool
    parcels: list[Parcel]
    skipped: list[tuple[Delivery, str]]
    began: float = field(default_factory=time.monotonic)

    @property
    def got_anywhere(self) -> bool:
        return bool(self.found_events or self.parcels or self.skipped)


def _ready() -> QuerySet[Webhook]:
    later = feed.later_than(OuterRef("feed_position"), OuterRef("feed_case"), OuterRef("feed_seq"))
    news = Event.objects.filter(later, workspace_id=OuterRef("workspace_id"))
    # Ordered, so that it takes the index. EXISTS scans all events for each webhook once one workspace has most of them.
    next_news = Subquery(news.order_by("position").values("position")[:1])
    return Webhook.objects.alias(next_news=next_news).filter(
        Q(turn=None) | Q(turn_at__lt=Now() - LEASE),
        (Q(due_at__lte=Now()) & ~Q(quiet_until__gt=Now())) | Q(next_news__isnull=False),
        off_at=None,
        workspace__suspended_at=None,
    )


def ready_webhooks() -> list[UUID]:
    """Whichever has gone longest without a turn comes first."""
    return list(_ready().order_by(F("turn_at").asc(nulls_first=True)).values_list("id", flat=True))


@db.atomic
def begin(webhook_id: UUID) -> Turn | None:
    ready = _ready().select_related("workspace").select_for_update(of=["self"], skip_locked=True)
    if (webhook := ready.filter(id=webhook_id).first()) is None:
        return None
    now = clock.now()
    turn = Turn(webhook, now, collect(webhook), [], [])
    if webhook.quiet_until is None or webhook.quiet_until <= now:
        turn.parcels, turn.skipped = pack(webhook, Audience.behind(webhook), now)
    webhook.turn, webhook.turn_at = new_id(), now
    # Whatever was collected stays due if this process dies.
    webhook.due_at = now
    webhook.save()
    return turn


async def send(turn: Turn) -> None:
    """The first parcel goes alone, so that a dead webhook is tried once. A case's parcels go one after another."""
    first, *rest = turn.parcels
    try:
        line = Line(turn.webhook, turn.now)
    except SecretUnreadable:
        first.answer = Answer(error=UNREADABLE)
        return
    failures_in_a_row, stop_at = 0, turn.began + SENDING_SECONDS

    async def post(parcel: Parcel) -> None:
        nonlocal failures_in_a_row, stop_at
        if time.monotonic() < stop_at:
            parcel.answer = await line.post(parcel.deliveries[0].event_id, parcel.body)
            failures_in_a_row = failures_in_a_row + 1 if parcel.faults_the_webhook else 0
            if parcel.answer.says_stop or failures_in_a_row == AT_ONCE:
                stop_at = 0

    async def work_through(cases: Iterator[list[Parcel]]) -> None:
        for parcels in cases:
            for parcel in parcels:
                await post(parcel)

    by_case = defaultdict(list)
    for parcel in rest:
        by_case[parcel.deliveries[0].case_id].append(parcel)
    async with line.client:
        await post(first)
        if not first.faults_the_webhook:
            cases = iter(by_case.values())
            await asyncio.gather(*(work_through(cases) for _ in range(AT_ONCE)))
