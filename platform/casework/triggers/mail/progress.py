"""What a check of a mailbox writes down. A message's effect and the step past it commit together."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from casework.triggers import history
from casework.triggers.acting import Result
from casework.triggers.alerting import alert
from casework.triggers.mail import late_replies
from casework.triggers.mail.parsing import Mail
from casework.triggers.mail.taking import take
from casework.triggers.models import Firing, MailCursor, Outcome, Trigger
from core import clock, db
from core.errors import Problem
from core.text import clip

logger = logging.getLogger(__name__)

# How far back a renumbered folder is read again, for mail that was on its way while the server moved.
OVERLAP = timedelta(days=1)
LONGEST_BACK_OFF = timedelta(minutes=5)
FAILURES_BEFORE_ALERT = 5
WAITING_STATUSES = (429, 503)
TOO_OLD = Result(Outcome.SKIPPED, "old", "The server shows it as new, but it is dated before this trigger began.")


class Superseded(Exception):
    """Another check has read on, or the trigger was turned off, pointed elsewhere or removed."""


class MustWait(Exception):
    pass


def set_aside(trigger_id: UUID) -> QuerySet[Firing]:
    return Firing.objects.filter(trigger_id=trigger_id, outcome=Outcome.SET_ASIDE)


def _lock(seen: MailCursor) -> MailCursor:
    same = MailCursor.objects.filter(id=seen.id, place=seen.place, validity=seen.validity, last_uid=seen.last_uid)
    active = same.filter(trigger__enabled=True, workspace__suspended_at=None)
    related = (f"trigger__{each}" for each in ("workspace", "queue", "agent", "author"))
    if (cursor := active.select_for_update(of=["self"]).select_related(*related).first()) is None:
        raise Superseded
    return cursor


@db.atomic
def align(seen: MailCursor, place: str, validity: int, last_uid: int) -> MailCursor:
    """Start again by time if the numbers mean something else now. Receipts keep that from repeating anything."""
    cursor = _lock(seen)
    if (cursor.place, cursor.validity) != (place, validity):
        if cursor.caught_up_at:
            overlap = OVERLAP if cursor.place == place else timedelta()
            cursor.found_since = max(cursor.found_since, cursor.caught_up_at - overlap)
        cursor.place, cursor.validity, cursor.last_uid, cursor.found_until = place, validity, 0, last_uid
        cursor.begun_uid = None
        cursor.save()
        set_aside(cursor.trigger_id).update(uid=None, retry=False)
    late_replies.take_again(cursor)
    return cursor


@db.atomic
def skip_to(seen: MailCursor, uid: int) -> MailCursor:
    cursor = _lock(seen)
    cursor.last_uid = max(cursor.last_uid, uid)
    cursor.save(update_fields=["last_uid"])
    return cursor


@db.atomic
def begin(seen: MailCursor, uid: int) -> int:
    """How often this message was begun before and never finished. One that kills its reader must not block the rest."""
    cursor = _lock(seen)
    earlier = cursor.begun_times if cursor.begun_uid == uid else 0
    MailCursor.objects.filter(id=cursor.id).update(begun_uid=uid, begun_times=earlier + 1)
    return earlier


def _is_too_old(cursor: MailCursor, uid: int, mail: Mail) -> bool:
    """A move to another server may give every message a new time of arrival."""
    if uid > cursor.found_until or not (cursor.caught_up_at and mail.fields["date"]):
        return False
    return datetime.fromisoformat(mail.fields["date"]) < cursor.started_at.replace(microsecond=0)


def _try(cursor: MailCursor, uid: int, mail: Mail) -> Result:
    try:
        with transaction.atomic():
            return TOO_OLD if _is_too_old(cursor, uid, mail) else take(cursor.trigger, mail)
    except Problem as problem:
        if problem.status in WAITING_STATUSES:
            raise MustWait(problem.detail) from None
        return Result(Outcome.SET_ASIDE, problem.code, problem.detail)
    except Exception as error:
        if db.is_outage(error):
            raise
        logger.exception("A message broke the trigger %s", cursor.trigger_id)
        return Result(Outcome.SET_ASIDE, "internal_error", "Casework hit an error of its own. It is in the log.")


@db.atomic
def finish_message(seen: MailCursor, uid: int, title: str, read: Mail | Result) -> MailCursor:
    cursor, title = _lock(seen), clip(title, history.TITLE_CHARS)
    trigger, aside = cursor.trigger, set_aside(cursor.trigger_id)
    # A second try is wanted only while its entry stands.
    if uid <= cursor.last_uid and not aside.filter(uid=uid, retry=True).delete()[0]:
        return cursor
    if uid <= cursor.found_until:
        aside.filter(id__in=aside.filter(uid=None, title=title).values("id")[:1]).delete()
    result = read if isinstance(read, Result) else _try(cursor, uid, read)
    if result.code == "signaled" and result.case_id and isinstance(read, Mail) and not read.fields["automatic"]:
        late_replies.note(cursor, uid, title, read, result.case_id)
    if result.outcome == Outcome.SET_ASIDE:
        history.record(trigger, result.outcome, result.code, result.detail, title=title, uid=uid)
        alert(trigger, "trigger.set_aside", "Nothing was made of it. The trigger's page says why.")
    elif result.code != "redelivery" or uid > cursor.found_until:
        result.record(trigger, "" if result is TOO_OLD else title)
    cursor.last_uid, cursor.begun_uid = max(cursor.last_uid, uid), None
    cursor.save()
    return cursor


def give_way(trigger: Trigger, interval: timedelta) -> None:
    """If this check holds the latest claim, the one that overtook it cannot plan the next."""
    Trigger.objects.filter(id=trigger.id, next_at=trigger.next_at).update(next_at=clock.Now() + interval)


@db.atomic
def finish_check(trigger: Trigger, interval: timedelta, *, began: datetime | None, trouble: str, waits: bool) -> None:
    """`began` is given if it read all that was there then."""
    # The trigger first, as saving it does.
    rows = Trigger.objects.select_for_update(no_key=True).filter(id=trigger.id)
    if not rows.first() or not (cursor := MailCursor.objects.select_for_update().filter(trigger=trigger).first()):
        return
    if trouble and trouble != cursor.trouble:
        history.record(trigger, Outcome.REFUSED, "waiting" if waits else "unreachable", trouble)
    cursor.failures = cursor.failures + 1 if trouble and not waits else 0
    if cursor.failures >= FAILURES_BEFORE_ALERT:
        alert(trigger, "trigger.unreachable", trouble)
    cursor.checked_at, cursor.trouble, cursor.caught_up_at = clock.now(), trouble, began or cursor.caught_up_at
    cursor.begun_uid = None if waits else cursor.begun_uid
    cursor.save()
    pause = max(interval, min(interval * 2 ** min(cursor.failures, 8), LONGEST_BACK_OFF))
    # Unless someone has asked for another check meanwhile.
    rows.filter(next_at=trigger.next_at).update(next_at=cursor.checked_at + pause * bool(began or trouble))
    history.announce(trigger)
