"""Notices from the feed. They commit with the bookmark, under its lock, so each is made once on any number of hosts."""

import logging
import time
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef

from casework.notices import mailing
from casework.notices.composing import COMPOSERS, News, one_line
from casework.notices.models import Bookmark, Notice
from core import db
from core.live import hints
from queues import feed, topics
from queues.models import NOTABLE, Case, Event
from workspaces.actor import Actor
from workspaces.roles import Permission

logger = logging.getLogger(__name__)

BATCH = 200
SECONDS_PER_PASS = 0.5


def make_notices() -> None:
    unread = Event.objects.filter(NOTABLE, feed.later_than(*map(OuterRef, feed.Cursor._fields)))
    if not Bookmark.objects.filter(~Exists(unread)).exists():
        Bookmark.objects.get_or_create()
        _make_batch()


@db.atomic
def _make_batch() -> None:
    bookmark = Bookmark.objects.select_for_update(skip_locked=True).first()
    if bookmark is None:
        return
    after = feed.Cursor(bookmark.position, bookmark.case_id, bookmark.seq)
    events, _ = feed.follow(Event.objects.filter(NOTABLE), after, BATCH)
    deadline = time.monotonic() + SECONDS_PER_PASS
    for event in events:
        if event.type in COMPOSERS:
            _tell_of(event)
        bookmark.position, bookmark.case_id, bookmark.seq = event.position, event.case_id, event.seq
        if time.monotonic() > deadline:
            break
    if events:
        bookmark.save()
        # More may be waiting.
        hints.send(hints.Audience.DISPATCHER, ["chores"])


def _tell_of(event: Event) -> None:
    try:
        with transaction.atomic():
            news, case = COMPOSERS[event.type](event), Case.objects.get(id=event.case_id)
            if case.is_input:
                # It is hidden with its agent, whichever queue that fills.
                news = news._replace(members=[m for m in news.members if Actor.of(m).may(Permission.VIEW, case)])
            tell(news, event.type, event.id, case_id=event.case_id)
    except Exception as error:
        if db.is_outage(error):
            raise
        logger.exception("No notice was made of event %s of case %s", event.seq, event.case_id)


def tell(news: News, type: str, event_id: UUID, case_id: UUID | None = None) -> None:
    """Each member once per `event_id`."""
    notices = [
        Notice(
            workspace_id=member.workspace_id,
            membership=member,
            event_id=event_id,
            type=type,
            queue_id=news.queue_id,
            case_id=case_id,
            request_id=news.request_id,
            title=one_line(news.title),
            text=one_line(news.text),
            path=news.path,
        )
        for member in news.members
    ]
    if notices:
        mailing.enclose(notices)
        Notice.objects.bulk_create(notices, ignore_conflicts=True)
        hints.send(hints.Audience.WEB, [topics.requests(notices[0].workspace_id)])
