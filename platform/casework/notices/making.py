"""Notices from the feed. They commit with the bookmark, under its lock, so each is made once on any number of hosts."""

import logging
import time

from django.db import transaction
from django.db.models import Exists, OuterRef

from casework.notices import mailing
from casework.notices.composing import compose
from casework.notices.models import Bookmark, Notice
from core import db
from core.live import hints
from queues import feed, topics
from queues.models import NOTABLE, Event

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
    told = set()
    for event in events:
        if _tell(event):
            told.add(topics.requests(event.workspace_id))
        bookmark.position, bookmark.case_id, bookmark.seq = event.position, event.case_id, event.seq
        if time.monotonic() > deadline:
            break
    if events:
        bookmark.save()
        # More may be waiting.
        hints.send(hints.Audience.DISPATCHER, ["chores"])
    if told:
        hints.send(hints.Audience.WEB, told)


def _tell(event: Event) -> bool:
    try:
        with transaction.atomic():
            notices = compose(event)
            mailing.enclose(notices)
            return bool(Notice.objects.bulk_create(notices, ignore_conflicts=True))
    except Exception as error:
        if db.is_outage(error):
            raise
        logger.exception("No notice was made of event %s of case %s", event.seq, event.case_id)
        return False
